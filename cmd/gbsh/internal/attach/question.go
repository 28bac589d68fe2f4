package attach

import (
	"context"
	"strings"
	"time"

	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
)

// calm is how long a question must have been in view, with no key pressed, before a key answers it.
const calm = 600 * time.Millisecond

// question is an approval that the person is looking at.
type question struct {
	wire.Approval
	disturbed time.Time // when it appeared, or a key was last ignored; zero before it is drawn
}

type choice struct {
	key, label string
	scope      policy.Scope // empty for no
}

func (q *question) choices() []choice {
	once, no := choice{"y", "once", policy.Once}, choice{"n", "no", ""}
	if q.Covers == "" {
		return []choice{once, no}
	}
	return []choice{once, {"s", "this kind for the session", policy.Session}, {"a", "always in this project", policy.Always}, no}
}

func (q *question) menu() (entries []string) {
	for _, c := range q.choices() {
		entries = append(entries, c.key+" "+c.label)
	}
	return entries
}

func (q *question) lines(p palette) []line {
	mark := p.paint(warning, "?") + " "
	lines := []line{{mark: mark, text: p.paint(warning, policy.Show(q.Client)+" asks to run, in "+policy.Show(q.Dir)+":")}}
	for text := range strings.SplitSeq(q.Command, "\n") {
		lines = append(lines, line{mark: mark + "    ", text: p.paint(bold, policy.Show(text))})
	}
	lines = append(lines, line{mark: mark, text: "Why it asks: " + policy.Show(q.Reason)})
	if q.Covers != "" {
		lines = append(lines, line{mark: mark, text: "This kind means: " + policy.Show(q.Covers)})
	}
	return lines
}

func (q *question) ready() bool { return !q.disturbed.IsZero() && time.Since(q.disturbed) >= calm }

// press returns the choice that keys make. Those that come too soon, or amid other text, were meant for something else.
func (q *question) press(keys string) (choice, bool) {
	for _, c := range q.choices() {
		if q.ready() && strings.EqualFold(strings.TrimSuffix(keys, "\r"), c.key) {
			q.disturbed = time.Now() // a key that is held down answers once
			return c, true
		}
	}
	q.disturbed = time.Now()
	return choice{}, false
}

// answer tells the daemon, and returns what to tell the person.
func (q *question) answer(ctx context.Context, daemon *wire.Client, c choice, by string) (string, error) {
	_, err := daemon.Call(ctx, wire.Request{Op: wire.Approve, Approval: q.ID, Scope: string(c.scope), By: by}, nil)
	if c.scope == "" {
		return "Refused.", err
	}
	return "Allowed " + c.label + ". Tell the agent to try again.", err
}
