package daemon

import (
	"errors"
	"fmt"
	"time"

	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

// run runs a person's own command to its end. It is recorded, not judged.
func (r *request) run() (wire.Response, error) {
	var h *hosted
	var deadline time.Time
	var err error
	if r.Raw {
		h, _, err = r.session()
	} else { // it was typed in a viewer, for the shell as the person sees it now
		h, err = r.daemon.find(r.Session)
		deadline = time.Now().Add(time.Second)
	}
	if err != nil {
		return wire.Response{}, err
	}
	c := session.Command{Tag: byPerson{}, Admit: func(id, dir string, _ *session.State) error {
		entry := r.entry(h, id, dir)
		entry.Decision, entry.Reason = string(policy.Allow), "the user's own command"
		_ = r.daemon.audit.Write(entry)
		return nil
	}}
	if r.Raw {
		c.Stdout, c.Stderr, c.Terminal = eventWriter{r, session.Stdout}, eventWriter{r, session.Stderr}, eventWriter{r, session.Terminal}
	}
	if c.NoStdin = r.NoStdin; r.stdin != nil {
		c.Stdin = r.stdin
	}
	t, err := r.start(h, c, deadline)
	if busy, ok := errors.AsType[*session.BusyError](err); ok {
		if r.Raw {
			err = fmt.Errorf("session %s is busy with job %s (%s); see 'gbsh attach %[1]s'", h.name, busy.Job.ID, summary(busy.Job.Text))
		}
		return wire.Response{}, err
	} else if err != nil {
		return wire.Response{}, err
	}
	if r.Raw {
		_ = r.emit(wire.Event{Job: t.ID, Started: new(describeJob(t.Job))})
	}
	h.tellAgent(fmt.Sprintf("a person ran a command in this shell, as job %s: %s", t.ID, t.Label))
	if r.Raw && r.await(t, time.Now().AddDate(1, 0, 0), nil) != session.NotWaiting {
		_ = r.emit(wire.Event{Job: t.ID, Waiting: true})
	}
	select {
	case <-t.Done():
	case <-r.Done():
		if r.Raw { // its output has nowhere to go
			t.Stop(session.Killed)
		} else {
			t.Release()
		}
		return wire.Response{}, r.Err()
	}
	state := t.Result()
	result := t.facts(state)
	result.Notes = state.Notes
	return wire.Response{Result: result}, nil
}

type eventWriter struct {
	*request
	stream session.Stream
}

func (w eventWriter) Write(p []byte) (int, error) {
	return len(p), w.conn.SendWith(&wire.Response{ID: w.ID, Event: &wire.Event{Stream: w.stream}, Bulk: len(p)}, p)
}

func (h *hosted) tellAgent(news string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.agent {
		h.Tell(news)
	}
}

func (r *request) feedStdin() (_ wire.Response, err error) {
	switch target := r.find(r.Target); {
	case target == nil || target.feed == nil:
		err = errors.New("the command has ended")
	case len(r.Keys) == 0:
		err = target.feed.Close()
	default:
		_, err = target.feed.Write(r.Keys)
	}
	return wire.Response{}, err
}

func (r *request) typeKeys() (wire.Response, error) {
	if r.Job == "" {
		h, err := r.daemon.find(r.Session)
		if err != nil {
			return wire.Response{}, err
		}
		holder := h.Holder()
		if holder == nil {
			return wire.Response{}, errors.New("no command is running")
		}
		r.Job = holder.ID
	}
	t, err := r.daemon.job(r.Job)
	if err != nil {
		return wire.Response{}, err
	}
	if t.host != nil && t.Tag != (byPerson{}) { // first, as the keys may end the job
		t.host.tellAgent(fmt.Sprintf("a person typed to job %s", t.ID))
	}
	return wire.Response{}, t.Type(r.Keys)
}

func (r *request) resize() (wire.Response, error) {
	h, err := r.daemon.find(r.Session)
	if err != nil {
		return wire.Response{}, err
	}
	r.daemon.mu.Lock()
	if h.mu.Lock(); r.daemon.clients[r.client] {
		h.sizes[r.client] = [2]int{r.Cols, r.Rows}
	}
	h.mu.Unlock()
	r.daemon.mu.Unlock()
	h.fit()
	return wire.Response{}, nil
}

func (r *request) list() (response wire.Response, _ error) {
	for _, h := range r.daemon.all() {
		response.Sessions = append(response.Sessions, h.describe())
	}
	return response, nil
}

func (h *hosted) describe() wire.SessionInfo {
	info := wire.SessionInfo{Name: h.name, Dir: h.dir(), State: "idle", Started: h.started, Withheld: h.Withheld()}
	info.Cols, info.Rows = h.Size()
	for _, job := range h.Jobs() {
		j := describeJob(job)
		if j.Status != string(session.Running) {
			continue
		}
		if job.Waiting() != session.NotWaiting {
			j.Status = wire.WaitingInput
		}
		if info.Jobs = append(info.Jobs, j); !j.Background {
			info.State = j.Status
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, a := range h.approvals {
		if !a.refused {
			info.Approvals = append(info.Approvals, a.Approval)
		}
	}
	if info.Client = h.client; len(info.Approvals) > 0 && info.State == "idle" {
		info.State = wire.ApprovalRequired
	}
	return info
}
