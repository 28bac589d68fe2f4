package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"gbsh/cmd/gbsh/internal/wire"
)

// client is one connection.
type client struct {
	daemon *Daemon
	conn   *wire.Conn
	env    []string

	mu       sync.Mutex
	requests map[uint64]*request
	latest   map[string]*request // for each session and job, the last that must keep its order
}

// request is one that is being served.
type request struct {
	wire.Request
	context.Context
	*client
	cancel context.CancelFunc
	stdin  *io.PipeReader // of a Run with PipedStdin
	feed   *io.PipeWriter

	after, placed chan struct{} // the request before it, and then this one, has its place in the order
	place         func()        // closes placed
}

var operations = map[wire.Op]func(*request) (wire.Response, error){
	wire.Bash: sandboxed((*request).bash), wire.Output: sandboxed((*request).output), wire.Input: sandboxed((*request).input),
	wire.Kill: sandboxed((*request).kill), wire.Info: sandboxed((*request).info),

	wire.Run: (*request).run, wire.Stdin: (*request).feedStdin, wire.Type: (*request).typeKeys,
	wire.Follow: (*request).follow, wire.Resize: (*request).resize, wire.List: (*request).list, wire.Approve: (*request).approve,
	wire.Stop: (*request).stopDaemon,
}

// serve returns when the connection ends, which cancels its requests.
func (c *client) serve() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	// One goroutine serves most requests, so that its stack need not grow again for each.
	next := make(chan *request)
	defer close(next)
	go func() {
		for r := range next {
			r.serve()
		}
	}()
	for {
		r := &request{client: c}
		if c.conn.Receive(&r.Request) != nil {
			return
		}
		if r.Op == wire.Cancel {
			if target := c.find(r.Target); target != nil {
				target.cancel()
			}
			continue
		}
		if !c.daemon.begin() {
			return
		}
		if r.Context, r.cancel = context.WithCancel(ctx); r.PipedStdin {
			r.stdin, r.feed = io.Pipe()
		}
		c.mu.Lock()
		c.requests[r.ID] = r
		r.lineUp()
		c.mu.Unlock()
		select {
		case next <- r:
		default:
			go r.serve()
		}
	}
}

// lineUp makes commands for one shell, and keys for one job, keep the order that they came in.
func (r *request) lineUp() {
	r.placed = make(chan struct{})
	r.place = sync.OnceFunc(func() { close(r.placed) })
	if (r.Op == wire.Bash || r.Op == wire.Input) && r.Caller.Sandbox == nil {
		if before := r.latest[r.line()]; before != nil {
			r.after = before.placed
		}
		r.latest[r.line()] = r
	}
}

func (r *request) line() string { return r.Session + "/" + r.Job }

func (c *client) find(id uint64) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests[id]
}

func (r *request) serve() {
	defer r.daemon.work.Done()
	var response wire.Response
	var err error
	line := r.line()
	if r.after != nil {
		<-r.after
	}
	if operation := operations[r.Op]; operation != nil {
		response, err = operation(r)
	} else {
		err = fmt.Errorf("this daemon, of release %s, cannot %q; 'gbsh daemon stop' ends it and its sessions", r.daemon.Release, r.Op)
	}
	r.place()
	if response.ID = r.ID; err != nil {
		response.Error = err.Error()
	}
	_ = r.conn.Send(&response) // a client that has gone needs no answer
	if r.cancel(); r.stdin != nil {
		_ = r.stdin.Close()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.requests, r.ID); r.latest[line] == r {
		delete(r.latest, line)
	}
}

func (r *request) emit(event wire.Event) error {
	return r.conn.Send(&wire.Response{ID: r.ID, Event: &event})
}

func (r *request) stopDaemon() (wire.Response, error) {
	r.daemon.stop()
	<-r.daemon.ended
	return wire.Response{}, nil
}

var errNoSession = errors.New("there is no such session")
