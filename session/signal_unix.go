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

// resetTerminal readies the terminal for the next command, and reports whether it is still fit for one.
func (sh *shell) resetTerminal(*Job) bool {
	sh.tree.Reset()
	return true
}

func (sh *shell) inputs(time.Duration) func(conpty.Process) conpty.Input {
	return func(p conpty.Process) conpty.Input { return sh.tree.Input(p.PID) }
}

func (*shell) withTrueParents(all []conpty.Process) []conpty.Process { return all }

// firstSignal returns what a stop begins with. A process that would outlast an interrupt and take its next step gets
// a stronger one: a parent that ignores it, as in system(3) and after &, and a bash whose child survives it.
func firstSignal(p conpty.Process, all []conpty.Process) string {
	switch {
	case !slices.ContainsFunc(all, func(c conpty.Process) bool { return c.Parent == p.PID && (p.Ignores || isBash(p) && !c.Yields) }):
		return "INT"
	case p.Deaf:
		return "KILL"
	}
	return "TERM"
}

func isBash(p conpty.Process) bool {
	return p.Name == "bash" || p.Name == "sh" && runtime.GOOS == "darwin"
}

func windowless() *syscall.SysProcAttr { return nil }

func exitStatus(code int) int { return code }
