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

const (
	historyJobs  = 20       // that a glance begins with
	historyBytes = 16 << 10 // of each of their streams
	maxLag       = 64 << 10 // that a glance catches up on
)

// follower sends jobs' output from their logs, so a reader that stalls holds up nobody.
type follower struct {
	*request
	sent map[*session.Job]*[3]int64 // nil once its end was sent
}

func (r *request) follow() (wire.Response, error) {
	h, jobs, err := r.followed()
	if err != nil {
		return wire.Response{}, err
	}
	f := follower{r, map[*session.Job]*[3]int64{}}
	if old := jobs(); r.Glance {
		for _, job := range old[:max(0, len(old)-historyJobs)] {
			if job.Result().Status != session.Running {
				f.sent[job] = nil
			}
		}
	}
	var shown wire.SessionInfo
	for lag := int64(historyBytes); ; lag = maxLag {
		var changed <-chan struct{}
		if h != nil {
			changed = h.Changed()
		}
		closed := h == nil || h.Closed() && !slices.ContainsFunc(h.Jobs(), isRunning)
		running, err := f.catchUp(jobs(), lag)
		if err == nil && h != nil && r.Glance {
			err = f.sendState(h.describe(), &shown)
		}
		if err != nil || closed || !r.Live || r.Job != "" && !running {
			return wire.Response{}, err
		}
		var probe <-chan time.Time
		if running && r.Glance { // a job starts to wait for input without a sign
			probe = time.After(500 * time.Millisecond)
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
	if h, err := r.daemon.find(r.Session); err == nil {
		return h, h.Jobs, nil
	}
	if jobs := r.daemon.store.Jobs(r.Session); len(jobs) > 0 {
		return nil, func() []*session.Job { return jobs }, nil
	}
	return nil, nil, fmt.Errorf("%w: %q", errNoSession, r.Session)
}

func (f *follower) catchUp(jobs []*session.Job, lag int64) (running bool, err error) {
	sent := make(map[*session.Job]*[3]int64, len(jobs))
	for _, job := range jobs {
		offsets, known := f.sent[job]
		if sent[job] = offsets; known && offsets == nil {
			continue
		}
		info := describeJob(job) // before the output, so that an ended job's is complete
		if !known {
			sent[job] = new([3]int64)
			err = f.emit(wire.Event{Job: job.ID, Started: &info})
		}
		for _, stream := range reply.Streams {
			if err == nil {
				err = f.send(job, stream, &sent[job][stream], lag)
			}
		}
		if info.Status == string(session.Running) {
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

func (f *follower) send(job *session.Job, stream session.Stream, offset *int64, lag int64) error {
	log := job.Log(stream)
	for end := log.Len(); *offset < end; {
		from := *offset
		if f.Glance && job.TTY { // a screen is drawn from more than its last lines
			from = max(from, end-4*maxLag)
		} else if f.Glance {
			from = max(from, end-lag)
		}
		data, at := log.Read(from, 256<<10)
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

func (f *follower) sendState(info wire.SessionInfo, shown *wire.SessionInfo) error {
	for i := range info.Jobs {
		info.Jobs[i].Duration = 0 // it is always new
	}
	if reflect.DeepEqual(info, *shown) {
		return nil
	}
	*shown = info
	return f.emit(wire.Event{Session: &info})
}
