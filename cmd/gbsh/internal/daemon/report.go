package daemon

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/reply"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

// spare is kept free in each reply for a line that a front adds.
const spare = 200

// report tells the agent what is new about a job.
func (r *request) report(t *tracked, waiting session.Waiting, streams []session.Stream) wire.Response {
	t.mu.Lock()
	state := t.Result() // before the output, so that an ended job's is complete
	result, notes := t.facts(state), state.Notes[t.toldNotes:]
	t.toldNotes = len(state.Notes)
	switch {
	case state.Status == session.Running && waiting != session.NotWaiting:
		result.Status, t.toldPrompt = wire.WaitingInput, t.size()+1
		notes = append(notes, fmt.Sprintf("job %s %s for input: answer with bash_input, or end it with bash_kill; for a password, ask the user to run 'gbsh attach %s'",
			t.ID, map[session.Waiting]string{session.IsWaiting: "is waiting", session.MaybeWaiting: "may be waiting"}[waiting], t.Session))
	case state.Status == session.Running && t.Background:
		notes = append(notes, fmt.Sprintf("job %s is running in the background: bash_output gives its output, bash_kill ends it", t.ID))
	case state.Status == session.Running:
		notes = append(notes, fmt.Sprintf("still running as job %s after %s: wait with bash_output, or end it with bash_kill", t.ID, result.Duration.Round(time.Second)))
	case state.Status != session.Exited || state.ExitCode != 0 || r.Op != wire.Bash || t.Background:
		notes = append(notes, outcome(state))
	}
	if state.Left != nil && !t.toldEnd {
		notes = append(notes, fmt.Sprintf("what it left running is job %s: bash_output gives its output, bash_kill ends it", state.Left.ID))
	}
	t.toldEnd = state.Status != session.Running
	t.mu.Unlock()

	cols, rows := session.Cols, session.Rows
	if h := t.host; h != nil {
		cols, rows = h.Size()
		notes = append(notes, h.news(t, state)...)
	}
	limit := int(r.Caller.Config.ReplyBytes) - spare
	ending := brackets(notes, limit/2)
	t.mu.Lock()
	defer t.mu.Unlock()
	result.Text = reply.Join(t.reader.New(streams, limit-len(ending), cols, rows), ending)
	return wire.Response{Result: result}
}

func (r *request) page(t *tracked, stream session.Stream) (wire.Response, error) {
	state := t.Result()
	text, notes, err := reply.Page(t.Job, stream, r.Offset, r.Encoding, int(r.Caller.Config.ReplyBytes)-2*spare)
	result := t.facts(state)
	result.Text = reply.Join(text, brackets(notes, 2*spare))
	return wire.Response{Result: result}, err
}

// refuse completes the result of a command that did not run.
func (r *request) refuse(h *hosted, result wire.Result) wire.Response {
	result.Session, result.Cwd = h.name, h.dir()
	result.Text = reply.Join(result.Text, brackets(h.news(nil, session.Result{}), int(r.Caller.Config.ReplyBytes)/4))
	return wire.Response{Result: result}
}

func (r *request) busy(holder *session.Job) wire.Result {
	elsewhere := "run_in_background"
	if r.Caller.Sandbox == nil {
		elsewhere += " or another session"
	}
	return wire.Result{Status: wire.Busy, Job: holder.ID, ExitCode: session.NoExitCode, Text: fmt.Sprintf(
		"[busy: job %s (%s) holds this shell, so the command did not run. Wait with bash_output, answer with bash_input, "+
			"end it with bash_kill, or use %s]", holder.ID, summary(holder.Text), elsewhere)}
}

