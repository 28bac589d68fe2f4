// Package attach is the person's side of a session: it shows what goes on there, lends the keyboard to it,
// and asks for approvals. A job's output is parsed and drawn anew, never passed on to a terminal.
package attach

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

// A line is rendered text, behind a mark that is gbsh's own.
type line struct {
	mark, text string
	output     bool // a job wrote it
}

// transcript turns a session's events into lines: commands, their output and their ends.
type transcript struct {
	palette    palette
	emit       func(line)
	cols, rows int    // of the session's terminals
	jobs       []*job // the running ones
}

// job is a running job, with the output that may still change.
type job struct {
	wire.JobInfo
	tag    string // marks a background job's lines
	pipe   *pipe
	screen *screen // nil until it writes to its terminal
	drawn  bool    // the terminal was written to last
	torn   bool    // the start of the next line was skipped
}

func newTranscript(palette palette, emit func(line)) *transcript {
	return &transcript{palette: palette, emit: emit, cols: session.Cols, rows: session.Rows}
}

func (t *transcript) find(matches func(*job) bool) *job {
	if i := slices.IndexFunc(t.jobs, matches); i >= 0 {
		return t.jobs[i]
	}
	return nil
}

func (t *transcript) apply(e wire.Event) {
	switch j := t.find(func(j *job) bool { return j.ID == e.Job }); {
	case e.Session != nil:
		t.update(*e.Session)
	case e.Started != nil:
		t.start(*e.Started)
	case j == nil:
	case e.Ended != nil:
		j.flush()
		t.jobs = slices.DeleteFunc(t.jobs, func(other *job) bool { return other == j })
		style := faint
		if e.Ended.ExitCode > 0 || e.Ended.Status != string(session.Exited) {
			style = failure
		}
		t.note(j, style, ending(*e.Ended))
	case e.Skipped > 0:
		j.flush()
		j.torn = e.Stream != session.Terminal
		t.note(j, faint, fmt.Sprintf("[%d bytes not shown; see 'gbsh logs %s']", e.Skipped, j.ID))
	case e.Stream == session.Terminal:
		if j.drawn = true; j.screen == nil {
			// What is typed is echoed behind a prompt that went to a pipe.
			j.screen = newScreen(t.cols, t.rows, t.palette, func(row string) { j.pipe.emit(j.pipe.take() + row) })
		}
		if j.screen.write(e.Data); j.Background {
			j.screen.flushAboveCursor()
		}
	default:
		if j.drawn {
			j.screen.flush()
		}
		if j.torn {
			e.Data = e.Data[bytes.IndexByte(e.Data, '\n')+1:]
		}
		j.drawn, j.torn = false, false
		j.pipe.write(e.Data)
	}
}

func (t *transcript) update(info wire.SessionInfo) {
	resized := info.Cols != t.cols || info.Rows != t.rows
	t.cols, t.rows = info.Cols, info.Rows
	for _, j := range t.jobs {
		if i := slices.IndexFunc(info.Jobs, func(now wire.JobInfo) bool { return now.ID == j.ID }); i >= 0 {
			j.Status = info.Jobs[i].Status
		}
		if resized && j.screen != nil {
			j.screen.resize(t.cols, t.rows)
		}
	}
}

func (t *transcript) start(info wire.JobInfo) {
	j := &job{JobInfo: info}
	if info.Background {
		j.tag = t.palette.paint(uv.Style{Fg: ansi.Cyan}, "["+info.ID+"]") + " "
	}
	j.pipe = newPipe(t.palette, func(text string) { t.emit(line{j.tag, text, true}) })
	if t.jobs = append(t.jobs, j); info.Left {
		t.note(j, faint, "[left running by an earlier command]")
		return
	}
	prompt := "$ "
	for text := range strings.SplitSeq(strings.TrimRight(info.Command, "\n"), "\n") {
		t.emit(line{mark: j.tag + t.palette.paint(bold, prompt), text: t.palette.paint(bold, policy.Show(strings.ReplaceAll(text, "\t", "    ")))})
		prompt = "> "
	}
}

func (t *transcript) note(j *job, style uv.Style, text string) {
	t.emit(line{mark: j.tag, text: t.palette.paint(style, text)})
}

func ending(info wire.JobInfo) string {
	how := strings.ReplaceAll(info.Status, "_", " ")
	switch exited := info.Status == string(session.Exited); {
	case info.Status == string(session.Lost):
		return "[cut off by the end of its daemon]"
	case exited && info.ExitCode == session.NoExitCode:
		how = "ended"
	case exited:
		how = fmt.Sprint("exit code ", info.ExitCode)
	}
	precision := 100 * time.Millisecond
	if info.Duration < time.Second {
		precision = time.Millisecond
	}
	if how += ", " + max(info.Duration.Round(precision), precision).String(); info.Person {
		how += ", run by a person"
	}
	return "[" + how + "]"
}

// flush emits the output that could still change.
func (j *job) flush() {
	if j.screen != nil {
		j.screen.flush()
	}
	if text := j.pipe.take(); text != "" {
		j.pipe.emit(text)
	}
}

// live returns the output that may still change, and the cursor's place in it.
func (j *job) live() (rows []string, cursor uv.Position) {
	if j.screen != nil {
		if rows, cursor = j.screen.live(); j.fullScreen() {
			return rows, cursor
		}
	}
	if len(rows) == 0 {
		rows, cursor = []string{""}, uv.Position{}
	}
	unfinished := render(j.pipe.cells)
	if rows[0] = unfinished + rows[0]; cursor.Y == 0 {
		cursor.X += ansi.StringWidth(unfinished)
	}
	return rows, cursor
}

func (j *job) fullScreen() bool { return j.screen != nil && j.screen.IsAltScreen() }
func (j *job) waits() bool      { return j.Status == wire.WaitingInput }
