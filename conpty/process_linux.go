package conpty

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios, disabled = unix.TCGETS, unix.TCSETS, 0

func flushInput(fd int) { _ = unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }

// executable is this very binary, also after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans keeps a process in the tree when it leaves its parent and its session.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// proc reads a short file about a process, in three system calls where os.ReadFile takes ten.
func proc(pid int, name string) string {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd) //nolint:errcheck // read only
	var buffer [4096]byte
	n, _ := unix.Read(fd, buffer[:])
	return string(buffer[:max(n, 0)])
}

// numbered lists the entries of a folder under /proc whose names are numbers.
func numbered(dir string) []int {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer closeAll(folder)
	names, _ := folder.Readdirnames(0)
	var numbers []int
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// processTable returns all pids, in order, and a way to look at each as it first was.
func processTable() ([]int, func(int) (entry, bool)) {
	seen := map[int]entry{}
	return numbered("/proc"), func(pid int) (e entry, ok bool) {
		if e, ok = seen[pid]; !ok {
			if e, ok = lookup(pid); ok {
				seen[pid] = e
			}
		}
		return e, ok
	}
}

func lookup(pid int) (entry, bool) {
	stat := proc(pid, "stat")
	open, shut := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	f := strings.Fields(stat[shut+1:])
	const state, parent, session, user, system, threads, born, ignored, caught = 0, 1, 3, 11, 12, 17, 19, 30, 31
	if len(f) <= caught || f[state] == "X" || f[state] == "Z" && f[threads] == "1" {
		return entry{}, false
	}
	number := func(i int) int { n, _ := strconv.Atoi(f[i]); return n }
	return entry{Process{
		PID: pid, Parent: number(parent), Name: stat[open+1 : shut],
		Born: int64(number(born)), CPU: time.Duration(number(user)+number(system)) * 10 * time.Millisecond,
	}.withSignals(uint64(number(ignored)), uint64(number(caught))), number(session)}, true
}

func commandLine(pid int) string { return proc(pid, "cmdline") }

func startEnvironment(pid int) string {
	block, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return string(block)
}

func innerPID(pid int) int {
	_, line, _ := strings.Cut(proc(pid, "status"), "\nNSpid:")
	line, _, _ = strings.Cut(line, "\n")
	inner, _ := strconv.Atoi(line[strings.LastIndexByte(line, '\t')+1:])
	return inner
}

// Contains reports whether a process is in the tree.
func (t *Tree) Contains(pid int) bool { return t.has(pid, lookup) }

// Census reports whether processes may have been started since the last call, and whether any of them may
// still be alive. It is much cheaper than [Tree.Processes]. Calls must not overlap.
func (t *Tree) Census() (started, alive bool) {
	for range 4 { // again, in case one forked and ended behind our back
		from, to := t.lastPID, newestPID()
		t.lastPID = to
		if to == 0 || to < from || to > from+500 {
			break
		}
		if to == from {
			return started, false
		}
		started = true
		for pid := from + 1; pid <= to; pid++ {
			if t.Contains(pid) {
				return true, true
			}
		}
	}
	return true, true
}

// Mark is a [Tree.Census] whose answer is not needed.
func (t *Tree) Mark() { t.lastPID = newestPID() }

// loadavg is /proc/loadavg, or -1 where a container has put an imitation in its place.
var loadavg = sync.OnceValue(func() int {
	var fs unix.Statfs_t
	if unix.Statfs("/proc/loadavg", &fs) != nil || fs.Type != unix.PROC_SUPER_MAGIC {
		return -1
	}
	fd, _ := unix.Open("/proc/loadavg", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return fd
})

// newestPID returns the pid that the system gave out last, or 0.
func newestPID() int {
	var buffer [128]byte
	n, _ := unix.Pread(loadavg(), buffer[:], 0)
	line := bytes.TrimSpace(buffer[:max(n, 0)])
	pid, _ := strconv.Atoi(string(line[bytes.LastIndexByte(line, ' ')+1:]))
	return pid
}

// Wait returns when a process, which need not be a child, has ended. Before Linux 5.3 it only pauses.
func Wait(pid int) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		if err != unix.ESRCH {
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 2e8}, nil)
		}
		return
	}
	defer unix.Close(fd) //nolint:errcheck // read only
	for err = unix.EINTR; err == unix.EINTR; {
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1)
	}
}
