package doctor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"gbsh/session"
)

const (
	thenReport  = "; if that does not help, report this output as a bug"
	fixRuntime  = "update bash (on Windows, Git for Windows), and exempt it and gbsh from antivirus scanning and mandatory ASLR" + thenReport
	fixOutput   = "try profile = false in config.toml, and update bash (on Windows, Git for Windows)" + thenReport
	fixTerminal = "update bash (on Windows, Git for Windows and Windows itself); meanwhile give programs their answers by flag or pipe" + thenReport
	fixStopping = "check that security software lets gbsh signal and end its own children, and on Windows that Git has usr\\bin\\ps.exe" + thenReport
	fixCmd      = "keep System32 on PATH, also in your profile, and look for a cmd AutoRun value in the registry" + thenReport
)

// A test uses only builtins and CHILD, so that no missing program can fail it.
type test struct {
	name, fix string
	run       func(*shell) error
}

func tests() []test {
	prints := func(command, stdout string) func(*shell) error {
		return func(sh *shell) error { return sh.expect(command, stdout) }
	}
	line := strings.Repeat("0123456789", 10_000)
	all := []test{
		{"a command", fixOutput, prints("echo hi", "hi\n")},
		{"lasting state", fixOutput, testState},
		{"all 256 bytes", fixOutput, testBytes},
		{"a long line", fixOutput, prints("echo "+line, line+"\n")},
		{"CJK", fixOutput, prints("echo 汉字 かな 한글; CHILD echo 汉字", "汉字 かな 한글\n汉字\n")},
		{"/dev/stderr", fixOutput, testStderr},
		{"a native child", fixRuntime, prints(`CHILD echo 'a "b"' 'c\\d' | { read -r line; echo "$line"; }`, `a "b"|c\\d`+"\n")},
		{"a terminal", fixTerminal, testTerminal},
		{"a prompt", fixTerminal, answers(`printf 'Name: '; read -r name; echo "got $name"`)},
		{"a native prompt", fixTerminal, answers("CHILD ask")},
		{"Ctrl-C", fixStopping, interrupts("echo ready; while :; do :; done")},
		{"a native Ctrl-C", fixStopping, interrupts("CHILD wait")},
		{"killing a tree", fixStopping, testKill},
		{"background output", fixOutput, testBackground},
		{"recovery after exec", fixOutput, testExec},
	}
	if runtime.GOOS == "windows" {
		all = append(all, test{"nul", fixOutput, testNul}, test{"cmd /c", fixCmd, prints("cmd.exe /c echo hi", "hi\r\n")})
	}
	return all
}

func (sh *shell) selfTest(s *section) {
	for _, t := range tests() {
		if sh.ctx.Err() != nil {
			s.fail("the rest", "not run, as doctor ran out of time", "mend what failed or was slow above, and run it again")
			return
		}
		start := time.Now()
		if err := t.run(sh); err != nil {
			s.fail(t.name, err.Error(), t.fix)
		} else {
			s.ok(t.name, "")
		}
		s.took(start)
	}
}

const (
	setState = "doctor_value=kept; doctor_function() { echo $doctor_value; }"
	getState = "doctor_function; unset doctor_value doctor_function"
)

func testState(sh *shell) error {
	return errors.Join(sh.expect(setState, ""), sh.expect(getState, "kept\n"))
}

func testExec(sh *shell) error {
	return errors.Join(sh.expect(setState+"; exec CHILD echo bye", "bye\n"), sh.expect(getState, "kept\n"))
}

func testBytes(sh *shell) error {
	var escapes, want []byte
	for c := range 256 {
		escapes, want = fmt.Appendf(escapes, `\x%02x`, c), append(want, byte(c))
	}
	return sh.expect("printf '"+string(escapes)+"'", string(want))
}

func testStderr(sh *shell) error {
	job, err := sh.start(session.Command{Text: "echo out >/dev/stdout; echo one >/dev/stderr; echo two >&2; exit 3"})
	if err != nil {
		return err
	}
	return sh.ends(job, 3, "out\n", "one\ntwo\n")
}

func testTerminal(sh *shell) error {
	job, err := sh.start(session.Command{Text: "[[ -t 0 && -t 1 ]] && CHILD echo on-the-terminal", TTY: true})
	if err != nil {
		return err
	}
	return errors.Join(sh.ends(job, 0, "", ""), sh.awaitOutput(job, session.Terminal, "on-the-terminal"))
}

// answers tests that a command is seen to wait for input, and gets it.
func answers(command string) func(*shell) error {
	return func(sh *shell) error {
		job, err := sh.start(session.Command{Text: command})
		if err == nil {
			err = sh.await(job, "the prompt to be noticed", func() bool { return job.Waiting() != session.NotWaiting })
		}
		if err != nil {
			return err
		}
		return errors.Join(job.Type([]byte("Ada\r")), sh.ends(job, 0, "Name: got Ada\n", ""))
	}
}

// startReady starts a command that prints "ready" and never ends by itself. What follows it must never run.
func (sh *shell) startReady(command string) (*session.Job, error) {
	job, err := sh.start(session.Command{Text: command + "; echo went on"})
	if err == nil {
		err = sh.awaitOutput(job, session.Stdout, "ready\n")
	}
	return job, err
}

func interrupts(command string) func(*shell) error {
	return func(sh *shell) error {
		job, err := sh.startReady(command)
		if err != nil {
			return err
		}
		return errors.Join(job.Type([]byte{3}), sh.ends(job, 130, "ready\n", ""))
	}
}

// testKill has bash start a bash, which starts a native program, which starts another. A lock shows that the last one lives.
func testKill(sh *shell) error {
	job, err := sh.startReady(`"$BASH" -c '"$@"; echo went on' bash CHILD spawn`)
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(sh.dir, lockFile))
	defer lock.Close()
	free := func() bool { locked, _ := lock.TryLock(); return locked }
	held := !free()
	job.Stop(session.Killed)
	if err := errors.Join(sh.awaitEnd(job), sh.await(job, "the last descendant's end", free)); err != nil {
		return err
	} else if !held {
		return errors.New("the temporary folder does not support locks")
	} else if output(job, session.Stdout) != "ready\n" {
		return errors.New("the command went on: " + describe(job))
	}
	return nil
}

// testBackground has a process from one command write while the next command runs.
func testBackground(sh *shell) error {
	job, err := sh.run("{ until [[ -e asked ]]; do :; done; echo late; : >told; } &")
	if err != nil {
		return err
	}
	err = sh.expect(": >asked; until [[ -e told ]]; do :; done; echo own", "own\n")
	if left := job.Result().Left; left != nil {
		return errors.Join(err, sh.awaitOutput(left, session.Stdout, "late\n"), sh.awaitEnd(left))
	}
	return errors.New("the process that was left running became no job: " + describe(job))
}

func testNul(sh *shell) error {
	err := sh.expect("echo x >nul", "")
	// Only by this form of its path does Windows see such a file.
	if os.Remove(`\\?\`+filepath.Join(sh.dir, "nul")) == nil {
		return errors.New("a redirect made a file named nul")
	}
	return err
}
