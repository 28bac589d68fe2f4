package attach

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
)

// A mode says where the person's keys go.
type mode int

const (
	watching  mode = iota // to the viewer
	typing                // to the chosen job, and never to one that takes its place
	prompting             // to the person's own command line
	starting              // to that command, once it has started
	dropping              // nowhere until Enter: the rest of a line, perhaps a password, whose job has ended
)

// focus is the job that has the cursor: the chosen one, or else the one that holds the shell.
func (v *viewer) focus() *job {
	if v.chosen != nil {
		return v.chosen
	}
	return v.foreground()
}

func (v *viewer) foreground() *job { return v.find(func(j *job) bool { return !j.Background }) }

// taker is the job that would get the keyboard, or nil for the command line.
func (v *viewer) taker() *job {
	if j := v.focus(); j != nil || v.choseShell {
		return j
	}
	return v.find((*job).waits)
}

// press handles what was read from the keyboard, and reports whether the person leaves.
func (v *viewer) press(input string) (leave bool) {
	v.notice = ""
	if key, _ := nextKey(input); v.mode == watching && v.question != nil && !navigates(key) {
		v.answer(input)
		return false
	}
	for input != "" {
		key, rest := nextKey(input)
		switch {
		case v.mode == watching && v.isStray(key):
			v.strayed, v.notice = time.Now(), "you are watching: press i, on its own, to type"
		case v.mode == watching && (key == "q" || key == ctrlC || key == ctrlD):
			return true
		case v.mode == watching:
			v.watch(key)
		case key == handOver, key == ctrlD && v.mode == prompting && len(v.editor.text) == 0:
			v.mode, v.chosen, v.choseShell = watching, nil, false
		case v.mode == prompting:
			v.edit(key)
		case v.mode == dropping:
			if key == enter || key == ctrlC {
				v.mode = prompting
			}
		default:
			keys, _, _ := strings.Cut(input, handOver)
			v.send(keys)
			rest = input[len(keys):]
		}
		input = rest
	}
	return false
}

func navigates(key string) bool {
	return scrollKeys[key] != "" || slices.Contains([]string{"q", "i", ctrlC, ctrlD, handOver, tab, up, down, pageUp, pageDown, home, end}, key)
}

// isStray reports whether a key is part of text that was typed or pasted while watching.
// An i in it must not send the rest to the shell.
func (v *viewer) isStray(key string) bool {
	return key >= " " && scrollKeys[key] == "" && (!navigates(key) || time.Since(v.strayed) < calm)
}

func (v *viewer) watch(key string) {
	switch key {
	case "i", handOver:
		v.typeTo(v.taker())
	case tab:
		v.chooseNext()
	default:
		v.scroll(cmp.Or(scrollKeys[key], key))
	}
}

// chooseNext goes round the shell and the background jobs.
func (v *viewer) chooseNext() {
	from := 0
	if j := v.taker(); j != nil && j.Background {
		from = slices.Index(v.jobs, j) + 1
	}
	v.chosen, v.choseShell = nil, true
	if i := slices.IndexFunc(v.jobs[from:], func(j *job) bool { return j.Background }); i >= 0 {
		v.chosen, v.choseShell = v.jobs[from+i], false
	}
}

func (v *viewer) scroll(key string) {
	const far = 1 << 30
	page := max(1, v.height-2)
	if v.panel.overflows() {
		page = max(1, v.panel.height-1)
	}
	by := map[string]int{up: -1, down: 1, pageUp: -page, pageDown: page, home: -far, end: far}[key]
	if v.panel.overflows() {
		v.panel.top += by
	} else {
		v.history.back -= by
	}
	v.frame() // brings both back within bounds
}

// typeTo gives the keyboard to a job, or to the command line if that is nil.
func (v *viewer) typeTo(j *job) {
	if v.mode, v.chosen, v.midLine, v.history.back = typing, j, false, 0; j == nil {
		v.mode = prompting
	}
}

func (v *viewer) send(keys string) {
	if v.mode == starting {
		v.typedAhead += keys
		return
	}
	j := v.chosen
	if v.midLine = !strings.ContainsAny(keys[len(keys)-1:], "\r\n"+ctrlC+ctrlD); j.screen != nil && j.screen.cursorKeys {
		keys = applicationKeys(keys)
	}
	v.order(wire.Request{Op: wire.Type, Job: j.ID, Keys: []byte(keys)})
}

func (v *viewer) edit(key string) {
	switch holder := v.foreground(); {
	case key == pageUp || key == pageDown:
		v.scroll(key)
		return
	case key == ctrlC && len(v.editor.text) == 0 && holder != nil:
		v.typeTo(holder)
		v.send(key)
	case key != enter:
		v.editor.press(key)
	case holder != nil:
		v.notice = "the shell is busy with job " + holder.ID + ": press Enter again when it has ended"
	case strings.TrimSpace(string(v.editor.text)) != "":
		v.mode, v.typedAhead = starting, ""
		v.run(v.editor.submit())
	}
	v.history.back = 0
}

// follow moves the keyboard as jobs start, wait and end.
func (v *viewer) follow(e wire.Event) {
	switch holder := v.foreground(); {
	case e.Ended != nil && v.chosen != nil && v.chosen.ID == e.Job:
		unfinished := v.midLine && !v.chosen.TTY
		if v.chosen = nil; v.mode == typing && unfinished {
			v.mode = dropping
		} else if v.mode == typing {
			v.typeTo(nil)
		}
	case v.mode == starting && e.Started != nil && e.Started.Person && holder != nil:
		if v.typeTo(holder); v.typedAhead != "" {
			v.send(v.typedAhead)
		}
	case v.mode == prompting && len(v.editor.text) == 0 && holder != nil && holder.waits():
		v.typeTo(holder)
	}
}

// run runs the person's command on the terminal, as their own shell would.
func (v *viewer) run(command string) {
	request := wire.Request{Op: wire.Run, Session: v.session.Name, Command: command, TTY: true, Caller: v.caller}
	go func() {
		response, err := v.control.Call(v.ctx, request, nil)
		v.later <- func() {
			if v.notice = policy.Show(strings.Join(response.Result.Notes, "; ")); err != nil {
				if v.notice = policy.Show(err.Error()); v.mode == starting {
					v.typeTo(nil)
					v.editor.set(command)
				}
			}
		}
	}()
}

func (v *viewer) answer(input string) {
	q := v.question
	c, ok := q.press(input)
	if !ok || c.scope != "" && !v.panel.read {
		v.strayed = time.Now()
		return
	}
	go func() {
		outcome, err := q.answer(v.ctx, v.control, c, "gbsh attach")
		if err != nil {
			outcome = "Not answered: " + err.Error() + "."
		}
		v.later <- func() {
			v.history.add(line{mark: v.palette.paint(warning, "?") + " ", text: brief(q.Command, 200)})
			v.history.add(line{mark: v.palette.paint(warning, "?") + " ", text: policy.Show(outcome)})
		}
	}()
}
