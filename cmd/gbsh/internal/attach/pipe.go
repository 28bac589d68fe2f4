package attach

import (
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"

	"gbsh/cmd/gbsh/internal/reply"
)

const maxLine = 64 << 10 // characters

// pipe makes lines of stdout and stderr. It knows colours and what a progress bar needs, and drops
// all other codes. An emulator would be too slow for a flood, and would cut lines at its width.
type pipe struct {
	palette palette
	emit    func(string)
	parser  ansi.Parser
	runes   reply.Runes
	style   uv.Style
	pen     string
	cells   []cell
	column  int
}

func newPipe(palette palette, emit func(string)) *pipe {
	p := &pipe{palette: palette, emit: emit}
	p.parser.SetParamsSize(parser.MaxParamsSize)
	p.parser.SetDataSize(1) // nothing in a string sequence is wanted
	p.parser.SetHandler(ansi.Handler{Print: p.put, Execute: p.control, HandleCsi: p.sequence})
	return p
}

func (p *pipe) write(output []byte) {
	for _, r := range p.runes.Decode(output) {
		switch {
		case r == '\n':
			p.parser.Reset() // so that a sequence with no end hides only its own line
			p.emit(p.take())
		case r < utf8.RuneSelf:
			p.parser.Advance(byte(r))
		case p.parser.State() == parser.GroundState:
			p.put(r)
		}
	}
}

// take returns the unfinished line, and starts another.
func (p *pipe) take() string {
	text := render(p.cells)
	p.cells, p.column = p.cells[:0], 0
	return text
}

func (p *pipe) put(r rune) {
	if p.column >= maxLine {
		p.emit(p.take())
	}
	for len(p.cells) <= p.column {
		p.cells = append(p.cells, cell{char: ' '})
	}
	p.cells[p.column] = cell{r, p.pen}
	p.column++
}

func (p *pipe) control(code byte) {
	switch code {
	case '\r':
		p.column = 0
	case '\b':
		p.column = max(0, p.column-1)
	case '\t':
		p.column += 8 - p.column%8
	}
}

func (p *pipe) sequence(command ansi.Cmd, params ansi.Params) {
	const far = 500
	n, _, _ := params.Param(0, 0)
	switch command {
	case 'm':
		uv.ReadStyle(params, &p.style)
		p.pen = p.palette.pen(p.style)
	case 'K':
		if n == 0 {
			p.cells = p.cells[:min(p.column, len(p.cells))]
		} else {
			p.cells = p.cells[:0]
		}
	case 'G':
		p.column = min(max(n, 1), far) - 1
	case 'C':
		p.column += min(max(n, 1), far)
	case 'D':
		p.column = max(0, p.column-max(n, 1))
	case 'H':
		if len(p.cells) > 0 {
			p.emit(p.take())
		}
	}
}
