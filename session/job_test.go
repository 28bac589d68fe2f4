package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"gbsh/conpty"
	"gbsh/tests/tools"
)

func TestStopEndsTheWholeCommandAndNothingElse(t *testing.T) {
	h := start(t)
	server := h.pid(h.run("kept=yes; t-wait &"))
	shell := text(h.run("echo $$"), Stdout)
	const spins = "t-wait & while :; do :; done"
	for _, command := range []string{
		"t-wait", "t-wait catch", "t-wait ignore", "trap '' INT TERM HUP; t-wait ignore", "f() { while :; do t-wait catch; done; }; f",
		`"$BASH" -c 't-wait catch; echo DEPLOY'`, "(t-wait catch; echo DEPLOY) | t-cat", `sh -c 'trap "exit 0" INT; while :; do t-wait; done'`,
		"exec 9>&1; echo DEPLOY $(t-wait >&9; echo)", "t-wait & wait", "(t-wait &); read x", "set -e; t-wait",
		"(awk 'BEGIN { while (1); }'; echo DEPLOY) & t-sleep 0.1; t-wait",
		"(trap '' TERM; t-wait && echo DEPLOY || echo DEPLOY) & wait", inner(), spins,
	} {
		job := h.start(Command{Text: command + "; echo DEPLOY\necho DEPLOY"})
		pid := h.pid(job)
		job.Stop(Killed)
		if r := h.end(job); r.Status != Killed || r.ExitCode < 130 || r.Left != nil || strings.Contains(text(job, Stdout), "DEPLOY") {
			t.Errorf("%q: %+v, %q", command, r, text(job, Stdout))
		}
		if tools.Alive(pid) || !tools.Alive(server) {
			t.Fatalf("%q: its process lives: %v; the earlier job lives: %v", command, tools.Alive(pid), tools.Alive(server))
		}
		if command == "t-wait catch" && !strings.Contains(text(job, Stdout), "caught") {
			t.Errorf("%q was not interrupted first", command)
		}
		if command == spins && runtime.GOOS == "windows" { // the rig sometimes loses a process that is signalled as it computes
			h.want("echo $kept", "yes")
			continue
		}
		h.want("echo $$", strings.TrimSpace(shell))
		h.want("g() { false; return; }; g || echo $kept; kill -0 %1", "yes")
	}
}

func TestStopEndsAShellThatTakesNoSignal(t *testing.T) {
	h := start(t)
	h.want("kept=yes", "")
	job := h.start(Command{Text: "trap '' VTALRM; t-wait; echo DEPLOY"})
	h.pid(job)
	job.Stop(Killed)
	if r := h.end(job); r.Status != Killed || strings.Contains(text(job, Stdout), "DEPLOY") {
		t.Errorf("%+v, %q", r, text(job, Stdout))
	}
	h.want("echo $kept", "yes")
}

// inner is a program other than bash that runs two steps.
func inner() string {
	if runtime.GOOS == "windows" {
		return "cmd.exe //c 't-wait & echo DEPLOY'"
	}
	return `awk 'BEGIN { system("t-wait"); print "DEPLOY" }'`
}

func TestAnEarlierJobsOrphanIsNotTheCommands(t *testing.T) {
	h := start(t)
	earlier := h.run("(t-until go; (t-wait &); t-wait >/dev/null) &")
	job := h.start(Command{Text: ": >go; t-wait"})
	orphan := h.pid(earlier)
	h.pid(job)
	job.Stop(TimedOut)
	if h.end(job); !tools.Alive(orphan) {
		t.Fatal("it was killed with the command")
	}
	earlier.Result().Left.Stop(Killed)
	if h.end(earlier.Result().Left); tools.Alive(orphan) {
		t.Error("it outlived its own job")
	}
}

