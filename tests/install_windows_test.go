package tests

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"
)

const inJobFlag = "--in-closed-job"

// With inJobFlag the test binary is a client like the Python MCP SDK: all that it starts stays in its job, and ends with it.
func init() {
	if len(os.Args) < 3 || os.Args[1] != inJobFlag {
		return
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	job, err := windows.CreateJobObject(nil, nil)
	if err == nil {
		_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	}
	if err := errors.Join(err, windows.AssignProcessToJobObject(job, windows.CurrentProcess())); err != nil {
		panic(err)
	}
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	_ = cmd.Run()
	os.Exit(cmd.ProcessState.ExitCode())
}

func (w *world) inClosedJob(args ...string) *exec.Cmd {
	self, err := os.Executable()
	w.must(err)
	return w.program(self, append([]string{inJobFlag, gbsh}, args...)...)
}

func TestAClientThatForbidsBreakawayHasItsOwnDaemon(t *testing.T) {
	w := newWorld(t)
	w.diagnose(w.inClosedJob("doctor", "--json")).finds("starting one", "fail", "forbids breakaway", "'gbsh daemon'")
	held := w.agentOf(w.inClosedJob("mcp"))
	job := held.number(held.call("bash", args{"command": "t-wait", "run_in_background": true}), "pid")
	private := w.ls()[0].Daemon
	w.cli("run", "-s", "free", "x=kept")
	if sessions := w.ls(); len(sessions) != 2 || sessions[1].Daemon == private {
		t.Fatalf("another client's shell is not in another daemon: %+v", sessions)
	}
	w.has(held.call("bash_info", args{"topic": "doctor"}), "", "ends with it")

	held.close()
	w.gone(private)
	w.gone(job)
	// With a daemon that is already running, such a client's shells last.
	if o := w.finish(w.inClosedJob("run", "-s", "free", "echo $x; x=again")); o.stdout != "kept\n" || w.cli("run", "-s", "free", "echo $x").stdout != "again\n" {
		t.Errorf("got %+v", o)
	}
	if daemons := w.daemons(); len(daemons) != 1 {
		t.Errorf("daemons: %v", daemons)
	}
}

func TestDoctorUnderARestrictedToken(t *testing.T) {
	w := newWorld(t)
	var own, restricted windows.Token
	w.must(windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_ALL_ACCESS, &own))
	defer own.Close()
	everyone, err := windows.CreateWellKnownSid(windows.WinWorldSid)
	w.must(err)
	const writeRestricted = 8
	if ok, _, err := windows.NewLazySystemDLL("advapi32.dll").NewProc("CreateRestrictedToken").Call(uintptr(own), writeRestricted, 0, 0, 0, 0,
		1, uintptr(unsafe.Pointer(&windows.SIDAndAttributes{Sid: everyone})), uintptr(unsafe.Pointer(&restricted))); ok == 0 {
		t.Fatal(err)
	}
	defer restricted.Close()
	if is, _ := restricted.IsRestricted(); !is {
		t.Skip("the rig does not restrict tokens")
	}
	cmd := w.command("doctor", "--json")
	cmd.SysProcAttr = &syscall.SysProcAttr{Token: syscall.Token(restricted)}
	w.diagnose(cmd).finds("rights", "fail", "restricted token", "outside its sandbox")
}
