package mcpserver

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// inOrder is a transport that notes the order of tool calls, since the SDK starts their handlers in any.
// An agent that sends `cd x` and `ls` together means them in that order.
type inOrder struct {
	mcp.Transport
	mcp.Connection

	mu    sync.Mutex
	turns map[jsonrpc.ID]turn
	last  chan struct{}
}

type turn struct {
	after chan struct{} // closed when the call before has gone to the daemon
	pass  func()
}

func (o *inOrder) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	o.turns = map[jsonrpc.ID]turn{}
	o.Connection, err = o.Transport.Connect(ctx)
	return o, err
}

func (o *inOrder) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := o.Connection.Read(ctx)
	if call, ok := message.(*jsonrpc.Request); ok && call.Method == "tools/call" && call.IsCall() {
		o.mu.Lock()
		defer o.mu.Unlock()
		passed := make(chan struct{})
		o.turns[call.ID], o.last = turn{o.last, sync.OnceFunc(func() { close(passed) })}, passed
	}
	return message, err
}

// Write also passes the turn of a call that never reached its handler.
func (o *inOrder) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		o.mu.Lock()
		if t, ok := o.turns[response.ID]; ok {
			t.pass()
			delete(o.turns, response.ID)
		}
		o.mu.Unlock()
	}
	return o.Connection.Write(ctx, message)
}

// await waits for a call's turn, and returns the way to pass it on.
func (o *inOrder) await(id jsonrpc.ID) (pass func()) {
	o.mu.Lock()
	t, ok := o.turns[id]
	o.mu.Unlock()
	if !ok {
		return func() {}
	}
	if t.after != nil {
		select {
		case <-t.after:
		case <-time.After(5 * time.Second):
		}
	}
	return t.pass
}