func (t *tracked) facts(state session.Result) wire.Result {
	end := state.Ended
	if state.Status == session.Running {
		end = time.Now()
	}
	result := wire.Result{
		Status: string(state.Status), Job: t.ID, Session: t.Session, Cwd: state.Dir, ExitCode: state.ExitCode, Duration: end.Sub(t.Started),
		StdoutBytes: t.Log(session.Stdout).Len(), StderrBytes: t.Log(session.Stderr).Len(),
	}
	if t.TTY {
		result.StdoutBytes = t.Log(session.Terminal).Len()
	}
	if state.Status == session.Lost {
		result.Status = string(session.Killed)
	}
	return result
}

func outcome(state session.Result) string {
	switch {
	case state.Status == session.Lost:
		return "cut off by the end of its daemon"
	case state.Status == session.TimedOut:
		return "timed out; nothing more of it runs"
	case state.Status != session.Exited:
		return string(state.Status)
	case state.ExitCode == session.NoExitCode:
		return "ended"
	}
	return fmt.Sprintf("exit code: %d", state.ExitCode)
}

// news returns, once, what the agent does not know of its session, besides the job that it is being told about.
func (h *hosted) news(current *tracked, state session.Result) (notes []string) {
	h.mu.Lock()
	unseen := h.unseen
	h.unseen = nil
	if current != nil && !current.Background && state.Status != session.Running {
		if dir := h.dir(); dir != cmp.Or(h.toldDir, h.FirstDir()) {
			h.toldDir, notes = dir, append(notes, "cwd: "+slashed(dir))
		}
	}
	h.mu.Unlock()
	if current != nil && state.Status == session.Running && !slices.Contains(unseen, current) {
		unseen = append(unseen, current)
	}
	if state.Left != nil && !slices.Contains(unseen, h.track(state.Left)) {
		unseen = append(unseen, h.track(state.Left))
	}
	var running []*tracked
	for i := 0; i < len(unseen); i++ {
		t := unseen[i]
		t.mu.Lock()
		if ended := t.Result(); ended.Status == session.Running || t == current && !t.toldEnd {
			running = append(running, t)
		} else if !t.toldEnd {
			t.toldEnd, notes = true, append(notes, fmt.Sprintf("job %s (%s) is over: %s", t.ID, summary(t.Text), outcome(ended)))
			if ended.Left != nil {
				unseen, notes[len(notes)-1] = append(unseen, h.track(ended.Left)), notes[len(notes)-1]+"; what it left running is job "+ended.Left.ID
			}
		}
		t.mu.Unlock()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unseen = append(h.unseen, running...)
	return append(notes, h.News()...)
}

// inheritance says what a client finds in a session that it resumes.
func (h *hosted) inheritance() string {
	text := fmt.Sprintf("resumed session %s in %s", h.name, slashed(h.dir()))
	if names := h.Changes(); len(names) > 20 {
		text += fmt.Sprintf("; changed variables: %s and %d more", strings.Join(names[:20], ", "), len(names)-20)
	} else if len(names) > 0 {
		text += "; changed variables: " + strings.Join(names, ", ")
	}
	for _, job := range h.describe().Jobs {
		text += fmt.Sprintf("; job %s is running (%s)", job.ID, summary(job.Command))
	}
	return text
}

func (h *hosted) dir() string {
	if state := h.State(); state != nil {
		return state.Dir
	}
	return ""
}

// slashed writes a path so that both bash and native programs take it.
func slashed(path string) string { return strings.ReplaceAll(filepath.ToSlash(path), "\n", `\n`) }

// summary is the start of a command, on one line.
func summary(command string) string {
	short := fmt.Sprintf("%.80s", command)
	if len(short) < len(command) {
		short += "..."
	}
	return policy.Show(short)
}

// brackets puts each note on a line, as far as they fit.
func brackets(notes []string, limit int) (text string) {
	for i, note := range notes {
		if len(text)+len(note)+30 > limit {
			return wire.AddNote(text, fmt.Sprintf("%d more notes", len(notes)-i))
		}
		text = wire.AddNote(text, strings.ToValidUTF8(note, "?"))
	}
	return text
}
