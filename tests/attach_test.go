package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

const giveBack, toTop, toEnd = "\x1d", "<", ">"

// attached returns an agent that has a session, and a person who watches it.
func attached(t *testing.T, env ...string) (*agent, *person) {
	t.Helper()
	a := newWorld(t, env...).agent()
	a.want("echo $((6 * 7))", "42\n")
	p := a.person("attach")
	p.sees("$ echo $((6 * 7))", "42", "[exit code 0, ", "my-project | idle")
	return a, p
}

func TestAttachShowsHistoryAndThenEachCommand(t *testing.T) {
	a, p := attached(t)
	a.bash(`printf '10%%\r100%% 中文\n'; (exit 3)`)
	a.call("bash", args{"command": `printf '\e[2J\e[3J\e[H'; echo on-$((1))-tty`, "tty": true})
	r := a.call("bash", args{"command": "echo aside-$((2))", "run_in_background": true})
	p.sees("  42\n", "\n  100% 中文\n[exit code 3, ", " on-1-tty\n", "["+r.Job+"]   aside-2\n", "["+r.Job+"] [exit code 0")

	a.bash("for i in {1..100}; do echo line-$i; done")
	p.sees("line-100\n")
	p.press("pasted in echo i=0\r")
	p.sees("you are watching")
	p.press(toTop)
	p.sees("  42\n", "rows back")
	p.press(toEnd)
	p.sees("line-100\n")
	p.press("\x03")
	p.leaves(0, "Detached")
	a.want("echo $i", "100\n")
}

func TestAPasswordFromAttachReachesOnlyTheJob(t *testing.T) {
	a, p := attached(t)
	r := a.has(a.bash(`read -rsp 'Password: ' word; echo; echo "length ${#word}"; unset word`), "waiting_input")
	p.sees("\n  Password:", "waiting for input")
	p.press("i")
	p.sees("typing to job " + r.Job)
	for _, key := range "hunter2xyz\r" {
		p.press(string(key))
	}
	p.sees("length 10", "type a command")
	r = a.has(a.call("bash_output", args{"job": r.Job}), "exited", "length 10")
	if _, raw := p.look(); strings.Contains(r.Text+raw, "hunter2") || strings.Count(r.Text, "a person typed") != 1 {
		t.Errorf("the reply is %q, and the screen got %q", r.Text, raw)
	}
	a.cli("daemon", "stop")
	a.nowhere("hunter2")
}

func TestTheRestOfAPasswordIsDroppedWhenItsJobEnds(t *testing.T) {
	a, p := attached(t)
	a.has(a.bash(`read -rsn 3 -p 'Password: '`), "waiting_input")
	p.sees("waiting for input")
	p.press("ihun")
	p.sees("the job has ended")
	p.press("ter2xyz\recho own-$((1))\r")
	if screen := p.sees("own-1"); strings.Contains(screen, "ter2") {
		t.Errorf("it became a command:\n%s", screen)
	}
}

func TestAPersonInterruptsAndRunsACommand(t *testing.T) {
	a, p := attached(t)
	r := a.call("bash", args{"command": "t-wait; echo never", "wait_ms": 1})
	pid := a.number(r, "pid")
	p.sees("pid=", "running")
	p.press("i")
	p.sees("typing to job")
	p.press("\x03")
	p.sees("[exit code 130", "type a command")
	a.gone(pid)
	p.press("colour=redx\x7f; read -r shade\r")
	p.sees("$ colour=red; read", "typing to job")
	p.press("dark\r")
	p.sees("run by a person]", "type a command")
	p.press(giveBack)
	p.sees("idle", "q detach")
	a.has(a.bash("echo $shade $colour"), "exited", "dark red\n", "a person ran a command", "a person typed to job "+r.Job)
}

func TestABackgroundJobIsAnswered(t *testing.T) {
	a, p := attached(t)
	r := a.call("bash", args{"command": `read -rp 'Name? ' name; echo "hello $name"`, "run_in_background": true})
	p.sees("["+r.Job+"]   Name?", "job "+r.Job+" waiting for input")
	p.press("\ti") // to the shell instead
	p.sees("type a command")
	p.press(giveBack + "i")
	p.sees("typing to job " + r.Job)
	p.press("Ada")
	p.sees("Name? Ada")
	p.press("\r")
	p.sees("Name? Ada\n[" + r.Job + "]   hello Ada\n")
}

