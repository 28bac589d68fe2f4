// Package reply turns a job's raw output into the short, plain text that an agent reads.
package reply

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// cleanLine makes one line valid UTF-8 without escape codes, and keeps the last of its progress frames.
func cleanLine(raw []byte) string {
	line, ended := strings.CutSuffix(strings.ToValidUTF8(string(raw), "\ufffd"), "\n")
	if strings.Contains(line, "\x1b") {
		line = ansi.Strip(line)
	}
	if strings.Contains(line, "\r") {
		frames := line
		for line = ""; line == "" && frames != ""; {
			i := strings.LastIndexByte(frames, '\r')
			line, frames = frames[i+1:], frames[:max(i, 0)]
		}
	}
	if ended {
		return line + "\n"
	}
	return line
}

// head cleans as much of raw's start as fits in budget, in whole lines if that wastes little,
// and says how many bytes that took.
func head(raw []byte, budget int) (text string, used int) {
	var b strings.Builder
	for line := range bytes.Lines(raw) {
		clean, room := cleanLine(line), budget-b.Len()
		if len(clean) > room {
			for n := min(len(line), room); n > 0 && room > budget/4; n = n * room / len(clean) {
				if n = wholeRunes(line[:n]); n == 0 {
					break
				}
				if clean = cleanLine(line[:n]); len(clean) <= room {
					return b.String() + clean, used + n
				}
			}
			break
		}
		b.WriteString(clean)
		used += len(line)
	}
	return b.String(), used
}

// tail is like head, for raw's end.
func tail(raw []byte, budget int) (text string, used int) {
	var lines []string
	for room := budget; used < len(raw); {
		rest := raw[:len(raw)-used]
		line := rest[bytes.LastIndexByte(rest[:len(rest)-1], '\n')+1:]
		clean := cleanLine(line)
		if len(clean) > room {
			for n := min(len(line), room); n > 0 && room > budget/4; n = n * room / len(clean) {
				for skip := 0; skip < 3 && n > 0 && !utf8.RuneStart(line[len(line)-n]); skip++ {
					n--
				}
				if clean = cleanLine(line[len(line)-n:]); len(clean) <= room {
					lines, used = append(lines, clean), used+n
					break
				}
			}
			break
		}
		lines, room, used = append(lines, clean), room-len(clean), used+len(line)
	}
	var b strings.Builder
	for i := range lines {
		b.WriteString(lines[len(lines)-1-i])
	}
	return b.String(), used
}

// wholeRunes returns the length of raw without a character that it cuts short.
func wholeRunes(raw []byte) int {
	for i := len(raw) - 1; i >= max(0, len(raw)-3); i-- {
		if utf8.RuneStart(raw[i]) {
			if !utf8.FullRune(raw[i:]) {
				return i
			}
			break
		}
	}
	return len(raw)
}

// complete returns the length of raw without a character or a colour code whose rest is still to come.
func complete(raw []byte) int {
	from := max(0, len(raw)-32)
	if i := bytes.LastIndexByte(raw[from:], ansi.ESC); i >= 0 && len(bytes.Trim(raw[from+i+1:], "[?;:0123456789")) == 0 {
		return from + i
	}
	return wholeRunes(raw)
}
