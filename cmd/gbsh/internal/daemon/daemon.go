// Package daemon holds the sessions, and serves every front one set of operations on them.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"gbsh/cmd/gbsh/internal/audit"
	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

// Options describe a daemon.
type Options struct {
	Endpoint wire.Endpoint
	Release  string
	OnDemand bool          // it ends when it has no session and no client
	For      int           // if set, the one process whose agent it serves, and that it ends with
	Idle     time.Duration // a session with no client and no job ends after this long
}

// Daemon is one running daemon.
type Daemon struct {
	Options
	store  *session.Store
	audit  *audit.Log
	grants *policy.Grants
	stop   context.CancelFunc
	ended  chan struct{} // closed when all sessions have ended
	work   sync.WaitGroup

	mu       sync.Mutex
	sessions []*hosted
	clients  map[*client]bool
	revived  map[string]*tracked // finished jobs that were read from the store
	stopping bool
}

// NewStore returns the store of a GBSH_HOME.
func NewStore(home string) *session.Store { return session.NewStore(filepath.Join(home, "logs")) }

// Serve runs a daemon until ctx ends, it is stopped, or it is no longer needed. Then it ends all sessions.
func Serve(ctx context.Context, listener net.Listener, options Options) {
	home := options.Endpoint.Home
	d := &Daemon{
		Options: options, store: NewStore(home), audit: audit.New(home), grants: policy.NewGrants(home),
		ended: make(chan struct{}), clients: map[*client]bool{}, revived: map[string]*tracked{},
	}
	ctx, d.stop = context.WithCancel(ctx)
	_ = config.MakePrivate(filepath.Join(home, "logs"))         // without it, output is kept in memory alone
	defer time.AfterFunc(30*time.Second, d.stopIfUnused).Stop() // whoever started it has died
	go func() {
		for ctx.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				go d.serve(conn)
			} else {
				time.Sleep(10 * time.Millisecond) // out of descriptors, perhaps
			}
		}
	}()
	<-ctx.Done()

	d.mu.Lock()
	d.stopping = true
	sessions := slices.Clone(d.sessions)
	d.mu.Unlock()
	_ = listener.Close()
	var all sync.WaitGroup
	for _, h := range sessions {
		all.Go(func() { d.end(h) })
	}
	all.Wait()
	close(d.ended)
	// Last answers and audit lines, unless their readers have stalled.
	done := make(chan struct{})
	go func() { d.work.Wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
	d.store.Close()
	_ = d.audit.Close()
}

func (d *Daemon) stopIfUnused() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.OnDemand && len(d.sessions) == 0 && len(d.clients) == 0 {
		d.stopping = true
		d.stop()
	}
}

// begin counts a piece of work that the daemon's end waits for.
func (d *Daemon) begin() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.stopping {
		d.work.Add(1)
	}
	return !d.stopping
}

func (d *Daemon) serve(raw net.Conn) {
	defer raw.Close() //nolint:errcheck // nothing is left to send
	conn := wire.NewConn(raw)
	var hello wire.Hello
	_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
	peer, err := wire.Identify(raw, false)
	if err != nil || conn.SendVersion() != nil || conn.Receive(&hello) != nil {
		return
	}
	welcome := wire.Welcome{PID: os.Getpid(), Release: d.Release, Private: d.For != 0}
	if hello.Probe != 0 {
		welcome.Inside = d.contains(hello.Probe)
		_ = conn.Send(welcome)
		return
	}
	if hello.Size {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		runtime.GC()
		metrics.Read(live)
		welcome.Goroutines, welcome.LiveBytes = runtime.NumGoroutine(), live[0].Value.Uint64()
	}
	c := &client{daemon: d, conn: conn, env: hello.Env, requests: map[uint64]*request{}, latest: map[string]*request{}}
	if err := d.admit(peer); err != nil {
		welcome.Refusal = err.Error()
		_ = conn.Send(welcome)
	} else if d.register(c) {
		if conn.Send(welcome) == nil && conn.SetDeadline(time.Time{}) == nil {
			c.serve()
		}
		d.unregister(c)
	}
	if peer.PID == d.For {
		d.stop()
	}
	d.stopIfUnused()
}

// admit keeps a command from using gbsh to approve itself, or to leave its policy or its sandbox.
func (d *Daemon) admit(peer wire.Peer) error {
	if peer.Rank < wire.OwnRank() {
		return fmt.Errorf("daemon %s has more rights than this process, and does not serve it", d.Endpoint.Name)
	}
	inside := d.contains(peer.PID)
	for _, other := range wire.Endpoints(d.Endpoint.Home) {
		if other != d.Endpoint && !inside {
			if answer, err := other.Dial(wire.Hello{Probe: peer.PID}); err == nil {
				inside = answer.Inside
				answer.Close()
			}
		}
	}
	if inside {
		return errors.New("gbsh does not serve a command that runs inside a gbsh shell; use an ordinary terminal")
	}
	return nil
}

func (d *Daemon) contains(pid int) bool {
	return slices.ContainsFunc(d.all(), func(h *hosted) bool { return h.Contains(pid) })
}

func (d *Daemon) all() []*hosted {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.sessions)
}

func (d *Daemon) register(c *client) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.stopping {
		d.clients[c] = true
	}
	return !d.stopping
}

func (d *Daemon) unregister(c *client) {
	d.mu.Lock()
	delete(d.clients, c)
	d.mu.Unlock()
	for _, h := range d.all() {
		h.leave(c)
	}
}