func TestCtrlC(t *testing.T) {
	h := start(t)
	press := func(job *Job, keys string) {
		t.Helper()
		if err := job.Type([]byte(keys)); err != nil {
			t.Fatal(err)
		}
	}
	for range 5 {
		job := h.start(Command{Text: "t-wait; echo no"})
		if press(job, "\x03"); h.end(job).ExitCode != 130 || strings.Contains(text(job, Stdout), "no") {
			t.Fatalf("right after the start: %+v", job.Result())
		}
	}
	job := h.start(Command{Text: `"$BASH" -c 'trap "echo caught" INT; echo pid=$$; until read x; do :; done'; echo after; false`})
	h.pid(job)
	press(job, "\x03")
	h.eventually("the trap", func() bool { return strings.Contains(text(job, Stdout), "caught") })
	if press(job, "on\r"); h.end(job).ExitCode != 1 || !strings.HasSuffix(text(job, Stdout), "after\n") {
		t.Errorf("a program that goes on: %+v, %q", job.Result(), text(job, Stdout))
	}
	for _, answer := range []string{"\x03", "yes\r"} {
		job = h.start(Command{Text: "t-ask 'Sure? '"})
		h.eventually("the prompt", func() bool { return job.Waiting() != NotWaiting })
		press(job, answer)
		h.end(job)
	}
	if text(job, Stdout) != "Sure? got yes\n" {
		t.Errorf("after a prompt that was cut short: %q", text(job, Stdout))
	}
}

func TestTimeoutRunsTheExitTrap(t *testing.T) {
	h := start(t)
	job := h.start(Command{Text: "x=1; trap 'echo cleanup' EXIT; t-sleep 600; echo no", Timeout: time.Second})
	if r := h.end(job); r.Status != TimedOut || text(job, Stdout) != "cleanup\n" {
		t.Errorf("%+v, %q", r, text(job, Stdout))
	}
	job = h.start(Command{Text: "x=2; trap '' {1..31}; while :; do :; done", Timeout: time.Second})
	if r := h.end(job); r.Status != TimedOut {
		t.Errorf("%+v", r)
	}
	h.want("echo $x", "1")
}

