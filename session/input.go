package session

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"gbsh/conpty"
	"gbsh/marker"
)

// Type sends keys to the job's terminal. They are not recorded; only what the terminal echoes is.
func (j *Job) Type(keys []byte) error {
	sh := j.running()
	for first := true; len(keys) > 0; first = false {
		text, rest, ctrlC := bytes.Cut(keys, []byte{3})
		if err := j.press(sh, text); err != nil && (first || !isClosed(j.over)) {
			return err
		}
		if keys = rest; ctrlC {
			if err := j.pressCtrlC(sh); err != nil {
				return err
			}
		}
	}
	return nil
}

var errNoTerminal = errors.New("the job has ended, or runs in the background with no input")

func (j *Job) press(sh *shell, keys []byte) error {
	if len(keys) == 0 {
		return nil
	}
	j.typing.Lock()
	defer j.typing.Unlock()
	if isClosed(j.over) {
		return errNoTerminal
	}
	j.mu.Lock()
	survived := j.interrupted
	j.typed, j.interrupted = time.Now(), false
	j.mu.Unlock()
	if survived && !j.effects.execs { // a REPL, which only dropped its line
		sh.signal([]signal{{marker.ResumeSignal, sh.hostPID}})
	}
	_, err := sh.tree.Write(keys)
	return err
}

func (j *Job) answerQuery(answer string) {
	if sh := j.running(); sh != nil {
		if raw, _, _ := sh.tree.Modes(); raw { // else it is only text that holds a query
			j.typing.Lock()
			defer j.typing.Unlock()
			if !isClosed(j.over) {
				_, _ = sh.tree.Write([]byte(answer))
			}
		}
	}
}

// lastTyped waits for typing that is under way, and returns when the job was last typed to.
func (j *Job) lastTyped() time.Time {
	j.typing.Lock()
	defer j.typing.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.typed
}

// Programs names the job's running programs.
func (j *Job) Programs() (names []string) {
	if sh := j.running(); sh != nil {
		for _, p := range sh.processes.of(sh, j) {
			names = append(names, p.Name)
		}
	}
	return names
}

// Waiting says whether a job waits for input.
type Waiting int

const (
	NotWaiting   Waiting = iota
	MaybeWaiting         // it shows a prompt and is idle, and the system says no more
	IsWaiting
)

// probe is the last look at a job's processes.
type probe struct {
	at      time.Time
	cpu     time.Duration
	waiting Waiting
}

// Waiting looks at whether the job waits for input. It takes two looks, a moment apart, to be sure of most programs.
func (j *Job) Waiting() Waiting {
	const cautious = 500 * time.Millisecond
	j.mu.Lock()
	sh, last, output := j.shell, j.probe, string(j.lastLine)
	quiet := min(time.Since(j.Started), time.Since(j.wrote), time.Since(j.typed))
	silent := j.wrote.IsZero() && j.typed.IsZero() && quiet < probeInterval // most such jobs are about to end
	j.mu.Unlock()
	if sh == nil || quiet < settled || silent || isClosed(j.over) || !isClosed(j.begun) {
		return NotWaiting
	}
	if since := time.Since(last.at); since < min(quiet, probeInterval) {
		return last.waiting
	}
	own, now := sh.processes.of(sh, j), probe{at: time.Now()}
	for _, p := range own {
		now.cpu += p.CPU
	}
	idle := now.at.Sub(last.at) < time.Minute && now.cpu >= last.cpu && now.cpu-last.cpu <= now.at.Sub(last.at)/10
	raw, _, echoes := sh.tree.Modes()
	line := plainText([]byte(output))
	line = line[strings.LastIndexByte(line, '\n')+1:]
	open := line != "" && !strings.HasSuffix(strings.TrimRight(ansi.Strip(output), " \r"), "\n")
	switch input := sh.input(own, j.effects.reads, min(quiet-settled, probeInterval)); {
	case input == conpty.Reading,
		input == conpty.Listening && idle && (raw && j.TTY || prompt().MatchString(line)):
		now.waiting = IsWaiting
	case input == conpty.Unknown && idle && quiet >= cautious &&
		(!echoes || j.TTY && strings.Contains(output, "\x1b[") && open || open && prompt().MatchString(line) && !progress().MatchString(line)):
		now.waiting = MaybeWaiting
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.probe = now; j.typed.After(now.at) || j.wrote.After(now.at) {
		return NotWaiting
	}
	return now.waiting
}

var (
	prompt = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[?:>$#：？›]$|\?.*[\])]$|[\[(]y(es)?/no?[\])]|^\(\w+\)$|press .*(key|enter)`)
	})
	progress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\W*\w+ing\b[^?]*:$|[=#]{2}>?$`) })
)

// input returns the most telling state among a job's processes and its shell, as of at most age ago.
// Without mayRead, a shell that has children can only be waiting for them.
func (sh *shell) input(own []conpty.Process, mayRead bool, age time.Duration) conpty.Input {
	best, unknown, inputOf := conpty.Elsewhere, false, sh.inputs(age)
	for _, p := range append(own, conpty.Process{PID: sh.hostPID, Name: "bash"}) {
		waitsForChild := isBash(p) && (p.PID == sh.hostPID && len(own) > 0 || slices.ContainsFunc(own, func(c conpty.Process) bool { return c.Parent == p.PID }))
		if p.Name == "sleep" || waitsForChild && p.PID == sh.hostPID && !mayRead {
			continue
		}
		input := inputOf(p)
		best, unknown = max(best, input), unknown || input == conpty.Unknown && !waitsForChild
	}
	if best == conpty.Elsewhere && unknown {
		return conpty.Unknown
	}
	return best
}

// plainText returns terminal output without escape codes and outer space.
func plainText(output []byte) string {
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(ansi.Strip(string(output))))
}
