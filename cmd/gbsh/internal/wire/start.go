package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// The hidden flags of `gbsh daemon`, and the line that it prints when it listens.
const (
	OnDemandFlag = "on-demand" // end with the last session
	ForFlag      = "for"       // serve this process alone
	RelayFlag    = "relay"     // only start the daemon
	Ready        = "ready"
)

const startLimit = 20 * time.Second

// connect reaches this process's daemon, and starts it if need be.
func connect(home string, hello Hello) (*Client, error) {
	shared, private := Shared(home), Private(home, os.Getpid())
	client, err := shared.Dial(hello)
	if !errors.Is(err, ErrAbsent) {
		return client, err
	}
	if err := shared.makeFolder(); err != nil {
		return nil, err
	}
	// Of many clients that start at once, one starts the daemon.
	ctx, cancel := context.WithTimeout(context.Background(), startLimit)
	defer cancel()
	lock := flock.New(shared.file(".start"))
	if _, err := lock.TryLockContext(ctx, 3*time.Millisecond); err != nil && OwnRank() == Confined {
		return nil, fmt.Errorf("gbsh is in a sandbox here, so no other daemon serves it, and it cannot start its own: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	defer lock.Unlock() //nolint:errcheck // it ends with the process at the latest
	for endpoint := shared; ; {
		if client, err = endpoint.Dial(hello); !errors.Is(err, ErrAbsent) || ctx.Err() != nil {
			return client, err
		}
		if err = startDaemon(ctx, home, detach); mayNotLeave(err) {
			// It will die with this client, so it must hold nobody else's shell.
			endpoint, err = private, startDaemon(ctx, home, startPrivate, "--"+ForFlag, strconv.Itoa(os.Getpid()))
		}
		if err != nil {
			return nil, fmt.Errorf("cannot start the daemon: %w", err)
		}
	}
}

func daemonCommand(home string, args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	daemon := exec.Command(self, append([]string{"daemon", "--" + OnDemandFlag}, args...)...)
	// It holds no folder of the client's, and none of its secrets.
	daemon.Dir, daemon.Env = filepath.VolumeName(home)+string(filepath.Separator), []string{"GBSH_HOME=" + home}
	for _, name := range []string{"HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "GORACE"} {
		if value, ok := os.LookupEnv(name); ok {
			daemon.Env = append(daemon.Env, name+"="+value)
		}
	}
	return daemon, err
}

func startDaemon(ctx context.Context, home string, start func(*exec.Cmd) error, args ...string) error {
	daemon, err := daemonCommand(home, args...)
	if err != nil {
		return err
	}
	said, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer said.Close() //nolint:errcheck // only read
	daemon.Stdout = w
	err = start(daemon)
	if _ = w.Close(); err != nil {
		return err
	}
	go daemon.Wait() //nolint:errcheck // only reaps it
	defer context.AfterFunc(ctx, func() { _ = said.Close() })()
	if line, _ := bufio.NewReader(said).ReadString('\n'); line != Ready+"\n" {
		return fmt.Errorf("%s; try 'gbsh daemon' in a terminal", strings.TrimSpace("it failed. "+line))
	}
	return nil
}

// Relay is the whole life of the process between a client and the daemon.
func Relay(home string) error {
	daemon, err := daemonCommand(home)
	if err != nil {
		return err
	}
	daemon.Stdout = os.Stdout
	return startPrivate(daemon)
}
