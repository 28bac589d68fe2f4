package reply

import (
	"io"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// NewEmulator returns a terminal for a job's output. It answers no queries, which is the session's job,
// and ignores the codes that would make it panic or spin.
func NewEmulator(cols, rows int) *vt.Emulator {
	e := vt.NewEmulator(cols, rows)
	_ = e.InputPipe().(io.Closer).Close()
	ignore := func(command rune, param int, limit func() int) {
		e.RegisterCsiHandler(int(command), func(params ansi.Params) bool {
			n, _, _ := params.Param(param, 0)
			return n > limit()
		})
	}
	ignore('r', 1, e.Height) // margins that were meant for a larger terminal
	ignore('s', 1, e.Width)
	for _, repeats := range "bIZ" {
		ignore(repeats, 0, e.Width)
	}
	return e
}
