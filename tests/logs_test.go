package tests

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestLogsAreRawAndOutliveTheDaemon(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	short := a.bash(`printf 'a\e[31m\xff\0\r\nb'; echo oops >&2; (exit 2)`)
	long := a.bash("t-flood 1000000")
	check := func(when string) {
		t.Helper()
		if got := w.cli("logs", short.Job); got != (outcome{"a\x1b[31m\xff\x00\r\nb", "oops\n", 0}) {
			t.Errorf("%s: %+v", when, got)
		}
		if got := w.cli("logs", "-f", long.Job); got.stdout != strings.Repeat(strings.Repeat("x", 99)+"\n", 10000) {
			t.Errorf("%s: %d bytes, and %q", when, len(got.stdout), got.stderr)
		}
		if got := w.cli("logs", "my-project"); !inOrder(got.stdout, "$ printf", "\xff\x00", "\n[exit code 2, ", "$ t-flood 1000000\nxxx", "x\n[exit code 0") {
			t.Errorf("%s: %.300q", when, got.stdout)
		}
	}
	check("while the session lives")
	if got := w.cli("logs"); !strings.Contains(got.stdout, "oops") {
		t.Errorf("with no name: %.300q", got.stdout)
	}
	a.close()
	pid := w.daemons()[0]
	w.cli("daemon", "stop")
	w.gone(pid)
	check("with no daemon")
	for _, args := range [][]string{{"logs"}, {"logs", "nothing-1"}} {
		if got := w.cli(args...); got.code != 1 || !strings.Contains(got.stderr, "gbsh audit") {
			t.Errorf("%q: %+v", args, got)
		}
	}
	if len(w.daemons()) > 0 {
		t.Error("logs started a daemon")
	}
	w.agent().bash(":")
	check("after a restart")
}

func TestLogsFollow(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	r := a.call("bash", args{"command": "echo first; t-until go; echo second", "run_in_background": true, "wait_ms": 1})
	job, session := w.piped("logs", "-f", r.Job), w.piped("logs", "-f")
	job.prints("first\n")
	session.prints("\nfirst\n")
	if got := w.cli("logs", r.Job); got.stdout != "first\n" {
		t.Errorf("without -f: %+v", got)
	}
	w.write(filepath.Join(w.project, "go"), "")
	job.ends()
	job.prints("first\nsecond\n")
	a.bash("echo third")
	w.cli("kill", "my-project")
	session.ends()
	session.prints("\nsecond\n", "$ echo third\nthird\n")
}

func TestLogsAreMadeSafeOnATerminal(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.project, "hostile"), hostile)
	r := w.agent().bash(". ./hostile; . ./hostile >&2; printf end-$((1))")
	for _, name := range []string{r.Job, r.Session} {
		p := w.person("logs", name)
		p.leaves(0, "forged asks", "end-1")
		_, raw := p.look()
		harmless(t, raw)
	}
}
