package attach

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// editor is the line on which the person types a command.
type editor struct {
	text    []rune
	at      int
	earlier []string
	recalls int // how far back in earlier
}

func (e *editor) set(text string) {
	e.text = []rune(text)
	e.at = len(e.text)
}

// submit returns the line and starts a new one.
func (e *editor) submit() string {
	text := string(e.text)
	e.earlier, e.recalls = append(e.earlier, text), 0
	e.set("")
	return text
}

func (e *editor) press(key string) {
	cut := func(from, to int) { e.text, e.at = slices.Delete(e.text, from, to), from }
	switch key {
	case left:
		e.at = max(0, e.at-1)
	case right:
		e.at = min(len(e.text), e.at+1)
	case home, ctrlA:
		e.at = 0
	case end, ctrlE:
		e.at = len(e.text)
	case backspace, ctrlH:
		cut(max(0, e.at-1), e.at)
	case del, ctrlD:
		cut(e.at, min(len(e.text), e.at+1))
	case ctrlU:
		cut(0, e.at)
	case ctrlK:
		cut(e.at, len(e.text))
	case ctrlW:
		before := strings.TrimRight(string(e.text[:e.at]), " ")
		cut(utf8.RuneCountInString(before[:strings.LastIndexByte(before, ' ')+1]), e.at)
	case ctrlC:
		e.set("")
	case up:
		e.recall(e.recalls + 1)
	case down:
		e.recall(e.recalls - 1)
	default:
		if r, _ := utf8.DecodeRuneInString(key); !unicode.IsControl(r) {
			e.text = slices.Insert(e.text, e.at, []rune(key)...)
			e.at += utf8.RuneCountInString(key)
		}
	}
}

func (e *editor) recall(n int) {
	if n == 0 {
		e.recalls = 0
		e.set("")
	} else if n > 0 && n <= len(e.earlier) {
		e.recalls = n
		e.set(e.earlier[len(e.earlier)-n])
	}
}
