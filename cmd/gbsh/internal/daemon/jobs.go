package daemon

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"gbsh/cmd/gbsh/internal/audit"
	"gbsh/cmd/gbsh/internal/reply"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

// tracked is a job, and what its agent has been told of it.
type tracked struct {
	*session.Job
	host *hosted // nil for a job from the store

	mu         sync.Mutex
	reader     reply.Reader
	toldNotes  int
	toldEnd    bool
	toldPrompt int64  // one more than the size of the output when it was said to wait
	typed      string // the agent's latest keys, which the policy needs to make sense of the next
}

// byPerson tags the commands that are not an agent's.
type byPerson struct{}

func (h *hosted) track(job *session.Job) *tracked {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.jobs[job] == nil {
		if len(h.jobs) >= 200 {
			listed := h.Jobs()
			maps.DeleteFunc(h.jobs, func(old *session.Job, _ *tracked) bool { return !slices.Contains(listed, old) })
		}
		h.jobs[job] = &tracked{Job: job, host: h, reader: reply.Reader{Job: job}}
	}
	return h.jobs[job]
}

// job finds a job in the sessions, or else in the store.
func (d *Daemon) job(id string) (*tracked, error) {
	for _, h := range d.all() {
		for _, job := range h.Jobs() {
			if job.ID == id {
				return h.track(job), nil
			}
		}
	}
	job := d.store.Job(id)
	if job == nil {
		return nil, fmt.Errorf("there is no job %.40q; bash_info and 'gbsh ls' list the jobs", id)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.revived) > 100 {
		clear(d.revived)
	}
	if d.revived[id] == nil {
		d.revived[id] = &tracked{Job: job, reader: reply.Reader{Job: job}}
	}
	return d.revived[id], nil
}

// start starts a request's command, and records its start and end.
func (r *request) start(h *hosted, c session.Command, deadline time.Time) (*tracked, error) {
	c.Text, c.Dir, c.Env, c.TTY, c.Background, c.Timeout = r.Command, r.Cwd, r.variables(), r.TTY, r.Background, r.Timeout
	c.Queued, c.Label = r.place, summary(audit.Redact(r.Command[:min(len(r.Command), 1000)]))
	ctx, cancel := r.until(deadline)
	defer cancel()
	job, err := r.startInSandbox(ctx, h, c)
	if err != nil {
		if h.State() == nil && h.Idle() {
			r.daemon.end(h) // it never had a shell, and the next try may come with other settings
		}
		return nil, err
	}
	d := r.daemon
	d.work.Go(func() {
		_ = d.audit.Write(audit.Entry{Event: audit.Start, Time: job.Started, Job: job.ID, Session: h.name})
		result := job.Wait()
		entry := audit.Entry{Event: audit.End, Job: job.ID, Session: h.name, Status: string(result.Status), ExitCode: &result.ExitCode}
		entry.DurationMS = result.Ended.Sub(job.Started).Milliseconds()
		entry.Log, _ = job.Log(session.Stdout).File()
		_ = d.audit.Write(entry)
	})
	return h.track(job), nil
}

func (r *request) variables() map[string]*string {
	if len(r.Env) == 0 {
		return nil
	}
	env := map[string]*string{}
	for _, v := range r.Env {
		if env[v.Name] = &v.Value; v.Unset {
			env[v.Name] = nil
		}
	}
	return env
}

// await waits until the job ends, wants input or prints a match, or until the deadline or a cancel.
func (r *request) await(t *tracked, deadline time.Time, until *regexp.Regexp) session.Waiting {
	const probeEvery = 60 * time.Millisecond
	timer := time.NewTimer(min(probeEvery, time.Until(deadline)))
	defer timer.Stop()
	var searched [3]int64
	probed := make(chan session.Waiting, 1)
	for pause, waiting := probeEvery, session.NotWaiting; ; {
		var changed <-chan struct{}
		if until != nil && t.host != nil {
			if changed = t.host.Changed(); t.matches(until, &searched) {
				return session.NotWaiting
			}
		}
		select {
		case <-t.Done():
			return session.NotWaiting
		case <-r.Done():
			return waiting
		case <-changed:
		case <-timer.C:
			go func() { probed <- t.Waiting() }() // on Windows it starts a program, which must not hold up the job's end
		case waiting = <-probed:
			if known := r.Patient && t.promptIsOld(); waiting != session.NotWaiting && !known || !time.Now().Before(deadline) {
				return waiting
			}
			pause = min(pause*3/2, 250*time.Millisecond)
			timer.Reset(min(pause, time.Until(deadline)))
		}
	}
}

func (t *tracked) size() (n int64) {
	for _, stream := range reply.Streams {
		n += t.Log(stream).Len()
	}
	return n
}

func (t *tracked) promptIsOld() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.toldPrompt == t.size()+1
}

// matches searches the output that the agent has not seen, from where the last search ended.
func (t *tracked) matches(pattern *regexp.Regexp, searched *[3]int64) bool {
	const overlap, chunk = 4 << 10, 256 << 10
	for _, stream := range reply.Streams {
		t.mu.Lock()
		seen := t.reader.Seen(stream)
		t.mu.Unlock()
		for log, end := t.Log(stream), t.Log(stream).Len(); max(seen, searched[stream]) < end; {
			from := max(seen, searched[stream]-overlap)
			data, at := log.Read(from, chunk)
			if at+int64(len(data)) <= searched[stream] { // a gap follows
				data, at = log.Read(searched[stream], chunk)
			}
			if searched[stream] = at + int64(len(data)); pattern.MatchString(plain(data)) {
				return true
			}
			if end-searched[stream] > 64*chunk { // it will never keep up, and the caller's deadline must hold
				searched[stream] = end - 16*chunk
			}
		}
	}
	return false
}

func plain(output []byte) string {
	if slices.Contains(output, ansi.ESC) {
		return ansi.Strip(string(output))
	}
	return string(output)
}

func describeJob(job *session.Job) wire.JobInfo {
	result := job.Result()
	info := wire.JobInfo{
		ID: job.ID, Command: job.Text, Dir: job.Dir, Status: string(result.Status), ExitCode: result.ExitCode, Background: job.Background,
		TTY: job.TTY, Person: job.Tag == byPerson{}, Left: job.From != nil, Started: job.Started, Duration: time.Since(job.Started),
	}
	if result.Status != session.Running {
		info.Duration = result.Ended.Sub(job.Started)
	}
	return info
}
