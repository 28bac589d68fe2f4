package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// maxInput is the most that is typed in one call. A terminal is slow, and takes lines of 4,095 bytes at most.
const maxInput, maxLine = 64 << 10, 4095

// keyNames is a list, or one string of names.
type keyNames []string

func (k *keyNames) UnmarshalJSON(data []byte) error {
	var names string
	if json.Unmarshal(data, &names) != nil {
		return json.Unmarshal(data, (*[]string)(k))
	}
	*k = strings.Fields(names)
	return nil
}

var keys = map[string]string{
	"enter": "\r", "return": "\r", "tab": "\t", "shift-tab": "\x1b[Z", "space": " ", "esc": "\x1b", "escape": "\x1b", "backspace": "\x7f",
	"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D", "home": "\x1b[H", "end": "\x1b[F",
	"insert": "\x1b[2~", "delete": "\x1b[3~", "pageup": "\x1b[5~", "pagedown": "\x1b[6~",
	"f1": "\x1bOP", "f2": "\x1bOQ", "f3": "\x1bOR", "f4": "\x1bOS", "f5": "\x1b[15~", "f6": "\x1b[17~",
	"f7": "\x1b[18~", "f8": "\x1b[19~", "f9": "\x1b[20~", "f10": "\x1b[21~", "f11": "\x1b[23~", "f12": "\x1b[24~",
}

// keystrokes returns what a keyboard would send for text and then the named keys.
func keystrokes(text string, names []string) ([]byte, error) {
	for line := range strings.Lines(text) {
		if len(line) > maxLine || len(text) > maxInput {
			return nil, fmt.Errorf("a terminal takes %d bytes a line and %d a call; put longer text in a file", maxLine, maxInput)
		}
	}
	typed := []byte(strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text))
	for _, name := range names {
		plain := strings.NewReplacer("page_", "page", "page-", "page", "+", "-", "_", "-").Replace(strings.ToLower(name))
		switch letter, control := strings.CutPrefix(plain, "ctrl-"); {
		case keys[plain] != "":
			typed = append(typed, keys[plain]...)
		case control && len(letter) == 1 && letter >= "[" && letter <= "z":
			typed = append(typed, letter[0]&0x1f)
		case utf8.RuneCountInString(name) == 1:
			typed = append(typed, name...)
		default:
			return nil, fmt.Errorf("unknown key %q; use enter, tab, esc, backspace, up, down, left, right, home, end, pageup, pagedown, f1-f12 or ctrl-a to ctrl-z", name)
		}
	}
	if len(typed) == 0 {
		return nil, errors.New("give text or keys to type")
	}
	return typed, nil
}
