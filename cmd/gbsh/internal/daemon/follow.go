package daemon

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"gbsh/cmd/gbsh/internal/reply"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

// What a glance gets of each stream. It skips the rest.
const (
	historyJobs  = 20
	historyBytes = 16 << 10
	screenBytes  = 128 << 10 // of a terminal, which is slow to draw, but is drawn from more than its last lines
	lagBytes     = 1 << 20
)

// follower sends jobs' output from their logs, so a reader that stalls holds up nobody.
type follower struct {
	emit   func(wire.Event) error
	glance bool
	sent   map[*session.Job]*session.Turn // nil once its end was sent; the map is nil until the history was
	shown  wire.SessionInfo
}

// Replay returns a source of the events that following finished jobs would give. It needs no daemon.
func Replay(jobs []*session.Job) func(onEvent func(wire.Event)) error {
	return func(onEvent func(wire.Event)) error {
		f := follower{emit: func(e wire.Event) error { onEvent(e); return nil }}
		_, err := f.catchUp(jobs)
		return err
	}
}

func (r *request) follow() (wire.Response, error) {
	h, jobs, err := r.followed()
	if err != nil {
		return wire.Response{}, err
	}
	f := follower{emit: r.emit, glance: r.Glance}
	for {
		var changed <-chan struct{}
		if h != nil {
			changed = h.Changed()
		}
		closed := h == nil || h.Closed() && !slices.ContainsFunc(h.Jobs(), isRunning)
		if h != nil && r.Glance && f.sent == nil { // the terminal's size comes before what is drawn on it
			_ = f.sendState(h.describe())
			f.shown = wire.SessionInfo{} // and the jobs' states again after them
		}
		running, err := f.catchUp(jobs())
		if err == nil && h != nil && r.Glance {
			err = f.sendState(h.describe())
		}
		if err != nil || closed || !r.Live || r.Job != "" && !running {
			return wire.Response{}, err
		}
		var probe <-chan time.Time
		if running && r.Glance { // a job starts to wait for input without a sign
			probe = time.After(250 * time.Millisecond)
		}
		select {
		case <-changed:
			time.Sleep(5 * time.Millisecond) // let a flood gather
		case <-probe:
		case <-r.Done():
			return wire.Response{}, r.Err()
		}
	}
}

func isRunning(job *session.Job) bool { return job.Result().Status == session.Running }

// followed returns the jobs that a request is about, and their session if it still exists.
func (r *request) followed() (*hosted, func() []*session.Job, error) {
	if r.Job != "" {
		t, err := r.daemon.job(r.Job)
		if err != nil {
			return nil, nil, err
		}
		return t.host, func() []*session.Job { return []*session.Job{t.Job} }, nil
	}
	h, err := r.daemon.find(r.Session)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; 'gbsh ls' lists them", err)
	} else if r.Glance {
		return h, h.Jobs, nil
	}
	// The store has the jobs that the session has forgotten, and those of earlier sessions of its name.
	earlier, listed := r.daemon.store.Jobs(h.name), h.Jobs()
	earlier = slices.DeleteFunc(earlier, func(old *session.Job) bool {
		return slices.ContainsFunc(listed, func(job *session.Job) bool { return job.ID == old.ID })
	})
	first := append(earlier, listed...)
	return h, func() (jobs []*session.Job) {
		if jobs, first = first, nil; jobs == nil {
			return h.Jobs()
		}
		return jobs
	}, nil
}

func (f *follower) catchUp(jobs []*session.Job) (running bool, err error) {
	sent := make(map[*session.Job]*session.Turn, len(jobs))
	for i, job := range jobs {
		offsets, known := f.sent[job]
		if sent[job] = offsets; known && offsets == nil {
			continue
		}
		info := describeJob(job) // before the output, so that an ended job's is complete
		ended := info.Status != string(session.Running)
		if f.glance && f.sent == nil && ended && i < len(jobs)-historyJobs {
			continue
		}
		if !known {
			sent[job] = new(session.Turn)
			err = f.emit(wire.Event{Job: job.ID, Started: &info})
		}
		if err == nil {
			err = f.sendOutput(job, sent[job], ended)
		}
		if !ended {
			running = true
		} else if sent[job] = nil; err == nil {
			err = f.emit(wire.Event{Job: job.ID, Ended: &info})
		}
		if err != nil {
			return false, err
		}
	}
	f.sent = sent
	return running, nil
}

// sendOutput sends what is new, in the order in which it was written.
func (f *follower) sendOutput(job *session.Job, sent *session.Turn, ended bool) error {
	turns := job.Turns()
	for _, turn := range turns {
		for _, stream := range reply.Streams {
			var floor int64
			if f.glance {
				floor = turns[len(turns)-1][stream] - f.allowance(stream, ended)
			}
			if err := f.send(job, stream, &sent[stream], floor, turn[stream]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *follower) allowance(stream session.Stream, ended bool) int64 {
	switch history := f.sent == nil; {
	case stream == session.Terminal && (!history || !ended):
		return screenBytes
	case history:
		return historyBytes
	}
	return lagBytes
}

// send moves offset up to end, sending what lies above floor and is still kept.
func (f *follower) send(job *session.Job, stream session.Stream, offset *int64, floor, end int64) error {
	for max(*offset, floor) < end {
		from := max(*offset, floor)
		data, at := job.Log(stream).Read(from, int(min(end-from, 256<<10)))
		if at > *offset {
			if err := f.emit(wire.Event{Job: job.ID, Stream: stream, Skipped: at - *offset}); err != nil {
				return err
			}
		}
		if *offset = at + int64(len(data)); len(data) > 0 {
			if err := f.emit(wire.Event{Job: job.ID, Stream: stream, Data: data}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *follower) sendState(info wire.SessionInfo) error {
	for i := range info.Jobs {
		info.Jobs[i].Duration = 0 // it is always new
	}
	if reflect.DeepEqual(info, f.shown) {
		return nil
	}
	f.shown = info
	return f.emit(wire.Event{Session: &info})
}
