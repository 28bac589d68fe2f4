package attach

import (
	"os"
	"strings"
	"unicode"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// A palette says which styles may be used.
type palette int

const (
	plain palette = iota
	monochrome
	colourful
)

func terminalPalette() palette {
	if os.Getenv("NO_COLOR") != "" {
		return monochrome
	}
	return colourful
}

var (
	bold    = uv.Style{Attrs: uv.AttrBold}
	faint   = uv.Style{Attrs: uv.AttrFaint}
	failure = uv.Style{Fg: ansi.Red}
	warning = uv.Style{Attrs: uv.AttrBold, Fg: ansi.Yellow}
)

// pen returns the code that selects a style whatever came before it, or "" for none.
func (p palette) pen(style uv.Style) string {
	if p == monochrome {
		style.Fg, style.Bg, style.UnderlineColor = nil, nil, nil
	}
	if p == plain || style.IsZero() {
		return ""
	}
	return "\x1b[0;" + strings.TrimPrefix(style.String(), "\x1b[")
}

func (p palette) paint(style uv.Style, text string) string {
	if pen := p.pen(style); pen != "" && text != "" {
		return pen + text + ansi.ResetStyle
	}
	return text
}

// A cell is one character of a job's output.
type cell struct {
	char rune
	pen  string
}

// render is the only way from a job's output to the person's terminal: it lets nothing through
// but visible characters and pens.
func render(cells []cell) string {
	var b strings.Builder
	pen := ""
	for _, c := range cells {
		if c.pen != pen {
			if pen = c.pen; pen == "" {
				b.WriteString(ansi.ResetStyle)
			}
			b.WriteString(pen)
		}
		const joiner = '\u200d' // within an emoji
		if unicode.IsGraphic(c.char) || c.char == joiner || unicode.Is(unicode.Co, c.char) {
			b.WriteRune(c.char)
		}
	}
	if pen != "" {
		b.WriteString(ansi.ResetStyle)
	}
	return b.String()
}

// wrap breaks rendered text into rows, each of which starts and ends with no pen.
func wrap(text string, width int) (rows []string) {
	if len(text) <= width {
		return []string{text}
	}
	var row strings.Builder
	for pen, used := "", 0; text != ""; {
		piece, w, n, _ := ansi.DecodeSequence(text, ansi.NormalState, nil)
		switch text = text[max(n, 1):]; {
		case piece == ansi.ResetStyle:
			pen = ""
		case strings.HasPrefix(piece, "\x1b"):
			pen = piece
		case used+w > width && used > 0:
			if pen != "" {
				row.WriteString(ansi.ResetStyle)
			}
			rows, used = append(rows, row.String()), 0
			row.Reset()
			row.WriteString(pen)
		}
		row.WriteString(piece)
		used += w
	}
	return append(rows, row.String())
}
