//go:build unix

package wire

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// address is the socket's path. Where that would be too long for one, it lies in a folder of the user's in /tmp.
func (e Endpoint) address() string {
	path := e.file(".sock")
	if len(path) > 100 {
		if real, err := filepath.EvalSymlinks(e.Home); err == nil {
			path = Endpoint{real, e.Name}.file(".sock")
		}
		return fmt.Sprintf("/tmp/gbsh-%d/%.12x", os.Getuid(), sha256.Sum256([]byte(path)))
	}
	return path
}

func (e Endpoint) listen() (net.Listener, error) {
	path := e.address()
	_ = os.Mkdir(filepath.Dir(path), 0o700)
	if info, err := os.Lstat(filepath.Dir(path)); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return nil, fmt.Errorf("%s is not a folder of yours", filepath.Dir(path))
	}
	_ = os.Remove(path) // a killed daemon's
	listener, err := net.Listen("unix", path)
	if err == nil {
		_ = os.Chmod(path, 0o600) // callers are checked in any case
	}
	return listener, err
}

func (e Endpoint) dial() (net.Conn, error) { return net.Dial("unix", e.address()) }

func isAbsent(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED)
}

// Identify says who is at the other end, and fails if it is another user.
func Identify(conn net.Conn, _ bool) (Peer, error) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return Peer{}, err
	}
	pid, uid := 0, -1
	if err := raw.Control(func(fd uintptr) { pid, uid = credentials(int(fd)) }); err != nil {
		return Peer{}, err
	}
	if uid != os.Geteuid() {
		return Peer{}, errStranger
	}
	return Peer{pid, rankOf(pid)}, nil
}

// OwnRank is this process's rank.
func OwnRank() Rank { return rankOf(os.Getpid()) }

// detach starts a daemon that outlives this process.
func detach(daemon *exec.Cmd) error {
	// It must not hold what this process inherited, such as a pipe whose end someone waits for.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return daemon.Start()
}

func startPrivate(*exec.Cmd) error { return errors.ErrUnsupported }

func mayNotLeave(error) bool { return false }
