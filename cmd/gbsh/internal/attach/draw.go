package attach

import (
	"fmt"
	"slices"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"gbsh/cmd/gbsh/internal/policy"
)

// draw writes the rows that have changed.
func (v *viewer) draw() {
	rows, at := v.frame()
	var b strings.Builder
	for y, row := range rows {
		if v.shown == nil || v.shown[y] != row {
			b.WriteString(ansi.CursorPosition(1, y+1) + ansi.EraseEntireLine + row)
		}
	}
	cursor := ""
	if at != nil {
		cursor = ansi.CursorPosition(at.X+1, at.Y+1) + ansi.ShowCursor
	}
	if b.Len() > 0 || cursor != v.cursor {
		fmt.Print(ansi.HideCursor + b.String() + cursor)
	}
	if v.question != nil && (v.question.disturbed.IsZero() || v.shown == nil) {
		v.question.disturbed = time.Now() // only now can it be seen
	}
	v.shown, v.cursor = rows, cursor
}

// frame returns all rows of the screen: the transcript, a question if there is one, and the status line.
func (v *viewer) frame() (rows []string, cursor *uv.Position) {
	asked := v.questionRows()
	height := v.height - 1 - len(asked)
	live, at := v.liveRows(height)
	rows = v.history.window(live, height)
	if at != nil && v.history.back == 0 {
		if at.Y += len(rows) - len(live); at.Y >= 0 {
			cursor = at
		}
	}
	if v.question != nil { // nothing else competes with it
		for i, row := range rows {
			rows[i] = v.palette.paint(faint, ansi.Strip(row))
		}
	}
	return slices.Concat(rows, make([]string, height-len(rows)), asked, []string{v.status()}), cursor
}

// liveRows returns what follows the history, and the cursor's place in it if the person has the keyboard.
func (v *viewer) liveRows(height int) (rows []string, cursor *uv.Position) {
	focus := v.focus()
	for _, j := range v.jobs {
		if j == focus {
			continue
		}
		const glimpse = 3
		texts, _ := j.live()
		if texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" }); j.fullScreen() {
			rows = append(rows, line{mark: j.tag, text: v.palette.paint(faint, "[a full-screen program: Tab shows it]")}.rows(v.width)...)
			continue
		}
		for _, text := range texts[max(0, len(texts)-glimpse):] {
			rows = append(rows, line{j.tag, text, true}.rows(v.width)...)
		}
	}
	// add appends a line in which the cursor stands at a column, unless that is negative.
	add := func(l line, column int) {
		wrapped := l.rows(v.width)
		if indent := ansi.StringWidth(line{l.mark, "", l.output}.rows(v.width)[0]); column >= 0 {
			room := max(v.width-indent, 2)
			if column/room == len(wrapped) {
				wrapped = append(wrapped, "")
			}
			cursor = &uv.Position{X: indent + column%room, Y: len(rows) + min(column/room, len(wrapped)-1)}
		}
		rows = append(rows, wrapped...)
	}
	if focus != nil {
		texts, at := focus.live()
		tag, hidden := focus.tag, v.mode != typing || focus.screen != nil && focus.screen.CursorHidden()
		if focus.TTY {
			tag = "" // it needs the whole width
		}
		if focus.fullScreen() {
			texts = append(texts, make([]string, max(0, height-len(texts)))...)
		} else if last := len(texts) - 1; texts[last] == "" && hidden {
			texts = texts[:last]
		}
		for y, text := range texts {
			if y == at.Y && !hidden {
				add(line{tag, text, true}, at.X)
			} else {
				add(line{tag, text, true}, -1)
			}
		}
	}
	if e := v.editor; v.mode == prompting {
		add(line{mark: v.palette.paint(bold, "$ "), text: policy.Show(string(e.text))}, ansi.StringWidth(policy.Show(string(e.text[:e.at]))))
	}
	return rows, cursor
}

// panel is the part of the screen that a question takes.
type panel struct {
	rows        []string
	top, height int
	read        bool // its last row has been in view
}

func (p *panel) overflows() bool { return len(p.rows) > p.height }

func (v *viewer) questionRows() []string {
	q, p := v.question, &v.panel
	if q == nil {
		return nil
	}
	if p.rows == nil {
		p.rows = layOut(q.lines(v.palette), v.width)
	}
	mark := v.palette.paint(warning, "?") + " "
	var menu []string
	for _, row := range fill(q.menu(), v.width-2) {
		if !q.ready() {
			row = ""
		}
		menu = append(menu, mark+v.palette.paint(warning, row))
	}
	p.height = min(len(p.rows), max(1, v.height-1-len(menu)))
	p.top = max(0, min(p.top, len(p.rows)-p.height))
	below := len(p.rows) - p.top - p.height
	if p.read = p.read || below == 0; !p.read {
		clear(menu)
		menu[0] = ansi.Truncate(mark+v.palette.paint(warning, fmt.Sprintf("%d more rows: PgDn reads on | n no", below)), v.width, "")
	}
	rows := slices.Concat(p.rows[p.top:][:p.height], menu)
	return rows[:min(len(rows), v.height-1)]
}

// fill puts as many entries on each row as fit.
func fill(entries []string, width int) (rows []string) {
	for _, entry := range entries {
		if last := len(rows) - 1; last >= 0 && len(rows[last]+" | "+entry) <= width {
			rows[last] += " | " + entry
		} else {
			rows = append(rows, ansi.Truncate(entry, width, ""))
		}
	}
	return rows
}

func brief(text string, width int) string {
	return ansi.Truncate(policy.Show(fmt.Sprintf("%.*s", width+1, text)), width, "...")
}
