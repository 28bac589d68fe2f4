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
}

// request is one that is being served.
type request struct {
	wire.Request
	context.Context
	*client
	cancel context.CancelFunc
	stdin  *io.PipeReader // of a Run with PipedStdin
	feed   *io.PipeWriter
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
		c.mu.Unlock()
		select {
		case next <- r:
		default:
			go r.serve()
		}
	}
}

func (c *client) find(id uint64) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests[id]
}

func (r *request) serve() {
	defer r.daemon.work.Done()
	response, err := wire.Response{}, fmt.Errorf("this daemon, of release %s, cannot %q; 'gbsh daemon stop' ends it and its sessions", r.daemon.Release, r.Op)
	if operation := operations[r.Op]; operation != nil {
		response, err = operation(r)
	}
	if response.ID = r.ID; err != nil {
		response.Error = err.Error()
	}
	_ = r.conn.Send(&response) // a client that has gone needs no answer
	if r.cancel(); r.stdin != nil {
		_ = r.stdin.Close()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.requests, r.ID)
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
