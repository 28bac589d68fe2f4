//go:build unix

package session

import (
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gbsh/conpty"
	"gbsh/marker"
)

const (
	settled       = 40 * time.Millisecond // after its last keys or output, a job can be looked at
	probeInterval = 20 * time.Millisecond // for which one look holds
)

// signal sends the signals. A shell that would not take the one to abort is killed, or it would go on to its next step.
func (sh *shell) signal(signals []signal) {
	for _, s := range signals {
		number := unix.SignalNum("SIG" + s.name)
		if s.name == marker.AbortSignal && sh.processes.shellIgnores(number) {
			number = unix.SIGKILL
		}
		_ = unix.Kill(s.pid, number) // it may just have ended
	}
}

func (o *owners) shellIgnores(signal syscall.Signal) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.shell.Ignores(signal)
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
	switch outlasts := p.Ignores(unix.SIGINT); {
	case !slices.ContainsFunc(all, func(c conpty.Process) bool { return c.Parent == p.PID && (outlasts || isBash(p) && !c.Yields) }):
		return "INT"
	case outlasts && p.Ignores(unix.SIGTERM):
		return "KILL"
	}
	return "TERM"
}

func isBash(p conpty.Process) bool {
	return p.Name == "bash" || p.Name == "sh" && runtime.GOOS == "darwin"
}

func windowless() *syscall.SysProcAttr { return nil }

func exitStatus(code int) int { return code }
