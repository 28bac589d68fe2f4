package session

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"gbsh/marker"
)

// connect lets bash make the pipes, which works inside a sandbox too, and opens their other ends through /proc.
func (sh *shell) connect(fds []int) (files []*os.File, err error) {
	for _, fd := range fds {
		substitution, mode := `>(\builtin :)`, os.O_RDONLY
		if fd == stdinFD {
			substitution, mode = `<(\builtin :)`, os.O_WRONLY
		}
		if _, end, err := sh.ask(marker.Keep(fd, substitution)); err != nil || end.Status != 0 {
			return files, fmt.Errorf("bash cannot open a pipe (%v)", err)
		}
		file, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/%d", sh.hostPID, fd), mode|unix.O_NONBLOCK, 0)
		if err != nil {
			return files, err
		}
		files = append(files, file)
	}
	return files, nil
}

// widen makes a pipe larger for a flood, and only for as long, since each user has a quota.
func widen(pipe *os.File) (narrow func()) {
	resize := func(size int) {
		if conn, err := pipe.SyscallConn(); err == nil {
			_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, size) })
		}
	}
	resize(1 << 20)
	return func() { resize(64 << 10) }
}
