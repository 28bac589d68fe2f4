//go:build unix

package session

import (
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gbsh/conpty"
)

const (
	settled       = 40 * time.Millisecond // after its last keys or output, a job can be looked at
	probeInterval = 20 * time.Millisecond // for which one look holds
)

func (*shell) signal(signals []signal) {
	for _, s := range signals {
		_ = unix.Kill(s.pid, unix.SignalNum("SIG"+s.name)) // it may just have ended
	}
}

func (sh *shell) takesCtrlCAsKey(j *Job) bool {
	_, interrupts, _ := sh.tree.Modes()
	return !interrupts && !isClosed(j.over)
}

func (sh *shell) resetTerminal(*Job) { sh.tree.Reset() }

func (sh *shell) inputs(time.Duration) func(conpty.Process) conpty.Input {
	return func(p conpty.Process) conpty.Input { return sh.tree.Input(p.PID) }
}

func (*shell) withTrueParents(all []conpty.Process) []conpty.Process { return all }

// goesOn reports whether a process is a bash whose child survives an interrupt, so that it would take its next step.
func goesOn(p conpty.Process, all []conpty.Process) bool {
	return isBash(p) && slices.ContainsFunc(all, func(child conpty.Process) bool { return child.Parent == p.PID && !child.Yields })
}

func isBash(p conpty.Process) bool {
	return p.Name == "bash" || p.Name == "sh" && runtime.GOOS == "darwin"
}

func windowless() *syscall.SysProcAttr { return nil }

func exitStatus(code int) int { return code }
