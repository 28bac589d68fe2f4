package setup

import (
	"fmt"
	"strings"
)

const (
	blanks     = " \t"
	whitespace = " \t\r\n"
)

// newline returns the line end that text uses.
func newline(text string) string {
	if first, _, ok := strings.Cut(text, "\n"); ok && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// splice replaces text[start:end], and gives what it puts in the text's own line ends.
func splice(text string, start, end int, with string) string {
	return text[:start] + strings.ReplaceAll(with, "\n", newline(text)) + text[end:]
}

func insert(text string, at int, with string) string { return splice(text, at, at, with) }

// appendLines adds lines to text, which goes on ending with a line end, or without one.
func appendLines(text, lines string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return insert(text, len(text), lines+"\n")
	}
	return insert(text, len(text), "\n"+lines)
}

// cut removes text[start:end], and its lines if they hold nothing else.
func cut(text string, start, end int) string {
	before, after := strings.TrimRight(text[:start], blanks), strings.TrimLeft(text[end:], blanks)
	rest, endsLine := strings.CutPrefix(strings.TrimPrefix(after, "\r"), "\n")
	switch {
	case start != skipBlanks(text, lineStart(text, start)):
		return before + text[end:]
	case endsLine:
		return before + rest
	case after == "":
		return strings.TrimSuffix(strings.TrimSuffix(before, "\n"), "\r")
	}
	return text[:start] + after
}

// cutItem removes an item of a list in brackets, with the comma after it or else the one before.
func cutItem(text string, start, end int) string {
	if rest, ok := strings.CutPrefix(strings.TrimLeft(text[end:], whitespace), ","); ok {
		return cut(text, start, len(text)-len(rest))
	}
	if before, ok := strings.CutSuffix(strings.TrimRight(text[:start], blanks), ","); ok {
		return before + text[end:]
	}
	return cut(text, start, end)
}

func skipBlanks(text string, at int) int { return len(text) - len(strings.TrimLeft(text[at:], blanks)) }

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// lineEnd returns where the line's last character ends.
func lineEnd(text string, at int) int {
	line, _, _ := strings.Cut(text[at:], "\n")
	return at + len(strings.TrimSuffix(line, "\r"))
}

func indentAt(text string, at int) string {
	start := lineStart(text, at)
	return text[start:skipBlanks(text, start)]
}

func errorAt(text string, at int, message string) error {
	return fmt.Errorf("line %d: %s", strings.Count(text[:at], "\n")+1, message)
}