func TestLeftProcessesBecomeAJob(t *testing.T) {
	h := start(t)
	for i, command := range []string{"{ t-until %s; echo late; echo late >&2; } & echo up", `"$BASH" -c '{ t-until %s; echo late; echo late >&2; } &'; echo up`} {
		flag := string(rune('a' + i))
		job := h.run(strings.Replace(command, "%s", flag, 1))
		left := job.Result().Left
		if text(job, Stdout) != "up\n" || left == nil {
			t.Fatalf("%q: %q, %+v", command, text(job, Stdout), job.Result())
		}
		h.want("wait; (exit 0) & wait; echo own >/dev/stderr", "")
		next := h.start(Command{Text: ": >" + flag + "; t-until done" + flag})
		h.end(left)
		if err := os.WriteFile(filepath.Join(h.options.Dir, "done"+flag), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if h.end(next); text(left, Stdout)+text(left, Stderr) != "late\nlate\n" || text(next, Stdout)+text(next, Stderr) != "" {
			t.Errorf("%q: its job has %q, the next command %q", command, text(left, Stdout), text(next, Stdout))
		}
	}

	job := h.run("t-wait &")
	pid := h.pid(job)
	h.want("kill $!; wait $! || echo ended", "ended")
	if h.end(job.Result().Left); tools.Alive(pid) {
		t.Error("kill $! missed")
	}

	job = h.run("t-wait ignore &")
	pid = h.pid(job)
	if h.run("exec t-args"); !tools.Alive(pid) || !strings.Contains(strings.Join(h.News(), ""), "run on") {
		t.Error("the job did not outlive its shell, or nothing was said")
	}
	job.Result().Left.Stop(Killed)
	if h.end(job.Result().Left).Status != Killed || tools.Alive(pid) {
		t.Error("the job outlived its kill")
	}
}

func TestCommandsTakeTurns(t *testing.T) {
	h := start(t)
	var all sync.WaitGroup
	for _, word := range strings.Fields("a b c d e f g h") {
		all.Go(func() { h.want("n=$((n + 1)); echo "+word, word) })
	}
	all.Wait()
	holder := h.start(Command{Text: "t-wait"})
	queued := make(chan error)
	go func() {
		_, err := h.Start(context.Background(), Command{Text: "n=never"})
		queued <- err
	}()
	aside := h.start(Command{Text: "echo $n; n=own", Background: true})
	if h.end(aside); text(aside, Stdout) != "8\n" {
		t.Errorf("the background job has %q", text(aside, Stdout))
	}
	holder.Release()
	if busy, ok := errors.AsType[*BusyError](<-queued); !ok || busy.Job != holder {
		t.Errorf("got %v", busy)
	}
	h.pid(holder)
	if err := holder.Type([]byte{3}); err != nil || h.end(holder).ExitCode != 130 {
		t.Errorf("Ctrl-C: %v, %+v", err, holder.Result())
	}
	h.want("echo $n", "8")
}

func TestPrompts(t *testing.T) {
	h := start(t)
	for command, want := range map[string]string{
		`read x; echo "got $x"`:                                      "got secret\n",
		`read -rsp 'Passphrase: ' x; echo ${#x}`:                     "6\n",
		`printf 'Sure? ' >/dev/tty; read x </dev/tty; echo "got $x"`: "got secret\n",
		`t-ask 'Go on? [y/N] '`:                                      "Go on? [y/N] got secret\n",
		`read -t 99 -p 'Name: ' x; echo "got $x"`:                    "got secret\n",
	} {
		job := h.start(Command{Text: command})
		h.eventually(command+" waits", func() bool { return job.Waiting() != NotWaiting })
		if err := job.Type([]byte("secret\runread\r")); err != nil {
			t.Fatal(err)
		}
		if h.end(job); text(job, Stdout) != want {
			t.Errorf("%q: got %q", command, text(job, Stdout))
		}
		if echoed := strings.Contains(plainText([]byte(text(job, Terminal))), "secret"); echoed == strings.Contains(command, "-rs") {
			t.Errorf("%q: the terminal shows %q", command, text(job, Terminal))
		}
		h.want(`read -t 0.2 x; echo "[$x]"`, "[]")
	}
	job := h.start(Command{Text: "printf 'Compiling: '; t-sleep 2"})
	for !closesWithin(job.Done(), 50*time.Millisecond) {
		if job.Waiting() != NotWaiting {
			t.Fatal("a quiet build is called waiting")
		}
	}
}

func TestAKilledInnerShellDoesNotKeepTheTerminal(t *testing.T) {
	h := start(t)
	for _, step := range [][2]string{{`"$BASH" --norc --noediting -i`, "kill -9 $$\r"}, {`read x; echo "$x"`, "typed\r"}} {
		job := h.start(Command{Text: step[0]})
		h.eventually(step[0]+" waits", func() bool { return job.Waiting() != NotWaiting })
		if err := job.Type([]byte(step[1])); err != nil {
			t.Fatal(err)
		}
		if h.end(job); step[1] == "typed\r" && text(job, Stdout) != "typed\n" {
			t.Errorf("got %q, %q", text(job, Stdout), text(job, Stderr))
		}
	}
}

func TestTerminal(t *testing.T) {
	h := start(t)
	job := h.start(Command{Text: "[[ -t 0 && -t 1 && -t 2 ]] && echo $TERM; t-args native", TTY: true})
	if h.end(job); !strings.Contains(text(job, Terminal), "xterm-256color") || !strings.Contains(text(job, Terminal), "native") {
		t.Errorf("got %q", text(job, Terminal))
	}
	if job = h.run("echo $TERM; echo aside >/dev/tty"); text(job, Stdout) != "dumb\n" || plainText([]byte(text(job, Terminal))) != "aside" {
		t.Errorf("got %q and %q", text(job, Stdout), text(job, Terminal))
	}
}

func TestStdin(t *testing.T) {
	h := start(t)
	job := h.start(Command{Text: "read x; echo $x; t-count", Stdin: strings.NewReader("first\n" + strings.Repeat("\x00\xff", 200_000))})
	if h.end(job); text(job, Stdout) != "first\n400000\n" {
		t.Errorf("got %q, %q", text(job, Stdout), text(job, Stderr))
	}
	h.want("[[ -t 0 ]]", "")
}

func TestCloseLeavesNothingButAnEditor(t *testing.T) {
	h := start(t)
	commands := []string{"t-wait ignore &", "(trap '' HUP; t-wait ignore &)"}
	if runtime.GOOS == "linux" {
		commands = append(commands, "setsid -f t-wait ignore")
	}
	var pids []int
	for _, command := range commands {
		pids = append(pids, h.pid(h.run(command)))
	}
	opened := h.run(tools.Editor + " &")
	editor := h.pid(opened)
	defer conpty.Kill(editor)
	pids = append(pids, h.pid(h.start(Command{Text: "t-wait ignore", Background: true})), h.pid(h.start(Command{Text: "t-wait ignore"})))
	h.Close()
	for _, pid := range pids {
		h.eventually("a process ends", func() bool { return !tools.Alive(pid) })
	}
	if !tools.Alive(editor) {
		t.Errorf("the editor was killed: %q", text(opened.Result().Left, Stderr))
	}
}
