//go:build unix

package conpty

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

type platform struct {
	family
	master, slave *os.File
	modes         *unix.Termios // as the terminal began
	output        func([]byte)
	reading       sync.Mutex // keeps output in order between the reader and Drain
	buffer        [4096]byte
	lastPID       int //nolint:unused,nolintlint // for Linux's Census
}

func (t *Tree) startKeeper(spec Spec, orders, reports *os.File) error {
	self, err := executable()
	if err != nil {
		return err
	}
	if err := t.openTerminal(); err != nil {
		return err
	}
	keeper := &exec.Cmd{
		Path: self, Args: []string{os.Args[0], keeperFlag}, Env: []string{"GOMAXPROCS=1"}, Dir: "/",
		Stdin: orders, Stdout: reports, Stderr: t.slave,
		ExtraFiles:  append([]*os.File{spec.Stdin, spec.Stdout}, spec.ExtraFiles...),
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2},
	}
	if err = t.Resize(spec.Cols, spec.Rows); err == nil {
		err = keeper.Start()
	}
	if err != nil {
		t.release()
		return err
	}
	t.family, t.output = family{keeper.Process.Pid}, spec.Output
	go keeper.Wait() //nolint:errcheck // only reaps it
	go func() {
		if conn, err := t.master.SyscallConn(); err == nil {
			_ = conn.Read(func(fd uintptr) bool { // until the terminal is closed
				for t.readOnce(fd) {
				}
				return false
			})
		}
	}()
	return nil
}

func (t *Tree) openTerminal() error {
	master, slave, err := pty.Open()
	if err != nil {
		return err
	}
	defer closeAll(master)
	// Opened anew, so that Go's poller takes it.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		closeAll(slave)
		return err
	}
	_ = unix.SetNonblock(fd, true)
	t.master, t.slave = os.NewFile(uintptr(fd), "terminal"), slave
	if t.modes, err = t.termios(); err != nil {
		t.release()
		return err
	}
	t.modes.Iflag = t.modes.Iflag&^unix.IXON | unix.IUTF8 // a stray Ctrl-S must not stop output
	t.modes.Cc[unix.VSUSP] = disabled                     // nobody would be there to continue
	t.Reset()
	return nil
}

func (t *Tree) readOnce(fd uintptr) bool {
	t.reading.Lock()
	defer t.reading.Unlock()
	n, err := unix.Read(int(fd), t.buffer[:])
	if n > 0 {
		t.output(t.buffer[:n])
	}
	return n > 0 || err == unix.EINTR
}

// control calls f with the file's descriptor, unless the file is closed.
func control(file *os.File, f func(fd int) error) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := conn.Control(func(fd uintptr) { err = f(int(fd)) }); closed != nil {
		return closed
	}
	return err
}

func (t *Tree) termios() (modes *unix.Termios, err error) {
	err = control(t.slave, func(fd int) error {
		modes, err = unix.IoctlGetTermios(fd, getTermios)
		return err
	})
	return modes, err
}

// Write types on the terminal. It gives up if nothing takes the input.
func (t *Tree) Write(keys []byte) (int, error) {
	_ = t.master.SetWriteDeadline(time.Now().Add(2 * time.Second))
	return t.master.Write(keys)
}

// Resize sets the terminal's size.
func (t *Tree) Resize(cols, rows int) error {
	return control(t.master, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(cols), Row: uint16(rows)})
	})
}

// Drain returns when all that was written to the terminal so far has gone to Output.
func (t *Tree) Drain() {
	_ = control(t.master, func(fd int) error {
		for i := 0; i < 64 && t.readOnce(uintptr(fd)); i++ { // more than a terminal holds
		}
		return nil
	})
}

// Reset discards unread input, gives the terminal its first modes again, and puts the program in the foreground.
func (t *Tree) Reset() {
	_ = control(t.master, func(fd int) error {
		group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		if err == nil && t.PID != 0 && group != t.PID { // an inner shell was killed, and never gave it back
			_, err = t.ask(order{}, time.Second)
		}
		return err
	})
	_ = control(t.slave, func(fd int) error {
		flushInput(fd)
		return unix.IoctlSetTermios(fd, setTermios, t.modes)
	})
}

// Modes reports whether the terminal gives programs each key as it comes, whether it turns Ctrl-C into an
// interrupt, and whether it echoes. On Windows, where each program has its own view, they are the usual ones.
func (t *Tree) Modes() (raw, interrupts, echoes bool) {
	modes, err := t.termios()
	if err != nil {
		return false, true, true
	}
	return modes.Lflag&unix.ICANON == 0, modes.Lflag&unix.ISIG != 0, modes.Lflag&unix.ECHO != 0
}

func (t *Tree) release() { closeAll(t.master, t.slave) }
