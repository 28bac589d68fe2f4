package attach

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
)

// A Pending approval waits in a daemon.
type Pending struct {
	wire.Approval
	Daemon *wire.Client
}

// Approve puts the questions that next gives to the person, one by one, until there is none or the person leaves.
func Approve(ctx context.Context, next func() (Pending, bool)) error {
	t, err := openTerminal()
	if err != nil {
		return err
	}
	defer t.close()
	restore, ok := useCodes(os.Stdout)
	defer restore()
	palette := plain
	if ok {
		palette = terminalPalette()
	}
	for pending, more := next(); more; pending, more = next() {
		q := &question{Approval: pending.Approval}
		cols, height := terminalSize()
		rows := layOut(q.lines(palette), cols-1)
		if len(rows)+3 > height {
			rows = append(rows, fmt.Sprintf("The question takes %d rows: scroll up to read all of it.", len(rows)))
		}
		say("Session " + policy.Show(q.Session))
		say(rows...)
		switch c, keys := t.ask(q); keys {
		case "q":
			return nil
		case "l":
			say("Left for later.", "")
		default:
			outcome, err := q.answer(ctx, pending.Daemon, c, "gbsh approve")
			if err != nil {
				outcome = "Not answered: " + policy.Show(err.Error()) + "."
			}
			say(outcome, "")
		}
	}
	return nil
}

// ask waits for a choice, or for a key that leaves the question open.
func (t *terminal) ask(q *question) (_ choice, keys string) {
	q.disturbed = time.Now()
	for offer := time.After(calm); ; {
		select {
		case <-t.ended:
			return choice{}, "q"
		case <-offer:
			if offer = time.After(calm / 4); q.ready() {
				cols, _ := terminalSize()
				say(fill(append(q.menu(), "l later", "q quit"), cols-1)...)
				offer = nil
			}
		case keys, open := <-t.keys:
			if !open || keys == ctrlC || keys == ctrlD || q.ready() && keys == "q" {
				return choice{}, "q"
			} else if q.ready() && keys == "l" {
				return choice{}, keys
			} else if c, ok := q.press(keys); ok {
				return c, keys
			}
			offer = time.After(calm)
		}
	}
}

// say prints lines on a terminal in raw mode.
func say(lines ...string) { fmt.Print(strings.Join(lines, "\r\n"), "\r\n") }
