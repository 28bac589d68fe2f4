package wire

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

var ownUser = sync.OnceValue(func() string { return userOf(windows.GetCurrentProcessToken()) })

func userOf(token windows.Token) string {
	user, err := token.GetTokenUser()
	if err != nil {
		return ""
	}
	return user.User.Sid.String()
}

func (e Endpoint) address() string {
	return fmt.Sprintf(`\\.\pipe\gbsh-%.12x-%s`, sha256.Sum256([]byte(ownUser()+strings.ToLower(e.Home))), e.Name)
}

func (e Endpoint) listen() (net.Listener, error) {
	access := "D:P(A;;GA;;;" + ownUser() + ")"
	if OwnRank() == Elevated {
		access += "S:(ML;;NRNW;;;HI)" // the user's ordinary processes have the same SID
	}
	listener, err := winio.ListenPipe(e.address(), &winio.PipeConfig{SecurityDescriptor: access, InputBufferSize: 256 << 10, OutputBufferSize: 256 << 10})
	if err != nil {
		return nil, err
	}
	// The listener keeps one instance only to hold the name. If that can be opened, no client must be the one to.
	if spare, err := os.OpenFile(e.address(), os.O_RDWR, 0); err == nil {
		_ = spare.Close()
	}
	return listener, nil
}

func (e Endpoint) dial() (net.Conn, error) { return winio.DialPipe(e.address(), new(5*time.Second)) }

func isAbsent(err error) bool { return errors.Is(err, windows.ERROR_FILE_NOT_FOUND) }

// Identify says who is at the other end, a server or a client, and fails if it is another user.
func Identify(conn net.Conn, server bool) (Peer, error) {
	pipe, ask := windows.Handle(conn.(interface{ Fd() uintptr }).Fd()), windows.GetNamedPipeClientProcessId
	if server {
		ask = windows.GetNamedPipeServerProcessId
	}
	var pid uint32
	if err := ask(pipe, &pid); err != nil {
		return Peer{}, err
	}
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return Peer{}, err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // only read
	var token windows.Token
	if err := windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token); err != nil {
		return Peer{}, err
	}
	defer token.Close() //nolint:errcheck // only read
	if user := userOf(token); user == "" || user != ownUser() {
		return Peer{}, errStranger
	}
	return Peer{int(pid), rankOf(token)}, nil
}

func rankOf(token windows.Token) Rank {
	const medium = 0x2000
	var label struct {
		windows.Tokenmandatorylabel
		_ [64]byte // its SID
	}
	var size uint32
	err := windows.GetTokenInformation(token, windows.TokenIntegrityLevel, (*byte)(unsafe.Pointer(&label)), uint32(unsafe.Sizeof(label)), &size)
	switch restricted, _ := token.IsRestricted(); {
	case restricted || err == nil && label.Label.Sid.SubAuthority(0) < medium:
		return Confined
	case token.IsElevated():
		return Elevated
	}
	return Ordinary
}

// OwnRank is this process's rank.
var OwnRank = sync.OnceValue(func() Rank {
	var token windows.Token
	if windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_QUERY, &token) != nil {
		return Confined
	}
	defer token.Close() //nolint:errcheck // only read
	return rankOf(token)
})

// detach starts a daemon that outlives this process: outside its job, and through a process that ends at
// once, so that killing this one's tree does not find it.
func detach(daemon *exec.Cmd) error {
	daemon.Args = append(daemon.Args, "--"+RelayFlag)
	daemon.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_BREAKAWAY_FROM_JOB}
	return daemon.Start()
}

// startPrivate gives the daemon a handle of this process, so that its pid is never given to another. Whatever ends
// a tree by parent pids, as Git Bash's kill does, would take the daemon and all its shells for that one's children.
func startPrivate(daemon *exec.Cmd) error {
	self, parent := windows.CurrentProcess(), windows.Handle(0)
	if err := windows.DuplicateHandle(self, self, self, &parent, windows.SYNCHRONIZE, true, 0); err != nil {
		return err
	}
	defer windows.CloseHandle(parent) //nolint:errcheck // the daemon has its own
	daemon.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS, AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(parent)}}
	return daemon.Start()
}

// mayNotLeave reports whether detach failed because this process's job forbids breakaway.
func mayNotLeave(err error) bool { return errors.Is(err, windows.ERROR_ACCESS_DENIED) }
