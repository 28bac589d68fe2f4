package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gbsh/conpty"
	"gbsh/tests/tools"
)

type listed struct {
	Name, Client, Cwd, State, Command string
	Daemon                            int `json:"daemon_pid"`
}

func (w *world) ls() (sessions []listed) {
	w.Helper()
	o := w.cli("ls", "--json")
	if err := json.Unmarshal([]byte(o.stdout), &sessions); err != nil {
		w.Fatalf("%v: %+v", err, o)
	}
	return sessions
}

func TestRunIsRaw(t *testing.T) {
	w := newWorld(t, "GBSH_POLICY=ask")
	var all strings.Builder
	for c := range 256 {
		all.WriteByte(byte(c))
	}
	bulk := strings.Repeat(all.String(), 8000)
	cmd := w.command("run", "x=kept; t-cat; echo err >&2; exit 3")
	cmd.Stdin = strings.NewReader(bulk)
	if o := w.finish(cmd); o.stdout != bulk || o.stderr != "err\n" || o.code != 3 {
		t.Errorf("%d bytes of %d, stderr %q, status %d", len(o.stdout), len(bulk), o.stderr, o.code)
	}
	if o := w.cli("run", "t-cat;", "echo", "-n", "$x"); o != (outcome{"kept", "", 0}) {
		t.Errorf("got %+v", o)
	}
	if o := w.cli("run", "-s", "other", "echo ${x-fresh}"); o.stdout != "fresh\n" {
		t.Errorf("got %+v", o)
	}
	if table := w.cli("ls").stdout; !strings.Contains(table, "NAME") || !strings.Contains(table, "my-project  gbsh run") || !strings.Contains(table, "idle") {
		t.Errorf("ls: %s", table)
	}
	daemon := w.ls()[0].Daemon
	if o := w.cli("kill", "nothing"); o.code != 1 || !strings.Contains(o.stderr, "gbsh ls") {
		t.Errorf("got %+v", o)
	}
	w.cli("kill", "other")
	w.cli("kill", "my-project")
	w.gone(daemon)
	if len(w.ls()) != 0 || len(w.daemons()) != 0 || !strings.HasPrefix(w.cli("--version").stdout, "gbsh version ") {
		t.Error("ls started a daemon, or there is no version")
	}
}

func TestAPersonsCommandIsNews(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	name := a.bash("true").Session
	w.cli("run", "-s", name, "x=theirs")
	w.has(a.bash("echo $x"), "exited", "theirs\n[a person ran", "x=theirs")
}

func TestTwentyClientsStartOneDaemon(t *testing.T) {
	w := newWorld(t)
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() {
			if o := w.cli("run", "-s", fmt.Sprint("s", i), fmt.Sprint("echo ", i)); o.stdout != fmt.Sprintln(i) {
				t.Errorf("client %d: %+v", i, o)
			}
		})
	}
	all.Wait()
	if sessions, daemons := w.ls(), w.daemons(); len(sessions) != 20 || len(daemons) != 1 {
		t.Fatalf("%d sessions in %d daemons", len(sessions), len(daemons))
	}
	if o := w.cli("daemon"); o.code != 1 || !strings.Contains(o.stderr, "already running") {
		t.Errorf("a second daemon: %+v", o)
	}
}

func TestAKilledDaemonLeavesNothingAndIsReported(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	finished := a.bash("x=1; echo finished")
	background := a.call("bash", args{"command": "t-wait ignore", "run_in_background": true})
	pids := []int{a.number(background, "pid"), a.number(a.bash("(trap '' HUP; t-wait ignore >pid &); until [[ -s pid ]]; do :; done; t-cat <pid"), "pid")}
	editor := a.number(a.bash(tools.Editor+" >editor & until [[ -s editor ]]; do :; done; t-cat <editor"), "pid")
	defer conpty.Kill(editor)
	cut := make(chan result)
	go func() {
		r, _ := a.try(context.Background(), "bash", args{"command": "echo once >>ran; t-wait"})
		cut <- r
	}()
	ran := func() string { text, _ := os.ReadFile(filepath.Join(w.project, "ran")); return string(text) }
	w.eventually("the command's start", func() bool { return ran() != "" })

	conpty.Kill(w.daemons()[0])
	w.has(<-cut, "error", "cut off")
	for _, pid := range pids {
		w.gone(pid)
	}
	w.has(a.bash("echo ${x-fresh}"), "exited", "fresh\n", "new shell")
	w.has(a.call("bash_output", args{"job": finished.Job}), "exited", "finished\n[exit code: 0]")
	w.has(a.call("bash_output", args{"job": background.Job}), "killed", "pid=", "cut off")
	if ran() != "once\n" || !tools.Alive(editor) {
		t.Errorf("it ran %q; the editor lives: %v", ran(), tools.Alive(editor))
	}
}

const rawHello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func TestTheFrontExitsWhenItsInputClosesAndItsCommandStops(t *testing.T) {
	w := newWorld(t)
	front := w.command("mcp")
	input, err := front.StdinPipe()
	w.must(errors.Join(err, front.Start()))
	_, err = io.WriteString(input, rawHello+`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"bash","arguments":{"command":"t-wait >pid"}}}
`)
	var pid int
	w.eventually("the command's start", func() bool {
		text, _ := os.ReadFile(filepath.Join(w.project, "pid"))
		n, _ := fmt.Sscanf(string(text), "pid=%d\n", &pid)
		return n == 1
	})
	// Had the front waited for the call, the command would have become a job, and would live on.
	w.must(errors.Join(err, input.Close(), front.Wait()))
	w.gone(pid)
}

func TestCallsSentTogetherRunInTheirOrder(t *testing.T) {
	w := newWorld(t)
	front := w.command("mcp")
	input, err := front.StdinPipe()
	w.must(errors.Join(err, front.Start()))
	messages, want := rawHello, ""
	for i := range 30 {
		messages += fmt.Sprintf(`{"jsonrpc":"2.0","id":"%d","method":"tools/call","params":{"name":"bash","arguments":{"command":"echo %[1]d >>order"}}}`+"\n", i)
		want += fmt.Sprintln(i)
	}
	_, err = io.WriteString(input, messages)
	var got []byte
	w.eventually("all calls", func() bool { got, _ = os.ReadFile(filepath.Join(w.project, "order")); return len(got) == len(want) })
	if w.must(errors.Join(err, input.Close(), front.Wait())); string(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestACommandCannotReachTheDaemon(t *testing.T) {
	w := newWorld(t, "GBSH_POLICY=off")
	a := w.agent()
	for _, command := range []string{"gbsh ls", "unset GBSH_SESSION; gbsh run 'echo out'", "gbsh daemon stop"} {
		w.has(a.bash(command), "exited", "inside a gbsh shell", "[exit code: 1]")
	}
}

func TestOnlyTheOwnerCanConnect(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the rig has one user, and does not enforce access lists")
	}
	w := newWorld(t)
	w.cli("run", "true")
	for _, dir := range []string{"", "run", "logs", "audit"} {
		if info, err := os.Stat(filepath.Join(w.gbshHome, dir)); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%q: %v, %v", dir, info, err)
		}
	}
}
