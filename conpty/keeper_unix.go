//go:build unix

package conpty

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

type keeper struct {
	family
	orders, reports *os.File
}

func newKeeper() (*keeper, error) {
	adoptOrphans()
	return &keeper{family{os.Getpid()}, os.Stdin, os.Stdout}, nil
}

func (*keeper) start(program *exec.Cmd, extra int) error {
	files := make([]*os.File, 2+extra)
	for i := range files {
		syscall.CloseOnExec(3 + i)
		files[i] = os.NewFile(uintptr(3+i), "")
	}
	defer closeAll(files...)
	program.Stdin, program.Stdout, program.Stderr, program.ExtraFiles = files[0], files[1], os.Stderr, files[2:]
	// A group of its own, so that `kill 0` spares the keeper.
	program.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Ctty: 2}
	return program.Start()
}

// wait reaps the program and the orphans.
func (*keeper) wait(program *exec.Cmd, exited func(code int)) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err == syscall.ECHILD:
			return
		case pid != program.Process.Pid:
		case status.Signaled():
			exited(128 + int(status.Signal()))
		default:
			exited(status.ExitStatus())
		}
	}
}

func (*keeper) obey(order) (report, error) { return report{}, errors.ErrUnsupported }

// leave outlives the spared programs, as the end of the terminal's leader would hang them up.
func (*keeper) leave(spared []Process) {
	for _, p := range spared {
		Wait(p.PID)
	}
}
