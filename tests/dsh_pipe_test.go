package tests

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"gbsh/tests/tools"
)

const fullAccess = "danger-full-access"

// dshPlugin does what the plugin does in DSH, on the private pipe.
type dshPlugin struct {
	*world
	in      io.WriteCloser
	replies chan dshReply
	lastID  int

	sandbox   args
	variable  string   // DSH_VARIABLE
	outcomes  []string // for the next questions; without one there is nobody to ask
	questions []string
}

type dshReply struct {
	ID       int
	Question *struct{ Reason, Mode string }
	Result   struct {
		Text, Status, Job string
		ExitCode          *int `json:"exit_code"`
	}
	Error string
}

// brokenSandbox is a wrapper that ends without starting bash, as DSH's does on Windows.
func brokenSandbox(mode string) args {
	if mode == fullAccess {
		return args{"mode": mode}
	}
	return args{"mode": mode, "wrap": []string{filepath.Join(binDir, tools.Exe("t-args")), mode}}
}

func (w *world) dsh(mode string, flags ...string) *dshPlugin {
	w.Helper()
	cmd := w.command(append([]string{"dsh"}, flags...)...)
	in, err := cmd.StdinPipe()
	w.must(err)
	out, err := cmd.StdoutPipe()
	w.must(err)
	w.must(cmd.Start())
	p := &dshPlugin{world: w, in: in, replies: make(chan dshReply, 16), sandbox: brokenSandbox(mode)}
	go func() {
		defer close(p.replies)
		for lines := json.NewDecoder(out); ; {
			var reply dshReply
			if lines.Decode(&reply) != nil {
				_ = cmd.Wait()
				return
			}
			p.replies <- reply
		}
	}()
	w.Cleanup(p.quit)
	return p
}

func (p *dshPlugin) quit() {
	_ = p.in.Close()
	for range p.replies {
	}
}

func (p *dshPlugin) send(message args) {
	p.Helper()
	message["id"] = p.lastID
	p.must(json.NewEncoder(p.in).Encode(message))
}

// begin sends a message for an agent, which is "parent/child" for a subagent.
func (p *dshPlugin) begin(op, who, tool string, arguments args) {
	p.Helper()
	root, _, _ := strings.Cut(who, "/")
	p.lastID++
	p.send(args{"op": op, "tool": tool, "arguments": arguments, "sandbox": p.sandbox,
		"agent": args{"id": who, "root": root, "workspace": p.project, "env": args{"DSH_VARIABLE": p.variable}}})
}

func (p *dshPlugin) await() result {
	p.Helper()
	for {
		select {
		case reply, open := <-p.replies:
			if !open {
				p.Fatal("gbsh dsh has ended")
			}
			if reply.Question == nil {
				return result{Text: cmp.Or(reply.Error, reply.Result.Text), Failed: reply.Error != "", Status: reply.Result.Status, Job: reply.Result.Job, ExitCode: reply.Result.ExitCode}
			}
			answer := args{"op": "answer", "sandbox": brokenSandbox(reply.Question.Mode)}
			if p.questions = append(p.questions, reply.Question.Reason); len(p.outcomes) > 0 {
				answer["outcome"], p.outcomes = p.outcomes[0], p.outcomes[1:]
			}
			p.send(answer)
		case <-time.After(2 * patience):
			p.Fatal("gbsh dsh does not answer")
		}
	}
}

func (p *dshPlugin) call(who, tool string, arguments args) result {
	p.Helper()
	p.begin("call", who, tool, arguments)
	return p.await()
}

func (p *dshPlugin) bash(who, command string) result {
	p.Helper()
	return p.call(who, "bash", args{"command": command})
}

// asked checks that the questions since the last check hold these parts, one each.
func (p *dshPlugin) asked(parts ...string) {
	p.Helper()
	if len(p.questions) != len(parts) {
		p.Fatalf("the questions were %q, want %q", p.questions, parts)
	}
	for i, part := range parts {
		p.has(result{Text: p.questions[i]}, "", part)
	}
	p.questions = nil
}

func (p *dshPlugin) neverWritten(name string) {
	p.Helper()
	if _, err := os.Stat(filepath.Join(p.project, name)); err == nil {
		p.Errorf("%s was written", name)
	}
}

// pid waits until a job of t-wait has said who it is.
func (p *dshPlugin) pid(who string, r result) int {
	p.Helper()
	if !strings.Contains(r.Text, "pid=") {
		r = p.call(who, "bash_output", args{"job": r.Job, "until": `pid=\d+\s`})
	}
	return (&agent{world: p.world}).number(r, "pid")
}

