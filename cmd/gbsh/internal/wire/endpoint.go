package wire

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"gbsh/cmd/gbsh/internal/config"
)

// Rank is how much a process may do. A daemon serves no caller of a lower rank, which would gain its rights.
type Rank int

const (
	Confined Rank = iota // in a sandbox, or under a restricted token
	Ordinary
	Elevated
)

// Peer is the process at the other end of a connection.
type Peer struct {
	PID  int
	Rank Rank
}

var errStranger = errors.New("the other end belongs to another user")

// An Endpoint is where one daemon listens. The file NAME.pid in GBSH_HOME/run says that it exists.
type Endpoint struct{ Home, Name string }

// Shared returns the endpoint of the daemon that this process shares with its equals.
func Shared(home string) Endpoint {
	return Endpoint{home, fmt.Sprint("v", Version, [...]string{"-confined", "", "-admin"}[OwnRank()])}
}

// Private returns the endpoint of a daemon that serves one process.
func Private(home string, pid int) Endpoint {
	return Endpoint{home, Shared(home).Name + "-for-" + strconv.Itoa(pid)}
}

// Endpoints lists the daemons that may be running.
func Endpoints(home string) (found []Endpoint) {
	entries, _ := os.ReadDir(filepath.Join(home, "run"))
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".pid"); ok {
			found = append(found, Endpoint{home, name})
		}
	}
	return found
}

func (e Endpoint) file(suffix string) string { return filepath.Join(e.Home, "run", e.Name+suffix) }

func (e Endpoint) makeFolder() error {
	if err := config.MakePrivate(e.Home); err != nil {
		return err
	}
	return config.MakePrivate(filepath.Join(e.Home, "run"))
}

// ErrTaken says that a daemon already listens on an endpoint.
var ErrTaken = errors.New("a daemon is already running; 'gbsh daemon stop' ends it and its sessions")

// Listen takes the endpoint, and waits a while for a daemon that is just leaving it.
func (e Endpoint) Listen(patience time.Duration) (net.Listener, error) {
	if err := e.makeFolder(); err != nil {
		return nil, err
	}
	lock := flock.New(e.file(".lock"))
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		locked, err := lock.TryLock()
		if err != nil {
			return nil, err
		} else if locked {
			break
		} else if time.Since(start) > patience {
			return nil, ErrTaken
		}
	}
	inner, err := e.listen()
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	_ = os.WriteFile(e.file(".pid"), []byte(strconv.Itoa(os.Getpid())), 0o600) // even on a full disk the name appears
	return &listener{inner, e, lock}, nil
}

type listener struct {
	net.Listener
	endpoint Endpoint
	lock     *flock.Flock
}

func (l *listener) Close() error {
	_ = os.Remove(l.endpoint.file(".pid"))
	err := errors.Join(l.Listener.Close(), l.lock.Unlock())
	l.endpoint.forgetPrivate()
	return err
}

// forgetPrivate removes the files of a private daemon that has gone, as nobody will use its name again.
func (e Endpoint) forgetPrivate() {
	if strings.Contains(e.Name, "-for-") {
		_, _ = os.Remove(e.file(".pid")), os.Remove(e.file(".lock"))
	}
}
