package attach

import (
	"fmt"
	"slices"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// status is the last row: the session and its state on the left, the keys on the right.
func (v *viewer) status() string {
	style := uv.Style{Attrs: uv.AttrReverse}
	if v.mode != watching {
		style.Fg = ansi.Green
	} else if v.question != nil || v.find((*job).waits) != nil {
		style.Fg = ansi.Yellow
	}
	state, keys := "gbsh "+brief(v.session.Name, 24)+" | "+v.state(), v.keyHelp()
	if v.notice != "" {
		state, keys = "gbsh: "+v.notice, nil
	}
	// In a narrow window the least needed keys give way, and then the state.
	for len(keys) > 2 && ansi.StringWidth(state+"  "+strings.Join(keys, " | ")) > v.width-1 {
		keys = keys[1:]
	}
	help := strings.Join(keys, " | ") + " "
	if ansi.StringWidth(state)+len(help) >= v.width && v.notice == "" {
		state = v.state()
	}
	state = ansi.Truncate(state, max(0, v.width-len(help)-1), "")
	gap := strings.Repeat(" ", max(0, v.width-ansi.StringWidth(state)-len(help)))
	return v.palette.paint(style, ansi.Truncate(state+gap+help, v.width, ""))
}

func (v *viewer) state() string {
	asked, j := len(v.session.Approvals), v.taker()
	var state string
	switch {
	case v.mode == dropping:
		state = "the job has ended: press Enter"
	case v.mode == typing:
		state = "typing to job " + j.ID
	case v.mode != watching:
		state = "type a command"
	case asked == 1:
		return "approval required"
	case asked > 1:
		return fmt.Sprintf("%d approvals required", asked)
	case j == nil:
		state = "idle"
	case j.waits():
		state = "waiting for input"
	default:
		state = "running " + time.Since(j.Started).Truncate(time.Second).String()
	}
	if v.mode == watching && j != nil && j.Background {
		state = "job " + j.ID + " " + state
	}
	if asked > 0 {
		state += " | approval required"
	}
	if v.history.back > 0 {
		state += fmt.Sprintf(" | %d rows back", v.history.back)
	}
	return state
}

// keyHelp lists the keys, the most needed last.
func (v *viewer) keyHelp() []string {
	switch {
	case v.readOnly:
		return []string{"read-only", "Ctrl-C detach"}
	case v.mode != watching:
		return []string{"Ctrl-] stop typing"}
	}
	keys := []string{"PgUp scroll", "i type", "q detach"}
	if v.history.back > 0 {
		keys[0] = "End follow"
	}
	if v.find(func(j *job) bool { return j.Background }) != nil {
		keys = slices.Insert(keys, 1, "Tab jobs")
	}
	return keys
}
