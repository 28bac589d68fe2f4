package attach

import (
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"gbsh/cmd/gbsh/internal/reply"
)

// screen is one job's terminal. Each job has its own, so its clears and cursor moves reach nothing else.
type screen struct {
	*reply.Emulator
	palette    palette
	emit       func(string)
	emitted    []string // the top rows as they were emitted; they count again if they change
	cursorKeys bool     // the program wants the arrows in application mode
}

func newScreen(cols, rows int, palette palette, emit func(string)) *screen {
	s := &screen{palette: palette, emit: emit}
	s.Emulator = reply.NewEmulator(cols, rows, s.setUp)
	return s
}

func (s *screen) setUp(e *vt.Emulator) {
	s.emitted = nil
	e.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { s.cursorKeys = s.cursorKeys || mode == ansi.ModeCursorKeys },
		DisableMode: func(mode ansi.Mode) { s.cursorKeys = s.cursorKeys && mode != ansi.ModeCursorKeys },
	})
	e.RegisterCsiHandler('J', func(params ansi.Params) bool {
		const eraseScrollback = 3
		n, _, _ := params.Param(0, 0)
		return n == eraseScrollback
	})
}

func (s *screen) write(output []byte) {
	s.Feed(output)
	s.emitScrolled()
}

func (s *screen) emitScrolled() {
	var rows []string
	for _, row := range s.Scrollback().Lines() {
		rows = append(rows, s.render(row))
	}
	s.ClearScrollback()
	fresh, intact := s.fresh(rows)
	if s.emitted = s.emitted[min(len(rows), len(s.emitted)):]; !intact {
		s.emitted = nil
	}
	for _, row := range fresh {
		s.emit(row)
	}
}

func (s *screen) render(row uv.Line) string {
	for len(row) > 0 && row[len(row)-1].Equal(&uv.EmptyCell) {
		row = row[:len(row)-1]
	}
	cells := make([]cell, 0, len(row))
	var style uv.Style
	var pen string
	for _, c := range row {
		if !c.IsZero() && !c.Style.Equal(&style) {
			style, pen = c.Style, s.palette.pen(c.Style)
		}
		for _, r := range c.Content {
			cells = append(cells, cell{r, pen})
		}
	}
	return render(cells)
}

// rows returns the rows down to the last that has text, and at least n.
func (s *screen) rows(n int) []string {
	rows, row := make([]string, s.Height()), make(uv.Line, s.Width())
	for y := range rows {
		for x := range row {
			row[x] = *s.CellAt(x, y)
		}
		if rows[y] = s.render(row); rows[y] != "" {
			n = max(n, y+1)
		}
	}
	return rows[:n]
}

// fresh leaves out of the top rows what was emitted, since a console redraws old text.
// intact says that none of that has changed.
func (s *screen) fresh(rows []string) (_ []string, intact bool) {
	same := 0
	for same < min(len(rows), len(s.emitted)) && rows[same] == s.emitted[same] {
		same++
	}
	if rows = slices.Clone(rows[same:]); len(rows) == 0 || same == len(s.emitted) {
		return rows, true
	} else if same == len(s.emitted)-1 {
		rows[0], intact = strings.CutPrefix(rows[0], s.emitted[same])
	}
	return rows, intact
}

// flush emits all that is on the ordinary screen.
func (s *screen) flush() {
	if !s.IsAltScreen() {
		s.emitRows(s.rows(s.CursorPosition().Y))
	}
}

// flushAboveCursor emits finished lines, unless the program redraws them.
func (s *screen) flushAboveCursor() {
	y := s.CursorPosition().Y
	rows := s.rows(y)[:y]
	if _, intact := s.fresh(rows); intact && y >= len(s.emitted) && !s.IsAltScreen() {
		s.emitRows(rows)
	}
}

func (s *screen) emitRows(rows []string) {
	fresh, _ := s.fresh(rows)
	s.emitted = rows
	for _, row := range fresh {
		s.emit(row)
	}
}

// live returns the rows that were not emitted, and the cursor's place among them.
func (s *screen) live() ([]string, uv.Position) {
	at := s.CursorPosition()
	if s.IsAltScreen() {
		return s.rows(s.Height()), at
	}
	rows := s.rows(at.Y + 1)
	fresh, _ := s.fresh(rows)
	at.Y -= len(rows) - len(fresh)
	return fresh, at
}

func (s *screen) resize(cols, rows int) {
	if s.IsAltScreen() || cols >= s.Width() && rows >= s.Height() {
		s.Resize(cols, rows)
		return
	}
	s.flush() // the emulator cuts off what no longer fits
	if over := s.CursorPosition().Y + 1 - rows; over > 0 {
		s.write([]byte(ansi.ScrollUp(over)))
	}
	s.Resize(cols, rows)
	s.emitted = s.rows(s.CursorPosition().Y)
}
