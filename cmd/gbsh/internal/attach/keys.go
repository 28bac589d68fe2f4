package attach

import (
	"regexp"
	"strings"
	"sync"
)

const (
	ctrlA, ctrlC, ctrlD, ctrlE, ctrlH = "\x01", "\x03", "\x04", "\x05", "\x08"
	ctrlK, ctrlU, ctrlW               = "\x0b", "\x15", "\x17"
	enter, tab, backspace             = "\r", "\t", "\x7f"
	ctrlB, ctrlF                      = "\x02", "\x06"
	handOver                          = "\x1d" // Ctrl-]

	up, down, right, left = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
	home, end, del        = "\x1b[H", "\x1b[F", "\x1b[3~"
	pageUp, pageDown      = "\x1b[5~", "\x1b[6~"
)

var (
	anyKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\x1b\[[0-9;]*[@-~]|\x1bO[A-Z]|\r\n|.`) })
	// As in less, for keyboards and consoles that lack the keys.
	scrollKeys = map[string]string{ctrlB: pageUp, ctrlF: pageDown, "<": home, ">": end}
	// Terminals differ in what they send for some keys.
	usualKeys = map[string]string{
		"\x1bOA": up, "\x1bOB": down, "\x1bOC": right, "\x1bOD": left,
		"\x1bOH": home, "\x1b[1~": home, "\x1bOF": end, "\x1b[4~": end, "\n": enter, "\r\n": enter,
	}
)

// nextKey splits the first key from input.
func nextKey(input string) (key, rest string) {
	key = anyKey().FindString(input)
	if rest = input[len(key):]; usualKeys[key] != "" {
		return usualKeys[key], rest
	}
	return key, rest
}

// applicationKeys gives the cursor keys as a program that has asked for application mode expects them.
func applicationKeys(input string) string {
	return strings.NewReplacer(up, "\x1bOA", down, "\x1bOB", right, "\x1bOC", left, "\x1bOD", home, "\x1bOH", end, "\x1bOF").Replace(input)
}
