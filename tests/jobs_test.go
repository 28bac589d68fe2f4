package tests

import (
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gbsh/tests/tools"
)

func TestALongCommandRunsOnAsAJob(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	a.want("x=kept", "")
	r := w.has(a.call("bash", args{"command": "echo a; t-until go; echo b", "wait_ms": 500}), "running", "a\n[still running as job ")
	w.has(a.bash("x=lost"), "busy", r.Job, "bash_kill")
	w.has(a.call("bash_info", nil), "", "(yours): running", r.Job)
	aside := w.has(a.call("bash", args{"command": "echo $x; : >go", "run_in_background": true, "wait_ms": 40000}), "exited", "kept\n")
	if end := a.call("bash_output", args{"job": r.Job}); end.Text != "b\n[exit code: 0]" || end.code() != 0 || aside.Job == r.Job {
		t.Errorf("got %+v", end)
	}
	a.want("echo $x", "kept\n")
}

func TestTimeoutKillAndCancel(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	a.want("x=kept", "")
	stopped := func(r result, status string, pid int) {
		t.Helper()
		if w.has(r, status); tools.Alive(pid) || strings.Contains(r.Text, "DEPLOY") {
			t.Errorf("process %d lives: %v; %q", pid, tools.Alive(pid), r.Text)
		}
		a.want("echo $x", "kept\n")
	}
	r := a.call("bash", args{"command": "t-wait catch; echo DEPLOY", "timeout_ms": 2000, "wait_ms": 0})
	pid := a.number(r, "pid")
	stopped(w.has(a.call("bash_output", args{"job": r.Job}), "timed_out", "caught", "[timed out"), "timed_out", pid)

	r = a.call("bash", args{"command": "sh -c 't-wait ignore' | t-cat; echo DEPLOY", "wait_ms": 0})
	pid = a.number(r, "pid")
	ctx, cancel := context.WithCancel(context.Background())
	go a.try(ctx, "bash_output", args{"job": r.Job}) //nolint:errcheck // it is cancelled
	w.has(a.call("bash_output", args{"job": r.Job, "wait_ms": 200}), "running")
	cancel()
	w.has(a.call("bash_output", args{"job": r.Job, "wait_ms": 500}), "running")
	stopped(a.call("bash_kill", args{"job": r.Job}), "killed", pid)

	r = a.call("bash", args{"command": "t-wait; echo DEPLOY", "wait_ms": 0})
	pid = a.number(r, "pid")
	if r = a.call("bash_input", args{"job": r.Job, "keys": []string{"ctrl-c"}}); r.code() != 130 {
		t.Errorf("Ctrl-C: %+v", r)
	}
	stopped(r, "exited", pid)

	ctx, cancel = context.WithCancel(context.Background())
	go a.try(ctx, "bash", args{"command": "t-wait >pid; x=lost"}) //nolint:errcheck // it is cancelled
	other := a.call("bash", args{"command": `t-until pid; until [[ -s pid ]]; do t-sleep 0.01; done; t-cat <pid`, "session": "other"})
	cancel()
	w.gone(a.number(other, "pid"))
	a.want("echo $x", "kept\n")
}

func greeting(port int) string {
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err.Error()
	}
	defer conn.Close() //nolint:errcheck // only read
	text, _ := io.ReadAll(conn)
	return string(text)
}

func TestAServerInTheBackground(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	started := w.has(a.call("bash", args{"command": "t-serve", "run_in_background": true}), "running", "background")
	plain := w.has(a.bash("t-serve & echo up"), "exited", "up\n")
	plain.Job = regexp.MustCompile(`left running is job (\S+):`).FindStringSubmatch(plain.Text)[1]
	pids, ports := map[string]int{}, map[string]int{}
	for _, r := range []result{started, plain} {
		pids[r.Job], ports[r.Job] = a.number(r, "pid"), a.number(r, "port")
	}
	a.close()

	a = w.agent()
	w.has(a.bash("jobs"), "exited", "Running", "job "+started.Job+" is running", "job "+plain.Job+" is running")
	for job, port := range ports {
		if got := greeting(port); got != "hello" {
			t.Fatalf("job %s says %q", job, got)
		}
		w.has(a.call("bash_output", args{"job": job, "until": "served"}), "running", "served\n")
		a.want("echo own", "own\n")
		if w.has(a.call("bash_kill", args{"job": job}), "killed"); tools.Alive(pids[job]) || greeting(port) == "hello" {
			t.Errorf("job %s outlived its kill", job)
		}
	}
	a.want("echo own", "own\n")
}

func TestAJobThatEndsUnseenIsToldOnce(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	r := a.call("bash", args{"command": "t-until go; exit 4", "run_in_background": true})
	w.write(filepath.Join(w.project, "go"), "")
	w.eventually("the job's end", func() bool { return strings.Contains(a.call("bash_info", nil).Text, "exit code: 4") })
	a.want("echo hi", "hi\n[job "+r.Job+" (t-until go; exit 4) is over: exit code: 4]")
	a.want("echo hi", "hi\n")
}

