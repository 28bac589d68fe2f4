package reply

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCleanLine(t *testing.T) {
	for raw, want := range map[string]string{
		"plain\t \n": "plain\t \n", "a\r\n": "a\n", "10%\r99%\r\n": "99%\n", "last\r\x1b[K": "last", "\r\r\n": "\n",
		"\x1b[1;31m红\x1b[0m": "红", "\x1b]8;;http://x\x1b\\link\x1b]8;;\x07": "link", "a\xffb": "a\ufffdb", "œ\x9b": "œ\ufffd",
	} {
		if got := cleanLine([]byte(raw)); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestEndsFitTheirBudgetAndAreTrueToTheirBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"word ", "\n", "汉", "😀", "\xff", "\r", "\x1b[31m", strings.Repeat("long", 60)}
	clean := func(raw []byte) (text string) {
		for line := range bytes.Lines(raw) {
			text += cleanLine(line)
		}
		return text
	}
	for range 3000 {
		var raw []byte
		for range rng.IntN(60) {
			raw = append(raw, pieces[rng.IntN(len(pieces))]...)
		}
		budget := rng.IntN(400)
		first, used := head(raw, budget)
		last, usedLast := tail(raw, budget)
		if first != clean(raw[:used]) || last != clean(raw[len(raw)-usedLast:]) || max(len(first), len(last)) > budget || !utf8.ValidString(first+last) {
			t.Fatalf("%q in %d: head %q, tail %q", raw, budget, first, last)
		}
		if fits := len(clean(raw)) <= budget; fits && min(used, usedLast) < len(raw) || budget > 20 && len(raw) > 0 && min(used, usedLast) == 0 {
			t.Fatalf("%q in %d: only %d and %d bytes were taken", raw, budget, used, usedLast)
		}
		if utf8.Valid(raw) && strings.Contains(first+last, "\ufffd") {
			t.Fatalf("%q in %d: a character was cut", raw, budget)
		}
	}
}

func TestUnfinishedCharactersAndCodesWait(t *testing.T) {
	for raw, want := range map[string]int{"a汉": 4, "a汉"[:3]: 1, "a\x1b[3": 1, "a\x1b": 1, "a\x1b[3m": 5, "a\xff": 2} {
		if got := complete([]byte(raw)); got != want {
			t.Errorf("%q: got %d, want %d", raw, got, want)
		}
	}
}

func TestScreenGivesWhatChanged(t *testing.T) {
	s := newScreen(20, 3)
	for _, step := range [][2]string{
		{">>> ", ">>>\n"},
		{"1\r\n1\r\n>>> \x1b[6n", ">>> 1\n1\n>>>\n"},
		{"\r\na\r\nb 汉\r\nc\r\n", "a\nb 汉\nc\n"},
		{"", ""},
		{"\x1b[?1049h\x1b[Htop\r\n\r\nend", "top\n\nend\n"},
		{"\x1b[2Hmid", "top\nmid\nend\n"},
		{"\x1b[?1049lback", "back\n"},
		{"\r\nx一二三四五六七八九十", "x一二三四五六七八九\n十\n"},
	} {
		if got := string(s.draw([]byte(step[0]), 20, 3)); got != step[1] {
			t.Errorf("%q: got %q, want %q", step[0], got, step[1])
		}
	}
}

// FuzzScreen checks that no output can crash the daemon.
func FuzzScreen(f *testing.F) {
	f.Add("\x1b[5;99r\x1b[99S\x1b[9L汉\x1b[?69h\x1b[1;99s\x1b[99@", uint8(3))
	f.Add("\x1b[;7r\x1b[S", uint8(1))
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		s := newScreen(30, 8)
		s.draw([]byte(output), 30, 8)
		if text := s.draw([]byte(output), 20+int(size%32), 5+int(size/32)); bytes.Contains(text, []byte("\x1b")) {
			t.Fatalf("an escape code in %q", text)
		}
	})
}
