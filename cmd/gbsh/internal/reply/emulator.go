package reply

import (
	"io"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
	"github.com/charmbracelet/x/vt"
)

// An Emulator is a terminal for a job's output, whatever that holds. It answers no queries, which is the session's job.
type Emulator struct {
	*vt.Emulator
	setUp  func(*vt.Emulator)
	runes  Runes
	parser ansi.Parser // tells text from codes, ahead of the emulator
	wide   bool        // it has had double-width characters
}

// NewEmulator returns an emulator. It calls setUp now, and whenever it has to start afresh.
func NewEmulator(cols, rows int, setUp func(*vt.Emulator)) *Emulator {
	e := &Emulator{setUp: setUp}
	e.parser.SetParamsSize(parser.MaxParamsSize)
	e.parser.SetDataSize(1)
	e.reset(cols, rows)
	return e
}

func (e *Emulator) reset(cols, rows int) {
	e.Emulator = vt.NewEmulator(cols, rows)
	_ = e.InputPipe().(io.Closer).Close()
	// These would make it panic or spin.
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
	e.setUp(e.Emulator)
}

// Feed draws output.
func (e *Emulator) Feed(output []byte) {
	defer func() {
		if recover() != nil { // the library trusts its input too much
			e.reset(e.Width(), e.Height())
		}
	}()
	var pending []byte
	for _, r := range e.runes.Decode(output) {
		isText := e.parser.State() == parser.GroundState && r >= ' '
		width := 1
		if r < utf8.RuneSelf {
			e.parser.Advance(byte(r))
		} else if width = ansi.StringWidth(string(r)); !isText {
			continue
		}
		// The library loses a double-width character at the right edge, so the line is broken for it.
		if e.wide = e.wide || width > 1; e.wide && isText && width > 0 {
			_, _ = e.Write(pending)
			pending = pending[:0]
			if at := e.CursorPosition(); at.X == e.Width()-1 && (width > 1 || e.CellAt(at.X, at.Y).IsZero()) {
				pending = append(pending, "\r\n"...)
			}
		}
		pending = utf8.AppendRune(pending, r)
	}
	_, _ = e.Write(pending)
}

// Runes holds the start of a character whose rest is still to come.
type Runes struct{ held []byte }

// Decode returns the text that input completes.
func (r *Runes) Decode(input []byte) string {
	all := append(r.held, input...)
	end := wholeRunes(all)
	text := string(all[:end])
	r.held = append(all[:0], all[end:]...)
	return text
}