func escalating(mode string, arguments args) args {
	arguments["sandbox_permissions"], arguments["justification"] = mode, "it is needed"
	return arguments
}

func TestDSHDescription(t *testing.T) {
	w := newWorld(t)
	described := w.cli("dsh", "--describe").stdout
	w.has(result{Text: described}, "", `"bash_output"`, "Each agent has its own shell", `"justification"`)
	if strings.Contains(described, "not PowerShell") != (runtime.GOOS == "windows") {
		t.Errorf("the prompt does not fit the system: %s", described)
	}
	w.env = append(w.env, "GBSH_BASH="+filepath.Join(w.home, "missing"))
	if got := w.cli("dsh", "--describe"); got.code == 0 {
		t.Errorf("without a bash: %+v", got)
	}
}

func TestDSHAsksOnceWhereItCannotConfine(t *testing.T) {
	p := newWorld(t).dsh("workspace-write")
	p.has(p.bash("a", "echo x > early"), "error", "nobody to ask", "unconfinedInSandboxedModes", "did not start")
	p.outcomes = []string{"allowed-once"}
	p.has(p.bash("a", "A=kept; echo x > inside"), "exited", "[unconfined")
	p.has(p.bash("a", "echo $A"), "exited", "kept\n[unconfined")
	p.has(p.bash("a/sub", "echo ${A-unset}"), "exited", "unset\n[unconfined")
	p.has(p.call("a", "bash_output", args{"job": "none"}), "error", "[unconfined")
	p.asked("WITHOUT the sandbox", "WITHOUT the sandbox")
	p.neverWritten("early")

	// The policy asks, although the user's stance is allow.
	p.has(p.bash("a", "no-such-tool one"), "approval_required", "gbsh approve", "[unconfined")
	p.outcomes = []string{"rejected", "allowed-once"}
	p.has(p.bash("a", "no-such-tool one"), "denied", "the user said no")
	p.has(p.bash("a", "no-such-tool two"), "exited", "[exit code: 127]\n[unconfined")
	p.asked("no-such-tool one", "no-such-tool one", "no-such-tool two")

	p.sandbox = brokenSandbox("read-only")
	p.has(p.bash("a", "echo x > late"), "denied", "only read-only commands", "the sandbox is now read-only", "[unconfined")
	p.has(p.bash("a", "echo $A"), "exited", "kept\n[unconfined")
	p.neverWritten("late")
	p.outcomes = []string{"allowed-once"}
	p.has(p.call("a", "bash", escalating("workspace-write", args{"command": "echo $A > granted; echo $(<granted)"})), "exited", "kept\n", "[unconfined")
	p.asked("escalate sandbox to workspace-write")

	// Another session is asked for itself, and its "no" holds too. Single calls can still be approved.
	p.outcomes = []string{"rejected", "allowed-once"}
	for _, who := range []string{"b", "b", "b/sub"} {
		p.has(p.bash(who, "echo hi"), "error", "has declined")
	}
	p.has(p.call("b", "bash", escalating(fullAccess, args{"command": "no-such-tool"})), "exited", "[exit code: 127]", "ran with "+fullAccess)
	p.has(p.bash("b", "echo hi"), "error", "has declined")
	p.asked("WITHOUT the sandbox", "escalate sandbox to "+fullAccess)
}

func TestDSHStandingConsent(t *testing.T) {
	w := newWorld(t)
	p := w.dsh("workspace-write", "--unconfined")
	p.variable = "first"
	p.has(p.bash("a", "A=kept; echo $DSH_VARIABLE"), "exited", "first\n[unconfined")
	for _, p.sandbox = range []args{{"mode": "read-only"}, {"mode": "unheard-of", "failure": "no runner"}, {"mode": "read-only", "wrap": []string{"missing"}}} {
		p.has(p.bash("b", "echo x > late"), "denied", "[unconfined")
	}
	p.asked()
	p.quit()

	// A restarted DSH has another wrapper on Windows, which is no reason to restart the shell.
	p = w.dsh("workspace-write", "--unconfined")
	p.variable, p.sandbox["wrap"] = "second", append(p.sandbox["wrap"].([]string), "other")
	if r := p.has(p.bash("a", "echo $A $DSH_VARIABLE"), "exited", "kept second\n", "resumed session"); strings.Contains(r.Text, "restarted") {
		t.Error(r.Text)
	}
	p.quit()

	p = w.dsh("workspace-write")
	p.has(p.bash("a", "echo $A"), "error", "nobody to ask")
}

