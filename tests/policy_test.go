package tests

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The commands that need approval here name programs that do not exist, so approving them runs nothing.

func TestApprovalByElicitation(t *testing.T) {
	for _, protocol := range []string{"2025-06-18", "2026-07-28"} {
		w := newWorld(t, "GBSH_POLICY=")
		var answer *mcp.ElicitResult
		var asked string
		c := connection{protocol: protocol, options: mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked = r.Params.Message
			return answer, nil
		}}}
		a := w.agentWith(c)
		step := func(command, action, choice, status string) {
			t.Helper()
			answer, asked = &mcp.ElicitResult{Action: action}, ""
			if choice != "" {
				answer.Content = args{"choice": choice}
			}
			if w.has(a.bash(command), status); (asked != "") != (action != "") || strings.Contains(asked, "\x1b") {
				t.Errorf("protocol %s, %q: asked %q", protocol, command, asked)
			}
		}
		step("echo hi >notes", "", "", "exited")
		step("no-such-tool '\x1b[2J'", "accept", "once", "exited")
		step("no-such-tool '\x1b[2J'", "decline", "", "denied")
		step("no-such-tool one", "accept", "no", "denied")
		step("no-such-tool one", "cancel", "", "approval_required")
		step("no-such-tool one", "accept", "session", "exited")
		step("no-such-tool one", "", "", "exited")
		step("no-other-tool 0", "accept", "always", "exited")
		w.cli("daemon", "stop")
		a = w.agentWith(c)
		step("no-other-tool 0", "", "", "exited")
		step("no-such-tool one", "decline", "", "denied")
		if log := w.cli("audit", "--json").stdout; !strings.Contains(log, `"approved_by":"elicitation`) || !strings.Contains(log, `"exit_code":0`) {
			t.Errorf("the audit log: %s", log)
		}
	}
}

func TestTheLivingShellIsJudged(t *testing.T) {
	w := newWorld(t, "GBSH_POLICY=")
	a := w.agent()
	w.has(a.bash("no-such-tool"), "approval_required", "gbsh approve", "no-such-tool")
	a.want("pwd() { no-such-tool; }; word=echo; alias true=no-such-tool", "")
	w.has(a.bash("pwd"), "approval_required")
	w.has(a.bash("true"), "approval_required")
	a.want("$word hi", "hi\n")
	a.want("word=no-such-tool", "")
	w.has(a.bash("$word hi"), "approval_required")
	w.has(a.call("bash", args{"command": "$other hi", "env": args{"other": "no-such-tool"}}), "approval_required")

	w.configure(`deny = ["echo forbidden"]` + "\n" + `allow = ["no-other-tool"]`)
	w.has(a.bash("echo forbidden >made"), "denied")
	w.has(a.bash("no-other-tool 0"), "exited", "not found")
	w.has(a.bash(`echo x >>"$GBSH_HOME/config.toml"`), "approval_required")
	if _, err := os.Stat(filepath.Join(w.project, "made")); err == nil {
		t.Error("a denied command ran")
	}
	w.has(a.call("bash_info", args{"topic": "policy"}), "", "ask", "echo forbidden")
}

func TestInputToAShellIsJudged(t *testing.T) {
	w := newWorld(t, "GBSH_POLICY=")
	a := w.agentWith(connection{options: mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		if strings.Contains(r.Params.Message, "no-such-tool") {
			return &mcp.ElicitResult{Action: "decline"}, nil
		}
		return &mcp.ElicitResult{Action: "accept", Content: args{"choice": "once"}}, nil
	}}})
	r := w.has(a.bash("bash --norc --noediting"), "waiting_input")
	w.has(a.call("bash_input", args{"job": r.Job, "text": "echo $((6 * 7))\n"}), "waiting_input", "42")
	w.has(a.call("bash_input", args{"job": r.Job, "text": "no-such-tool\n"}), "denied")
	w.has(a.call("bash_kill", args{"job": r.Job}), "killed")
	a.want("echo on", "on\n")
}

func TestTheAuditLogHasNoSecrets(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	r := a.call("bash", args{"command": "API_TOKEN=s3cr3tvalue; (exit 5)", "env": args{"PLAIN": "s3cr3tvalue"}})
	w.cli("run", "echo own")
	w.cli("daemon", "stop")
	log := w.cli("audit", "--json").stdout
	for _, part := range []string{`"job":"` + r.Job + `"`, `"client":"test-client"`, `"exit_code":5`, `"PLAIN"`, "echo own"} {
		if !strings.Contains(log, part) {
			t.Errorf("%s is not in %s", part, log)
		}
	}
	w.nowhere("s3cr3tvalue")
}
