package daemon

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gbsh/cmd/gbsh/internal/audit"
	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/reply"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/marker"
	"gbsh/session"
	"gbsh/syntax"
)

// refusal is the result of a command that the gate did not let through.
type refusal struct{ wire.Result }

func (r *refusal) Error() string { return r.Text }

// approval is a question that waits for the person, or their "no" that waits for the repeated call.
type approval struct {
	wire.Approval
	request policy.Request
	refused bool
}

// gate judges the request's command as it leaves the queue.
func (r *request) gate(h *hosted) func(id, dir string, state *session.State) error {
	return func(id, dir string, state *session.State) error {
		call := syntax.Call{Command: r.Command, Env: r.variables()}
		if r.Cwd != "" {
			call.Cwd = dir
		}
		verdict, entry := syntax.JudgeCall(call, r.shell(h, state)), r.entry(h, id, dir)
		if verdict.SyntaxError && r.Caller.Config.Policy != string(policy.StanceOff) {
			if message := h.SyntaxError(r.Command); message != "" {
				entry.Class, entry.Decision, entry.Reason = verdict.Class.String(), string(policy.Deny), "syntax error"
				_ = r.daemon.audit.Write(entry)
				text := reply.Join(fmt.Sprintf("[stderr]\n%.200s", strings.ToValidUTF8(message, "?")), "[exit code: 2]")
				return &refusal{wire.Result{Text: text, Status: string(session.Exited), Job: id, ExitCode: 2, StderrBytes: int64(len(message))}}
			}
		}
		// The person sees, and "once" is tied to, the variables too.
		var shown strings.Builder
		for _, v := range r.Env {
			if v.Unset {
				fmt.Fprintf(&shown, "unset %s; ", v.Name)
			} else {
				fmt.Fprintf(&shown, "export %s=%s; ", v.Name, marker.Quote(v.Value))
			}
		}
		if refused := r.decide(h, entry, shown.String()+r.Command, verdict); refused != nil {
			return refused
		}
		return nil
	}
}

// gateInput judges keys for a job. Those that only answer a prompt may be a password, and are not recorded.
func (r *request) gateInput(t *tracked) *refusal {
	t.mu.Lock()
	job := syntax.Job{Command: t.Text, Typed: t.typed}
	t.mu.Unlock()
	job.Programs = t.Programs()
	shell := r.shell(t.host, t.host.State())
	shell.Dir = t.Dir
	entry := r.entry(t.host, t.ID, t.Dir)
	entry.Input, entry.Command = true, fmt.Sprintf("(%d bytes of input)", len(r.Keys))
	return r.decide(t.host, entry, fmt.Sprintf("# typed to %s\n%s", summary(t.Text), r.Keys), syntax.JudgeInput(string(r.Keys), job, shell))
}

func (r *request) shell(h *hosted, state *session.State) syntax.Shell {
	shell := policy.NewShell(r.daemon.Endpoint.Home, r.Caller.Project)
	shell.Dir, shell.Root, shell.Started = state.Dir, h.bash.Root, h.started
	// The daemon's own folders are those of whoever started it.
	shell.Home, shell.Temp = cmp.Or(h.home, shell.Home), cmp.Or(h.temp, shell.Temp)
	shell.Lookup = func(name string) syntax.Binding {
		v := state.Variable(name)
		return syntax.Binding{Value: v.Value, Set: v.Set, Unexported: v.Set && !v.Exported, Array: v.Array, Function: state.Function(name), Alias: state.Alias(name)}
	}
	return shell
}

func (r *request) entry(h *hosted, id, dir string) audit.Entry {
	entry := audit.Entry{Event: audit.Decision, Job: id, Session: h.name, Client: r.Caller.Client, Command: r.Command, Dir: dir}
	for _, v := range r.Env {
		entry.Env, entry.EnvValues = append(entry.Env, v.Name), append(entry.EnvValues, v.Value)
	}
	return entry
}

func (r *request) decide(h *hosted, entry audit.Entry, shown string, verdict syntax.Verdict) *refusal {
	question := policy.Request{Command: shown, Dir: entry.Dir, Project: r.Caller.Project, Session: h.name, Verdict: verdict}
	decision := policy.Of(r.Caller.Config, r.daemon.grants).Decide(question)
	result := wire.Result{Job: entry.Job, ExitCode: session.NoExitCode}
	if decision.Action == policy.Ask {
		var refused bool
		if result.Approval, refused = h.ask(question, decision.Reason, r.Caller.Client); refused {
			decision = policy.Decision{Action: policy.Deny, Reason: "the user said no"}
		}
	}
	entry.Class, entry.Decision, entry.ApprovedBy = verdict.Class.String(), string(decision.Action), decision.By
	if !entry.Input { // it would quote the keys
		entry.Reason = decision.Reason
	}
	_ = r.daemon.audit.Write(entry) // a full disk must not stop the commands that could clear it
	switch decision.Action {
	case policy.Ask:
		result.Status, result.Text = wire.ApprovalRequired, fmt.Sprintf("[approval required, so nothing ran: %.200s. Tell the user why it is needed, and ask them to run "+
			"'gbsh approve' in a terminal, or to answer in 'gbsh attach %s'. Then repeat this call unchanged; do not work around it]", decision.Reason, h.name)
	case policy.Deny:
		result.Status, result.Text = wire.Denied, fmt.Sprintf("[denied, so nothing ran: %.200s. Do not work around it]", decision.Reason)
	default:
		return nil
	}
	return &refusal{result}
}

// ask leaves a question for the person, or takes their "no" to it.
func (h *hosted) ask(question policy.Request, reason, client string) (_ wire.Approval, refused bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.Wake()
	a := &approval{request: question, Approval: wire.Approval{
		ID: rand.Text(), Session: h.name, Client: client, Command: question.Command, Dir: question.Dir, Reason: reason, Covers: policy.Covers(question),
	}}
	if i := slices.IndexFunc(h.approvals, func(old *approval) bool { return old.Command == a.Command && old.Dir == a.Dir }); i >= 0 {
		old := h.approvals[i]
		if h.approvals = slices.Delete(h.approvals, i, i+1); old.refused {
			return wire.Approval{}, true
		}
		if old.Reason == a.Reason && old.Covers == a.Covers { // else the person may be looking at what no longer holds
			a.ID = old.ID
		}
	}
	h.approvals = append(slices.Delete(h.approvals, 0, max(0, len(h.approvals)-9)), a)
	return a.Approval, false
}

func (r *request) approve() (wire.Response, error) {
	for _, h := range r.daemon.all() {
		h.mu.Lock()
		i := slices.IndexFunc(h.approvals, func(a *approval) bool { return a.ID == r.Approval && !a.refused })
		if i < 0 {
			h.mu.Unlock()
			continue
		}
		defer h.Wake()
		defer h.mu.Unlock()
		a := h.approvals[i]
		if a.refused = r.Scope == ""; a.refused {
			return wire.Response{}, nil
		}
		h.approvals = slices.Delete(h.approvals, i, i+1)
		return wire.Response{}, r.daemon.grants.Add(a.request, policy.Scope(r.Scope), r.By)
	}
	return wire.Response{}, errors.New("that question was already answered or withdrawn")
}
