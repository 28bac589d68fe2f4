package conpty

import (
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios, disabled = unix.TIOCGETA, unix.TIOCSETA, 0xff

func flushInput(fd int) { _ = unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }

func executable() (string, error) { return os.Executable() }

// adoptOrphans does nothing: on macOS a process that leaves its parent and its session has left the tree.
func adoptOrphans() {}

// processTable returns all pids, in order, and a way to look at each.
func processTable() ([]int, func(int) (entry, bool)) {
	const zombie = 5
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make(map[int]entry, len(all))
	for i := range all {
		p := &all[i].Proc
		if session, err := unix.Getsid(int(p.P_pid)); err == nil && p.P_stat != zombie {
			table[int(p.P_pid)] = entry{Process{
				PID: int(p.P_pid), Parent: int(all[i].Eproc.Ppid), Name: unix.ByteSliceToString(p.P_comm[:]),
				Born: p.P_starttime.Nano(),
			}.withSignals(uint64(p.P_sigignore), uint64(p.P_sigcatch)), session}
		}
	}
	return slices.Sorted(maps.Keys(table)), func(pid int) (entry, bool) { e, ok := table[pid]; return e, ok }
}

func commandLine(pid int) string {
	args, _ := unix.SysctlRaw("kern.procargs2", pid)
	return string(args)
}

// startEnvironment follows the arguments.
func startEnvironment(pid int) string { return commandLine(pid) }

func innerPID(int) int { return 0 }

// Contains reports whether a process is in the tree.
func (t *Tree) Contains(pid int) bool {
	return slices.ContainsFunc(t.list(), func(p Process) bool { return p.PID == pid })
}

// Census reports whether processes may have been started since the last call, and whether any of them may
// still be alive. On macOS only [Tree.Processes] can tell.
func (*Tree) Census() (started, alive bool) { return true, true }

// Mark is a [Tree.Census] whose answer is not needed.
func (*Tree) Mark() {}

// Wait returns when a process, which need not be a child, has ended.
func Wait(pid int) {
	queue, err := unix.Kqueue()
	if err != nil {
		return
	}
	defer unix.Close(queue) //nolint:errcheck // read only
	exit := []unix.Kevent_t{{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}}
	for err = unix.EINTR; err == unix.EINTR; {
		_, err = unix.Kevent(queue, exit, make([]unix.Kevent_t, 1), nil)
	}
}
