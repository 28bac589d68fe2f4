package attach

import (
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

func out(text string) wire.Event { return wire.Event{Data: []byte(text)} }
func tty(text string) wire.Event { return wire.Event{Stream: session.Terminal, Data: []byte(text)} }
func size(cols, rows int) wire.Event {
	return wire.Event{Session: &wire.SessionInfo{Cols: cols, Rows: rows}}
}

// output returns a job's lines, on a terminal of 10 by 4.
func output(p palette, events ...wire.Event) (lines []line) {
	t := newTranscript(p, func(l line) {
		if l.output {
			lines = append(lines, l)
		}
	})
	t.apply(size(10, 4))
	t.apply(wire.Event{Started: &wire.JobInfo{}})
	for _, e := range append(events, wire.Event{Ended: &wire.JobInfo{}}) {
		t.apply(e)
	}
	return lines
}

func TestTranscript(t *testing.T) {
	for name, c := range map[string]struct {
		events []wire.Event
		want   string
	}{
		"progress":              {[]wire.Event{out("long text\r\x1b[K50%\r100%\r\nnext")}, "100%|next"},
		"split codes and runes": {[]wire.Event{out("\xe4\xb8"), out("\xad\x1b[3"), out("1mx\xff\n")}, "中x\ufffd"},
		"a code with no end":    {[]wire.Event{out("a\x1b]0;b\nc\n")}, "a|c"},
		"an echo after a pipe":  {[]wire.Event{out("Name: "), tty("bob\r\n"), out("hi\n")}, "Name: bob|hi"},
		"a late echo":           {[]wire.Event{tty("Word: "), out("ok\n"), tty("\r\n")}, "Word:|ok"},
		"a console's redraw": {[]wire.Event{
			tty("\x1b[2J\x1b[m\x1b[Hone\r\n"), out("two\n"), tty("\x1b[Hone\x1b[K\r\n\x1b[K\r\n\x1b[K\r\n\x1b[K\x1b[2;1Hthree"),
		}, "one|two|three"},
		"scrolling":       {[]wire.Event{tty("1\r\n2\r\n"), out("a\n"), tty("3\r\n4\r\n5\r\n6\r\n7\r\n")}, "1|2|a|3|4|5|6|7"},
		"clear":           {[]wire.Event{tty("old\r\n\x1b[H\x1b[2J\x1b[3Jnew")}, "old|new"},
		"full screen":     {[]wire.Event{tty("a\r\n\x1b[?1049hvim\x1b[?1049lb")}, "a|b"},
		"wide characters": {[]wire.Event{tty("一二三四五六x七八九十百")}, "一二三四五|六x七八九|十百"},
		"shrinking":       {[]wire.Event{tty("123456789\r\nb\r\nc\r\n"), size(5, 2), tty("d\r\ne\r\n")}, "123456789|b|c|d|e"},
		"old margins":     {[]wire.Event{tty("a\x1b[1;40r\x1b[S\x1b[999999999Ib")}, "a| b"},
	} {
		var got []string
		for _, l := range output(plain, c.events...) {
			got = append(got, l.text)
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzOutputKeepsToTextAndPens(f *testing.F) {
	f.Add("\x1b[31;1mred 中文中文中文\x1b]52;c;eA==\a\x1b[6n\u009b6n\u202e\x1bP$qm\x1b\\\x1b]8;;http://x\aa\x1b[?69h\x1b[1;99s\x1b[S")
	pens := regexp.MustCompile(`\x1b\[[0-9;:]*m`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, row := range layOut(output(colourful, out(text), tty(text), size(7, 3), tty(text)), 12) {
			bare := pens.ReplaceAllString(row, "")
			if !strings.HasPrefix(row, gutter) || strings.ContainsFunc(bare, unicode.IsControl) || strings.Contains(bare, "\u202e") {
				t.Errorf("row %q", row)
			}
		}
	})
}

func TestWrappedRowsKeepTheirPen(t *testing.T) {
	rows := wrap(colourful.paint(failure, "ab中文c"), 3)
	for i, want := range []string{"ab", "中", "文c"} {
		if rows[i] != "\x1b[0;31m"+want+ansi.ResetStyle {
			t.Errorf("row %d is %q", i, rows[i])
		}
	}
}

func TestOnlyACalmKeyAnswers(t *testing.T) {
	longAgo := time.Now().Add(-time.Hour)
	for _, c := range []struct {
		shown        time.Time
		covers       string
		before, keys string
		answers      bool
	}{
		{shown: longAgo, keys: "y", answers: true},
		{shown: longAgo, keys: "a", covers: "git push", answers: true},
		{shown: longAgo, keys: "a"},
		{shown: longAgo, keys: "yesterday"},
		{shown: longAgo, before: "x", keys: "y"},
		{shown: time.Now().Add(time.Minute), keys: "y"},
		{keys: "y"},
	} {
		q := question{wire.Approval{Covers: c.covers}, c.shown}
		if c.before != "" {
			q.press(c.before)
		}
		if _, answers := q.press(c.keys); answers != c.answers {
			t.Errorf("%+v: got %v", c, answers)
		}
	}
}

func TestEditor(t *testing.T) {
	var e editor
	press := func(input string) {
		for key := ""; input != ""; e.press(key) {
			key, input = nextKey(input)
		}
	}
	press("cho 中x wrong\x17\x7f\x7f\x1bOHe\x1b[15~")
	if got := e.submit(); got != "echo 中" {
		t.Errorf("got %q", got)
	}
	press(up + left + "文")
	if got := e.submit(); got != "echo 文中" {
		t.Errorf("got %q", got)
	}
}
