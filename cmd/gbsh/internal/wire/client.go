package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

var (
	// ErrAbsent says that no daemon listens on an endpoint.
	ErrAbsent = errors.New("no daemon is running")
	// ErrCutOff says that the daemon ended before it answered.
	ErrCutOff = errors.New("the gbsh daemon ended during this call, so the command was cut off and may have run in part; " +
		"it is not repeated, and its shell is gone")
	errUnsent = errors.New("the gbsh daemon has ended")
)

// A Client is one connection to a daemon. It is safe for concurrent use.
type Client struct {
	Welcome
	Endpoint Endpoint
	conn     *Conn
	ended    chan struct{}

	mu      sync.Mutex
	lastID  uint64
	pending map[uint64]*call // nil once the connection has ended
}

type call struct {
	onEvent func(Event)
	answer  chan Response
}

// Dial connects to a daemon that is running.
func (e Endpoint) Dial(hello Hello) (*Client, error) {
	raw, err := e.dial()
	if isAbsent(err) {
		e.forgetPrivate()
		return nil, ErrAbsent
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach the daemon: %w", err)
	}
	c := &Client{Endpoint: e, conn: NewConn(raw), pending: map[uint64]*call{}, ended: make(chan struct{})}
	if err := c.greet(hello); err != nil {
		c.Close()
		return nil, err
	}
	go c.receive()
	return c, nil
}

func (c *Client) greet(hello Hello) error {
	_ = c.conn.SetDeadline(time.Now().Add(10 * time.Second))
	err := c.conn.checkVersion()
	if err == nil {
		// Nothing is sent before it is known who listens: the environment has secrets.
		peer, err := Identify(c.conn.Conn, true)
		if err == nil && c.Endpoint == Shared(c.Endpoint.Home) && peer.Rank < OwnRank() && peer.PID != 0 {
			err = errors.New("it has fewer rights than this process")
		}
		if err != nil {
			return fmt.Errorf("the daemon cannot be trusted: %w", err)
		}
	}
	if err == nil {
		err = c.conn.Send(hello)
	}
	if err == nil {
		err = c.conn.Receive(&c.Welcome)
	}
	switch timeout, _ := errors.AsType[interface {
		error
		Timeout() bool
	}](err); {
	case errors.Is(err, ErrOtherVersion):
		return fmt.Errorf("daemon %s: %w", c.Endpoint.Name, err)
	case timeout != nil && timeout.Timeout():
		return fmt.Errorf("the daemon does not answer; end the process whose id is in %s", c.Endpoint.file(".pid"))
	case err != nil:
		return ErrAbsent // it was just leaving
	case c.Refusal != "":
		return errors.New(c.Refusal)
	}
	return c.conn.SetDeadline(time.Time{})
}

// DialAll connects to every daemon of a GBSH_HOME. It starts none. The error is about those that are left out.
func DialAll(home string, hello Hello) (clients []*Client, err error) {
	for _, endpoint := range Endpoints(home) {
		if client, failed := endpoint.Dial(hello); failed == nil {
			clients = append(clients, client)
		} else if !errors.Is(failed, ErrAbsent) {
			err = errors.Join(err, failed)
		}
	}
	return clients, err
}

func (c *Client) receive() {
	for bulk := []byte(nil); ; {
		var r Response
		if c.conn.Receive(&r) != nil || r.Bulk > maxMessage {
			break
		}
		if r.Bulk > 0 && r.Event != nil {
			bulk = slices.Grow(bulk[:0], r.Bulk)[:r.Bulk]
			if _, err := io.ReadFull(c.conn.reader, bulk); err != nil {
				break
			}
			r.Event.Data = bulk
		}
		c.mu.Lock()
		waiting := c.pending[r.ID]
		c.mu.Unlock()
		switch {
		case waiting == nil:
		case r.Event == nil:
			waiting.answer <- r
		case waiting.onEvent != nil:
			waiting.onEvent(*r.Event)
		}
	}
	c.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, waiting := range c.pending {
		close(waiting.answer)
	}
	c.pending = nil
	close(c.ended)
}

// NewID returns an id for a request that others must refer to.
func (c *Client) NewID() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	return c.lastID
}

// Call sends a request and waits for its answer, or cancels it when ctx ends. Events go to onEvent, in order;
// while that blocks, nothing else arrives on the connection.
func (c *Client) Call(ctx context.Context, r Request, onEvent func(Event)) (Response, error) {
	if r.ID == 0 {
		r.ID = c.NewID()
	}
	waiting := &call{onEvent, make(chan Response, 1)}
	c.mu.Lock()
	open := c.pending != nil
	if open {
		c.pending[r.ID] = waiting
	}
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.pending, r.ID)
	}()
	if !open || c.conn.Send(&r) != nil {
		return Response{}, errUnsent
	}
	if r.Sent != nil {
		r.Sent()
	}
	select {
	case response, ok := <-waiting.answer:
		if !ok {
			return response, ErrCutOff
		} else if response.Error != "" {
			return response, errors.New(response.Error)
		}
		return response, nil
	case <-ctx.Done():
		_ = c.conn.Send(&Request{Op: Cancel, Target: r.ID}) // without a daemon there is nothing to cancel
		return Response{}, ctx.Err()
	}
}

// AwaitEnd waits a while for a daemon that was stopped to be gone.
func (c *Client) AwaitEnd() {
	select {
	case <-c.ended:
	case <-time.After(5 * time.Second):
	}
}

// Close ends the connection, which cancels its requests.
func (c *Client) Close() { _ = c.conn.Close() }
