package attach

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
)

// viewer is the screen of `gbsh attach`. Only its loop touches it.
type viewer struct {
	*transcript
	ctx     context.Context
	control *wire.Client // not the connection that has the output, so keys never queue behind a flood
	caller  wire.Caller
	orders  chan wire.Request
	later   chan func() // work for the loop, from calls that have returned

	session  wire.SessionInfo
	history  history
	question *question
	panel    panel
	notice   string

	readOnly   bool
	mode       mode
	chosen     *job
	choseShell bool // rather than a background job that waits
	midLine    bool // the last key that the chosen job got did not end a line
	strayed    time.Time
	typedAhead string
	editor     editor

	width, height int
	shown         []string // the rows on the terminal
	cursor        string   // the codes that placed its cursor
}

// Attach shows a session until the person leaves or it ends. Commands that the person runs are caller's.
func Attach(ctx context.Context, daemon *wire.Client, session wire.SessionInfo, caller wire.Caller) error {
	restore, ok := useCodes(os.Stdout)
	defer restore()
	request := wire.Request{Session: session.Name, Live: true, Glance: true}
	if !ok {
		return Stream(Follow(ctx, daemon, request))
	}
	control, err := daemon.Endpoint.Dial(wire.Hello{})
	if err != nil {
		return err
	}
	defer control.Close()
	v := &viewer{ctx: ctx, control: control, caller: caller, session: session, orders: make(chan wire.Request, 1024), later: make(chan func())}
	v.transcript = newTranscript(terminalPalette(), v.history.add)
	farewell, err := v.show(Follow(ctx, daemon, request))
	if err == nil {
		fmt.Printf(farewell+"\n", policy.Show(session.Name))
	}
	return err
}

const (
	detached = "Detached from %s, which runs on."
	over     = "Session %s has ended; 'gbsh logs %[1]s' has its output."

	// No wrapping: a terminal that takes a character for wider than gbsh does must not spill it into the next row.
	enterScreen = ansi.SetModeAltScreenSaveCursor + ansi.ResetModeAutoWrap
	leaveScreen = ansi.ResetStyle + ansi.SetModeAutoWrap + ansi.ShowCursor + ansi.ResetModeAltScreenSaveCursor
)

func (v *viewer) show(source Source) (farewell string, err error) {
	t, err := openTerminal()
	if err != nil {
		return "", err
	}
	defer t.close()
	fmt.Print(enterScreen)
	defer fmt.Print(leaveScreen)
	v.readOnly = t.keys == nil
	go v.deliver()
	v.fit()

	disturbed := make(chan os.Signal, 1)
	notifyDisturbed(disturbed)
	events, ended := source.start()
	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	for due := (<-chan time.Time)(nil); ; {
		select {
		case e := <-events:
			if v.apply(e); e.Session != nil {
				v.session = *e.Session
			}
			v.follow(e)
		case keys, open := <-t.keys:
			if !open || v.press(keys) {
				return detached, nil
			}
		case work := <-v.later:
			work()
		case <-tick.C:
			v.fit()
		case <-disturbed:
			t.reclaim()
			fmt.Print(ansi.SetModeAltScreen + ansi.ResetModeAutoWrap)
			v.shown = nil
			v.fit()
		case <-t.ended:
			return detached, nil
		case err := <-ended:
			return over, err
		case <-due:
			v.draw()
			due = nil
			continue
		}
		if v.pose(); due == nil {
			due = time.After(15 * time.Millisecond) // one frame for a burst of events
		}
	}
}

// fit follows the window's size, and has the session's terminal do so.
func (v *viewer) fit() {
	if width, height := terminalSize(); width != v.width || height != v.height {
		v.width, v.height, v.shown = width, height, nil
		v.history.resize(width)
		v.panel.rows = nil
		v.order(wire.Request{Op: wire.Resize, Session: v.session.Name, Cols: width - len(gutter), Rows: height - 1})
	}
}

// pose chooses the question to show. It stays with one for as long as that waits.
func (v *viewer) pose() {
	waiting := v.session.Approvals
	if v.mode != watching || len(waiting) == 0 {
		v.question, v.panel = nil, panel{}
	} else if v.question == nil || !slices.Contains(waiting, v.question.Approval) {
		v.question, v.panel = &question{Approval: waiting[0]}, panel{}
	}
}

// order queues a request. They reach the daemon in order, and the screen does not wait for them.
func (v *viewer) order(request wire.Request) {
	select {
	case v.orders <- request:
	default:
		v.notice = "the job takes no more input, so some keys were dropped"
	}
}

func (v *viewer) deliver() {
	for request := range v.orders {
		if _, err := v.control.Call(v.ctx, request, nil); err != nil {
			v.later <- func() { v.notice = policy.Show(err.Error()) }
		}
	}
}
