package session

import (
	"context"
	"slices"
	"time"
)

// ticket is a place in the queue for the shell.
type ticket struct{ _ byte }

// takeTurn waits until the caller is the first in the queue.
func (s *Session) takeTurn(ctx context.Context) (leave func(), err error) {
	return s.queueUp(ctx, func() {})
}

func (s *Session) queueUp(ctx context.Context, queued func()) (leave func(), err error) {
	mine := new(ticket)
	s.mu.Lock()
	s.queue = append(s.queue, mine)
	s.mu.Unlock()
	queued()
	leave = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.queue[0] == mine {
			s.holder = nil
		}
		s.queue = slices.DeleteFunc(s.queue, func(t *ticket) bool { return t == mine })
		s.changed.notify()
	}
	err = s.await(ctx, func() (bool, error) {
		if s.queue[0] != mine && s.holding() && (ctx.Err() == context.DeadlineExceeded || s.holder.Released()) {
			return false, &BusyError{s.holder}
		}
		return s.queue[0] == mine, nil
	})
	if err != nil {
		leave()
	}
	return leave, err
}

func (s *Session) holding() bool { return s.holder != nil && !isClosed(s.holder.done) }

// await calls ready, under the lock, at each change until it succeeds or fails. A deadline is one more change.
func (s *Session) await(ctx context.Context, ready func() (bool, error)) error {
	for ended := ctx.Done(); ; {
		change := s.changed.next()
		s.mu.Lock()
		ok, err := ready()
		if s.closed {
			err = ErrClosed
		}
		s.mu.Unlock()
		if ok || err != nil {
			return err
		}
		select {
		case <-change:
		case <-ended:
			if ended = nil; ctx.Err() == context.Canceled {
				return ctx.Err()
			}
		}
	}
}

// aside returns a runner for one background command, with the state that the last finished command left.
func (s *Session) aside(ctx context.Context, c Command) (*runner, error) {
	r := &runner{session: s, once: true}
	// A quick command just before it, such as a cd, is waited for.
	const quick = 200 * time.Millisecond
	start := time.Now()
	defer time.AfterFunc(quick, s.changed.notify).Stop()
	err := s.await(ctx, func() (bool, error) {
		r.state, r.wrap = s.state, s.options.Wrap
		return len(s.queue) == 0 || s.holding() && (time.Since(start) >= quick || s.holder.Released()), nil
	})
	if err == nil && r.state == nil {
		var leave func()
		if leave, err = s.takeTurn(ctx); err == nil {
			err = s.main.ready()
			leave()
		}
		if r.state = s.State(); r.state != nil {
			err = nil // another command was quicker
		}
	}
	if c.Wrap != nil {
		r.wrap = *c.Wrap
	}
	return r, err
}