func TestDSHFullAccessReplacesAsking(t *testing.T) {
	w := newWorld(t, "GBSH_POLICY=ask")
	w.configure(`deny = ["t-count"]`)
	p := w.dsh(fullAccess)
	if r := p.bash("a", "no-such-tool 2>/dev/null || echo hi"); r.Text != "hi\n" {
		t.Errorf("got %+v", r)
	}
	p.has(p.bash("a", "t-count"), "denied", "the user's rule")
	p.asked()
	w.has(result{Text: w.cli("audit", "--json").stdout}, "", "no-such-tool", "t-count", "dsh ("+fullAccess+")")
}

func TestDSHEscalationIsForOneCall(t *testing.T) {
	p := newWorld(t).dsh("workspace-write", "--unconfined")
	p.has(p.call("a", "bash", args{"command": "true", "sandbox_permissions": fullAccess}), "error", "go together")
	for _, mode := range []string{"read-only", "workspace-write", "root"} {
		p.has(p.call("a", "bash", escalating(mode, args{"command": "true"})), "error", "not a mode that is wider")
	}
	p.has(p.call("a", "bash_info", escalating(fullAccess, args{})), "error", "unknown argument")
	p.asked()

	p.outcomes = []string{"allowed-once", "allowed-once"}
	job := p.call("a", "bash", escalating(fullAccess, args{"command": `echo ready; read -r line; echo "got $line"`, "run_in_background": true})).Job
	p.has(p.call("a", "bash_input", args{"job": job, "text": "unasked\n"}), "error", "granted for one call")
	r := p.call("a", "bash_input", escalating(fullAccess, args{"job": job, "text": "asked\n"}))
	r.Text += p.call("a", "bash_output", args{"job": job, "wait_ms": 30000}).Text
	p.has(result{Text: r.Text}, "", "got asked")
	p.asked("escalate", "escalate")
}

func TestDSHSessionsAreNotShared(t *testing.T) {
	w := newWorld(t)
	p, other := w.dsh(fullAccess), w.agent()
	ours := p.call("a", "bash", args{"command": "t-wait", "run_in_background": true})
	theirs := other.call("bash", args{"command": "t-wait", "run_in_background": true})
	pid := p.pid("a", ours)
	for _, call := range []struct {
		tool      string
		arguments args
	}{
		{"bash_input", args{"job": ours.Job, "keys": "ctrl-c"}}, {"bash_output", args{"job": ours.Job}},
		{"bash_kill", args{"job": ours.Job}}, {"bash_kill", args{"session": "my-project"}},
	} {
		w.has(other.call(call.tool, call.arguments), "error", "not yours")
		w.has(p.call("a/sub", call.tool, call.arguments), "error", "not yours")
	}
	w.has(other.call("bash", args{"command": "true", "session": "my-project"}), "error", "not yours")
	w.has(p.call("a", "bash", args{"command": "true", "session": theirs.Session}), "error", "one shell")
	w.has(p.call("a", "bash_input", args{"job": theirs.Job, "text": "x"}), "error", "not yours")
	if r := w.has(p.call("a", "bash_info", args{}), "", ours.Job); strings.Contains(r.Text, theirs.Session) || !tools.Alive(pid) {
		t.Errorf("process %d should live, and be all that is in %q", pid, r.Text)
	}

	// A person may step in.
	w.cli("run", "-s", "my-project", "A=person")
	w.has(p.bash("a", "echo $A"), "exited", "person\n", "a person ran")

	p.sandbox = brokenSandbox("read-only")
	p.begin("mode", "a", "", nil)
	p.await()
	w.gone(pid)
}

func TestDSHSubagentAndCancel(t *testing.T) {
	w := newWorld(t)
	p := w.dsh(fullAccess)
	start := func(who string) int {
		return p.pid(who, p.call(who, "bash", args{"command": "t-wait", "run_in_background": true}))
	}
	parent, first, second := start("a"), start("a/1"), start("a/2")
	for _, who := range []string{"a/1", "a"} {
		p.begin("gone", who, "", nil)
		p.await()
	}
	w.gone(first)

	p.begin("call", "a", "bash", args{"command": "A=kept; echo > begun; t-sleep 600; echo > after"})
	w.eventually("the command's start", func() bool { _, err := os.Stat(filepath.Join(w.project, "begun")); return err == nil })
	p.send(args{"op": "cancel"})
	w.has(p.await(), "error", "canceled")
	w.has(p.bash("a", "echo $A"), "exited", "kept\n")
	p.neverWritten("after")

	p.quit()
	if w.gone(second); !tools.Alive(parent) {
		t.Error("the top-level session's job has ended")
	}
}
