package conpty

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Input looks at the system calls that a process's threads are blocked in.
func (t *Tree) Input(pid int) Input {
	var ours unix.Stat_t
	if control(t.slave, func(fd int) error { return unix.Fstat(fd, &ours) }) != nil {
		return Unknown
	}
	isTerminal := func(fd int) bool {
		var s unix.Stat_t
		return unix.Stat(fmt.Sprintf("/proc/%d/fd/%d", pid, fd), &s) == nil && s.Mode&unix.S_IFMT == unix.S_IFCHR &&
			(s.Rdev == ours.Rdev || s.Rdev == unix.Mkdev(5, 0)) // or /dev/tty
	}
	input := Unknown
	for _, thread := range numbered(fmt.Sprintf("/proc/%d/task", pid)) {
		call := proc(pid, fmt.Sprintf("task/%d/syscall", thread))
		if call == "" {
			continue // a setuid program, such as sudo
		}
		switch fds := awaited(pid, call); {
		case !slices.ContainsFunc(fds, isTerminal):
			input = max(input, Elsewhere)
		case len(fds) == 1 && thread == pid: // another thread may only be forwarding input, as Gradle's does
			return Reading
		default:
			input = Listening
		}
	}
	return input
}

// awaited returns the descriptors that a line of /proc/PID/syscall waits to read.
func awaited(pid int, call string) (fds []int) {
	var number, first, second int64
	if n, _ := fmt.Sscanf(call, "%d %v %v", &number, &first, &second); n < 3 {
		return nil
	}
	if runtime.GOARCH == "amd64" { // poll, select and epoll_wait, which newer processors lack
		if newer, ok := map[int64]int64{7: unix.SYS_PPOLL, 23: unix.SYS_PSELECT6, 232: unix.SYS_EPOLL_PWAIT}[number]; ok {
			number = newer
		}
	}
	switch number {
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_SPLICE:
		return []int{int(first)}
	case unix.SYS_PSELECT6:
		for fd, set := 0, memory(pid, second, (first+7)/8); fd < len(set)*8; fd++ {
			if set[fd/8]&(1<<(fd%8)) != 0 {
				fds = append(fds, fd)
			}
		}
	case unix.SYS_PPOLL:
		for entry := range slices.Chunk(memory(pid, first, second*8), 8) {
			if binary.NativeEndian.Uint16(entry[4:])&unix.POLLIN != 0 {
				fds = append(fds, int(int32(binary.NativeEndian.Uint32(entry))))
			}
		}
	case unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2:
		for line := range strings.Lines(proc(pid, fmt.Sprintf("fdinfo/%d", first))) {
			var fd, events int
			// Go registers every file for edges, whether or not anything reads it.
			if n, _ := fmt.Sscanf(line, "tfd: %d events: %x", &fd, &events); n == 2 && events&(unix.EPOLLIN|unix.EPOLLET) == unix.EPOLLIN {
				fds = append(fds, fd)
			}
		}
	}
	return fds
}

func memory(pid int, address, size int64) []byte {
	file, err := os.Open("/proc/" + strconv.Itoa(pid) + "/mem")
	if err != nil {
		return nil
	}
	defer closeAll(file)
	data := make([]byte, min(max(size, 0), 4096))
	if _, err := file.ReadAt(data, address); err != nil {
		return nil
	}
	return data
}