func TestPromptsAreAnsweredAndNotRecorded(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	r := w.has(a.bash(`read -rsp 'Passphrase: ' v; echo ${#v}`), "waiting_input", "Passphrase:", "bash_input")
	w.has(a.call("bash_input", args{"job": r.Job, "text": "hunter2", "keys": []string{"enter"}}), "exited", "7\n")
	r = w.has(a.bash(`printf 'Password: ' >/dev/tty; read -rs v </dev/tty; t-ask 'Sure? [y/N] '`), "waiting_input", "[terminal]\nPassword:")
	w.has(a.call("bash_input", args{"job": r.Job, "text": "hunter2\n"}), "waiting_input", "Sure? [y/N]")
	w.has(a.call("bash_input", args{"job": r.Job, "text": "y\n"}), "exited", "got y\n")
	w.has(a.call("bash_input", args{"job": r.Job, "text": "y\n"}), "error", "has ended")
	r = w.has(a.bash(`echo "a <b"; awk 1; echo end`), "waiting_input", "a <b\n")
	w.has(a.call("bash_input", args{"job": r.Job, "keys": []string{"ctrl-d"}}), "exited", "end\n")
	w.cli("daemon", "stop")
	w.nowhere("hunter2")
}

func TestFullScreenProgramsAreRendered(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	r := a.call("bash", args{"tty": true, "command": `printf 'one\ntwo\n\e[2A\e[31mONE\e[m\n\n'; read -rsn1 k; printf '\e[2J\e[3;5Hkey %s\n' $k`})
	if w.has(r, "waiting_input"); !strings.HasPrefix(r.Text, "ONE\ntwo\n[job") {
		t.Errorf("got %q", r.Text)
	}
	w.has(a.call("bash_input", args{"job": r.Job, "text": "q"}), "exited", "\n    key q\n")
	a.want("echo $TERM", "dumb\n")
}

func TestRealProgramsCanBeDriven(t *testing.T) {
	w := newWorld(t, "GBSH_POLICY=off")
	w.write(filepath.Join(w.project, "file"), strings.Repeat("line\n", 100)+"last\n")
	for _, c := range []struct {
		command string
		tty     bool
		steps   [][2]string // what shows, and what is then typed
	}{
		{"python3 -q", false, [][2]string{{">>>", "6*7\n"}, {"42", "\x03"}, {"KeyboardInterrupt", "exit()\n"}}},
		{"python3 -q", true, [][2]string{{">>>", "6*7\n"}, {">>> 6*7\n42\n>>>", "\x04"}}},
		{"node", true, [][2]string{{">", "6*7\n"}, {"42", "\x03"}, {"To exit", ".exit\n"}}},
		{"less file", true, [][2]string{{"line\nfile", "G"}, {"last\n(END)", "q"}}},
		{"vim -u NONE file", true, [][2]string{{"line\nline", "Gonew\x1b"}, {"last\nnew", ":q!\n"}}},
		{"top -d 9", true, [][2]string{{"PID", "q"}}},
	} {
		t.Run(c.command, func(t *testing.T) {
			a := w.in(t).agent()
			if a.bash("type "+strings.Fields(c.command)[0]).code() != 0 || runtime.GOOS != "linux" {
				t.Skip("it is not installed, or only Linux shows that it waits")
			}
			r := a.call("bash", args{"command": c.command, "tty": c.tty})
			for _, step := range c.steps {
				for shown := r.Text; !strings.Contains(shown, step[0]); shown += r.Text {
					if r = a.call("bash_output", args{"job": r.Job, "wait_ms": 10000}); strings.HasPrefix(r.Text, "[job") || r.code() >= 0 {
						t.Fatalf("%q never showed, in %q", step[0], shown)
					}
				}
				if a.has(r, "waiting_input"); strings.Contains(r.Text, "\x1b") {
					t.Errorf("escape codes in %q", r.Text)
				}
				r = a.call("bash_input", args{"job": r.Job, "text": step[1]})
			}
			a.has(a.call("bash_output", args{"job": r.Job, "wait_ms": 10000}), "exited", "[exit code: 0]")
		})
	}
}

func TestProgressIsReported(t *testing.T) {
	w := newWorld(t)
	a := w.agentWith(connection{options: mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
		if r.Params.ProgressToken == "token" {
			w.write(filepath.Join(w.project, "go"), "")
		}
	}}})
	params := &mcp.CallToolParams{Name: "bash", Arguments: args{"command": "t-until go; echo told"}}
	params.SetProgressToken("token")
	if reply, err := a.session.CallTool(context.Background(), params); err != nil || reply.Content[0].(*mcp.TextContent).Text != "told\n" {
		t.Errorf("got %+v, %v", reply, err)
	}
}