func TestABackgroundJobSpoilsNoFullScreenProgram(t *testing.T) {
	if underWine() {
		t.Skip("the rig's console does not interpret escape codes")
	}
	a, p := attached(t)
	a.call("bash", args{"command": "t-until go; echo noise-$((1))", "run_in_background": true, "wait_ms": 1})
	a.call("bash", args{"command": `printf '\e[?1049h\e[5;10Hmiddle\e[1;1Htop'; t-until done; printf '\e[?1049l'`, "tty": true, "wait_ms": 1})
	const picture = "  top\n\n\n\n           middle\n"
	p.sees(picture)
	a.write(filepath.Join(a.project, "go"), "")
	p.eventually("the noise, above the program", func() bool {
		p.press(toTop)
		screen, _ := p.look()
		return strings.Contains(screen, "noise-1")
	})
	p.press("\x1b[F")
	p.eventually("the program alone on the screen", func() bool {
		screen, _ := p.look()
		return strings.HasPrefix(screen, picture) && !strings.Contains(screen, "noise")
	})
	a.write(filepath.Join(a.project, "done"), "")
	p.sees("  42\n", "noise-1", "| idle")
}

func TestApprovalByKeyInAttach(t *testing.T) {
	a, p := attached(t, "GBSH_POLICY=")
	const command = "no-such-tool '\x1b[2J'"
	a.has(a.bash(command), "approval_required")
	p.sees("test-client asks to run", `no-such-tool '\x1b[2J'`, "Why it asks", "y once | s this kind for the session | a always in this project | n no")
	p.press("y")
	p.sees("Allowed once")
	a.has(a.bash(command), "exited", "not found")

	a.has(a.bash(command), "approval_required")
	p.sees("y once")
	p.press("n")
	p.sees("Refused")
	a.has(a.bash(command), "denied")

	// Its end is out of view, so it cannot be allowed yet.
	long := "no-other-tool" + strings.Repeat("\n:", 40) + " last"
	a.has(a.bash(long), "approval_required")
	p.sees("no-other-tool", "more rows")
	p.press(toEnd)
	p.sees(": last", "y once")
	p.press("s")
	p.sees("Allowed this kind for the session")
	a.has(a.bash("no-other-tool"), "exited")

	if log := a.cli("audit", "--json").stdout; !strings.Contains(log, `"approved_by":"gbsh attach`) {
		t.Errorf("the audit log: %s", log)
	}
}

func TestAKeyPressedAsAQuestionAppearsDoesNotAnswerIt(t *testing.T) {
	a, p := attached(t, "GBSH_POLICY=")
	a.has(a.bash("no-such-tool"), "approval_required")
	p.sees("asks to run")
	p.press("y")
	p.sees("y once")
	a.has(a.bash("no-such-tool"), "approval_required")
}

func TestApprove(t *testing.T) {
	w := newWorld(t, "GBSH_POLICY=")
	w.person("approve").leaves(0, "Nothing waits")
	a := w.agent()
	const guarded = `no-such-tool >>"$GBSH_HOME/config.toml"`
	for _, command := range []string{"no-such-tool 1", "no-other-tool", guarded} {
		w.has(a.bash(command), "approval_required")
	}
	if got := w.cli("approve"); got.code != 1 || !strings.Contains(got.stderr, "needs a terminal") {
		t.Errorf("without a terminal: %+v", got)
	}
	p := w.person("approve")
	p.sees("no-such-tool 1", "y once")
	p.press("y")
	p.sees("no-other-tool", "y once")
	p.press("l")
	p.sees("config.toml", "y once | n no")
	p.press("n")
	p.leaves(0, "Allowed once", "Left for later", "Refused")
	w.has(a.bash("no-such-tool 1"), "exited", "not found")
	w.has(a.bash("no-other-tool"), "approval_required")
	w.has(a.bash(guarded), "denied")
}

func TestStalledViewersHoldUpNothing(t *testing.T) {
	a, p := attached(t)
	plain := a.piped("attach")
	plain.prints("42")
	p.mu.Lock()
	plain.mu.Lock()
	r, err := a.try(t.Context(), "bash", args{"command": "t-flood 30000000; echo done-$((1))"})
	p.mu.Unlock()
	plain.mu.Unlock()
	a.must(err)
	a.has(r, "exited", "done-1")
	p.sees("done-1", "[exit code 0")
	plain.prints("bytes not shown", "done-1", "[exit code 0")
}

// hostile asks the terminal questions, sets its clipboard and title, and draws a status line and a question.
const hostile = `printf '\e[6n\e[c\e]52;c;ZXZpbA==\a\e]0;evil\a\e]8;;http://evil\e\\link\e]8;;\e\\\eP$qm\e\\\e[?1000h\e[999999999b\e[1;999r\e[2S\xc2\x9b6n` +
	`\e[999;1H\e[7mgbsh forged | idle\e[m\n\r\b\b\e[9D? forged asks\n\e[31mred\n'`

