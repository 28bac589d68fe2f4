package session

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"gbsh/marker"
)

// connect goes through FIFOs, whose names are gone again when both ends are open.
func (sh *shell) connect(fds []int) (files []*os.File, err error) {
	dir, err := os.MkdirTemp("", "gbsh")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	for _, fd := range fds {
		path, redirect, mode := filepath.Join(dir, strconv.Itoa(fd)), ">", unix.O_RDONLY
		if fd == stdinFD {
			redirect, mode = "<", unix.O_RDWR
		}
		if err := unix.Mkfifo(path, 0o600); err != nil {
			return files, err
		}
		own, err := unix.Open(path, mode|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if err != nil {
			return files, err
		}
		_ = unix.SetNonblock(own, false) // kqueue does not report a FIFO's end
		files = append(files, os.NewFile(uintptr(own), path))
		if _, end, err := sh.ask(fmt.Sprintf(`\command exec %d%s%s`, fd, redirect, marker.Quote(path))); err != nil || end.Status != 0 {
			return files, fmt.Errorf("bash cannot open a pipe (%v)", err)
		}
	}
	return files, nil
}

func widen(*os.File) (narrow func()) { return func() {} }
