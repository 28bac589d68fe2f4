package reply

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/vt"
)

// screen is a terminal that a job's output is drawn on.
type screen struct {
	*Emulator
	shown     []string // the lines of the ordinary screen when it was last read
	fullShown []string // those of a full-screen program
}

func newScreen(cols, rows int) *screen {
	return &screen{Emulator: NewEmulator(cols, rows, func(*vt.Emulator) {})}
}

// draw returns the text that output changes: all of a full-screen program's, and else from the first changed line on.
func (s *screen) draw(output []byte, cols, rows int) []byte {
	if s.Width() != cols || s.Height() != rows {
		s.Resize(cols, rows)
	}
	var lines []string
	for chunk := range slices.Chunk(output, 1024) { // so that few lines are ever held as cells
		s.Feed(chunk)
		for _, line := range s.Scrollback().Lines() {
			lines = append(lines, strings.TrimRight(line.String(), " "))
		}
		s.ClearScrollback()
	}
	var visible []string
	for line := range strings.Lines(strings.TrimRight(s.String(), " \r\n")) {
		visible = append(visible, strings.TrimRight(line, " \r\n"))
	}
	if s.IsAltScreen() {
		if lines = nil; !slices.Equal(visible, s.fullShown) {
			lines = visible
		}
		s.fullShown = visible
	} else {
		lines = append(lines, visible...)
		for i := 0; i < len(s.shown) && len(lines) > 0 && lines[0] == s.shown[i]; i++ {
			lines = lines[1:]
		}
		s.shown, s.fullShown = visible, nil
	}
	if len(lines) == 0 {
		return nil
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}