func harmless(t *testing.T, raw string) {
	t.Helper()
	for _, code := range []string{"\x1b[6n", "\x1b[c", "]52;", ";evil\a", "\x1b]8;", "\x1bP", "\x1b[?1000h", "\u009b"} {
		if strings.Contains(raw, code) {
			t.Errorf("%q reached the terminal", code)
		}
	}
}

func TestHostileOutputStaysInItsPlace(t *testing.T) {
	a, p := attached(t, "NO_COLOR=1")
	a.write(filepath.Join(a.project, "hostile"), hostile)
	for i, tty := range []bool{false, true} {
		a.call("bash", args{"command": fmt.Sprintf(". ./hostile; echo end-$((%d))", i), "tty": tty})
		rows := strings.Split(p.sees("forged asks", fmt.Sprint("end-", i), "[exit code 0", "| idle"), "\n")
		for y, row := range rows {
			if strings.Contains(row, "forged") && !strings.HasPrefix(row, "  ") || strings.HasPrefix(row, "gbsh my-project") != (y == 29) {
				t.Errorf("row %d is %q", y, row)
			}
		}
	}
	_, raw := p.look()
	if harmless(t, raw); strings.Contains(raw, "[31m") || strings.Contains(raw, ";31m") {
		t.Error("NO_COLOR was not honoured")
	}
	p.press(toTop)
	p.sees("  42\n")
}

func TestTheTerminalFollowsTheSmallestViewer(t *testing.T) {
	a, large := attached(t)
	size := func(want string) {
		t.Helper()
		a.eventually("a terminal of "+want, func() bool { return a.bash("t-size").Text == want+"\n" })
	}
	if err := large.tree.Resize(100, 30); underWine() && err != nil {
		t.Skip("the rig cannot resize a console:", err)
	}
	size("98x29")
	small := a.personWith(noStdin, 60, 20, "attach")
	size("58x19")
	large.resize(50, 25)
	size("48x19")
	large.press("q")
	size("58x19")
	a.must(small.process().Kill())
	size("120x40")
}

func TestAttachIsReadOnlyWithoutAKeyboard(t *testing.T) {
	w := newWorld(t)
	w.cli("run", "echo $((6 * 7))")
	w.personWith(noStdin, 100, 30, "attach").sees("  42\n", "read-only")
}

func TestAttachRestoresTheTerminal(t *testing.T) {
	a, p := attached(t)
	a.cli("kill", "my-project")
	p.leaves(0, "Session my-project has ended")

	a, p = attached(t)
	daemon, err := os.FindProcess(a.daemons()[0])
	a.must(err)
	a.must(daemon.Kill())
	p.leaves(1, "the daemon has ended")

	if runtime.GOOS != "windows" { // which has no signals to send
		_, p = attached(t)
		p.must(p.process().Signal(syscall.SIGTERM))
		p.leaves(0, "Detached")
	}
}

func TestAttachChoosesASession(t *testing.T) {
	w := newWorld(t)
	fails := func(part string, args ...string) {
		t.Helper()
		if got := w.cli(args...); got.code != 1 || !strings.Contains(got.stderr, part) {
			t.Errorf("%q: %+v", args, got)
		}
	}
	fails("no sessions", "attach")
	w.cli("run", "-s", "first", ":")
	w.cli("run", "-s", "second", ":")
	fails("first, second", "attach")
	fails("gbsh ls", "attach", "third")
	for _, command := range []string{"attach", "logs"} {
		if got := w.cli("__complete", command, "").stdout; !strings.HasPrefix(got, "first\nsecond\n") {
			t.Errorf("%s completes %q", command, got)
		}
	}
	p := w.person("attach")
	p.sees("1  first", "2  second", "Which one")
	p.press("2\r")
	p.sees("gbsh second | idle")
}

func TestAttachToAPipeIsPlainText(t *testing.T) {
	a := newWorld(t).agent()
	a.bash(`printf '\e[31mred\e[m\n'`)
	p := a.piped("attach")
	p.prints("\nred\n[exit code 0, ")
	r := a.bash("read -rp 'Name: '")
	p.prints("\nName: ")
	a.call("bash_kill", args{"job": r.Job})
	a.cli("kill", "my-project")
	p.ends()
	if text := p.prints("[killed, "); strings.Contains(text, "\x1b") {
		t.Errorf("it printed %q", text)
	}
}
