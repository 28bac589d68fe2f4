package daemon

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"gbsh/cmd/gbsh/internal/reply"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

// until returns the request's context with a deadline, if there is one.
func (r *request) until(deadline time.Time) (context.Context, context.CancelFunc) {
	if deadline.IsZero() {
		return r.Context, func() {}
	}
	return context.WithDeadline(r.Context, deadline)
}

func (r *request) bash() (wire.Response, error) {
	deadline := time.Now().Add(r.Wait)
	h, resumed, err := r.session()
	if err != nil {
		return wire.Response{}, err
	}
	if resumed {
		h.Tell(h.inheritance())
	}
	t, err := r.start(h, session.Command{Admit: r.gate(h)}, deadline)
	if refused, ok := errors.AsType[*refusal](err); ok {
		return r.refuse(h, refused.Result), nil
	} else if busy, ok := errors.AsType[*session.BusyError](err); ok {
		return r.refuse(h, r.busy(busy.Job)), nil
	} else if err != nil {
		return wire.Response{}, err
	}
	waiting := r.await(t, deadline, nil)
	if r.Err() != nil { // nobody would learn the job's id
		t.Stop(session.Killed)
		return wire.Response{}, r.Err()
	}
	t.Release()
	return r.report(t, waiting, reply.Streams), nil
}

func (r *request) output() (wire.Response, error) {
	deadline := time.Now().Add(r.Wait)
	t, err := r.daemon.job(r.Job)
	if err != nil {
		return wire.Response{}, err
	}
	streams := reply.Streams
	if r.Stream != "" {
		i := slices.IndexFunc(streams, func(s session.Stream) bool { return s.String() == r.Stream })
		if i < 0 {
			return wire.Response{}, fmt.Errorf("stream %.40q must be stdout, stderr or terminal", r.Stream)
		}
		streams = streams[i : i+1]
	} else if t.TTY && (r.Paged || r.Encoding != "") {
		streams = streams[session.Terminal:]
	}
	if r.Paged || r.Encoding != "" {
		return r.page(t, streams[0])
	}
	var until *regexp.Regexp
	if r.Until != "" {
		if until, err = regexp.Compile("(?m)" + r.Until); err != nil {
			return wire.Response{}, fmt.Errorf("until is not a regular expression: %w", err)
		}
	}
	waiting := r.await(t, deadline, until)
	if r.Err() != nil { // the output stays new for the next call
		return wire.Response{}, r.Err()
	}
	return r.report(t, waiting, streams), nil
}

func (r *request) input() (wire.Response, error) {
	deadline := time.Now().Add(r.Wait)
	t, err := r.daemon.job(r.Job)
	if err != nil {
		return wire.Response{}, err
	}
	if status := t.Result().Status; status != session.Running {
		return wire.Response{}, fmt.Errorf("job %s has ended (%s), so nothing was typed; bash_output gives its output", t.ID, status)
	}
	if refused := r.gateInput(t); refused != nil {
		return r.refuse(t.host, refused.Result), nil
	}
	if err := t.Type(r.Keys); err != nil {
		return wire.Response{}, fmt.Errorf("cannot type to job %s: %w", t.ID, err)
	}
	t.mu.Lock()
	t.typed, t.toldPrompt = t.typed[max(0, len(t.typed)-1<<20):]+string(r.Keys), 0
	t.mu.Unlock()
	r.place()
	waiting := r.await(t, deadline, nil)
	if r.Err() != nil {
		return wire.Response{}, r.Err()
	}
	return r.report(t, waiting, reply.Streams), nil
}

func (r *request) kill() (wire.Response, error) {
	if r.Job == "" {
		h, err := r.daemon.find(r.Session)
		if err != nil {
			return wire.Response{}, err
		}
		r.daemon.end(h)
		text := fmt.Sprintf("[session %s and its jobs have ended; its next command gets a new shell]", h.name)
		return wire.Response{Result: wire.Result{Text: text, Status: string(session.Killed), Session: h.name, ExitCode: session.NoExitCode}}, nil
	}
	t, err := r.daemon.job(r.Job)
	if err != nil {
		return wire.Response{}, err
	}
	// To its caller, what a command left running is still that command.
	t.Stop(session.Killed)
	if left := t.Result().Left; left != nil && t.host != nil {
		t = t.host.track(left)
		t.Stop(session.Killed)
	}
	select {
	case <-t.Done():
	case <-time.After(10 * time.Second):
	}
	return r.report(t, session.NotWaiting, reply.Streams), nil
}

func (r *request) info() (wire.Response, error) {
	var b strings.Builder
	for _, h := range r.daemon.all() {
		if !r.mayUse(h) {
			continue
		}
		h.mu.Lock()
		own, used := h.owner == r.client, h.users[r.client]
		h.mu.Unlock()
		info := h.describe()
		fmt.Fprintf(&b, "session %s%s: %s, in %s\n", h.name, map[bool]string{true: " (yours)"}[own], info.State, slashed(info.Dir))
		if !used && r.Session != h.name { // another agent's commands are not this one's business
			continue
		}
		jobs := h.Jobs()
		for i, job := range jobs {
			if j := describeJob(job); j.Status == string(session.Running) || job.Released() && i >= len(jobs)-10 {
				fmt.Fprintf(&b, "  job %s: %s, %s: %s\n", j.ID, outcome(job.Result()), j.Duration.Round(time.Second), summary(j.Command))
			}
		}
	}
	text := b.String()
	if limit := int(r.Caller.Config.ReplyBytes) - 20; len(text) > limit {
		text = text[:strings.LastIndexByte(text[:limit], '\n')+1] + "[and more]"
	} else if text == "" {
		text = "no sessions yet"
	}
	return wire.Response{Result: wire.Result{Text: text}}, nil
}
