package wire

import (
	"context"
	"errors"
	"os"
	"sync"

	"gbsh/cmd/gbsh/internal/reply"
)

// A Link is a front's line to its own daemon, which it starts whenever there is none.
type Link struct {
	Home string

	mu     sync.Mutex
	client *Client
	used   bool // the present daemon has answered a request
	lost   bool // an earlier one has ended, which the caller does not know
}

// Client returns the connection.
func (l *Link) Client() (client *Client, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client == nil {
		l.client, err = connect(l.Home, Hello{Env: os.Environ()})
	}
	return l.client, err
}

// Call is like [Client.Call]. A request is sent again only if no daemon can have seen it.
func (l *Link) Call(ctx context.Context, r Request, onEvent func(Event)) (response Response, err error) {
	for range 2 {
		var client *Client
		if client, err = l.Client(); err != nil {
			break
		}
		response, err = client.Call(ctx, r, onEvent)
		l.mu.Lock()
		if gone := errors.Is(err, errUnsent) || errors.Is(err, ErrCutOff); gone && l.client == client {
			l.client, l.used, l.lost = nil, false, l.lost || l.used
		} else if err == nil && r.Op == Bash {
			if l.lost {
				response.Result.Text = AddNote(response.Result.Text, "the gbsh daemon had ended, so this is a new shell: earlier state and jobs are gone")
			}
			l.used, l.lost = true, false
		}
		l.mu.Unlock()
		if !errors.Is(err, errUnsent) {
			break
		}
	}
	return response, err
}

// AddNote ends a reply with one more bracketed line.
func AddNote(text, note string) string { return reply.Join(text, "["+note+"]") }
