package attach

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// gutter is the left edge that output never reaches, so that whatever stands there is gbsh's own.
const gutter = "  "

const keptRows = 10_000

// rows wraps a line to a width, and indents what follows its first row.
func (l line) rows(width int) []string {
	mark := l.mark
	if l.output {
		mark += gutter
	}
	indent := ansi.StringWidth(mark)
	rows := wrap(l.text, max(width-indent, 2))
	for i := range rows {
		if rows[i] = mark + rows[i]; i == 0 && len(rows) > 1 {
			mark = strings.Repeat(" ", indent)
		}
	}
	return rows
}

func layOut(lines []line, width int) (rows []string) {
	for _, l := range lines {
		rows = append(rows, l.rows(width)...)
	}
	return rows
}

// history is the finished lines, and how far the person has scrolled back through them.
type history struct {
	lines []line
	rows  []string
	width int
	back  int // rows
}

func (h *history) add(l line) {
	rows := l.rows(h.width)
	if h.lines, h.rows = append(h.lines, l), append(h.rows, rows...); h.back > 0 {
		h.back += len(rows) // what is being read stays in place
	}
	if len(h.rows) < keptRows*5/4 {
		return
	}
	oldLines, oldRows := 0, 0
	for ; len(h.rows)-oldRows > keptRows; oldLines++ {
		oldRows += len(h.lines[oldLines].rows(h.width))
	}
	h.lines, h.rows = slices.Delete(h.lines, 0, oldLines), slices.Delete(h.rows, 0, oldRows)
}

func (h *history) resize(width int) { h.width, h.rows = width, layOut(h.lines, width) }

// window returns up to height rows, of the history followed by live.
func (h *history) window(live []string, height int) (rows []string) {
	total := len(h.rows) + len(live)
	h.back = max(0, min(h.back, total-height))
	for i := max(0, total-h.back-height); i < total-h.back; i++ {
		if i < len(h.rows) {
			rows = append(rows, h.rows[i])
		} else {
			rows = append(rows, live[i-len(h.rows)])
		}
	}
	return rows
}
