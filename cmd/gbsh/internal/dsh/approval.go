package dsh

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"gbsh/cmd/gbsh/internal/agent"
	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
)

// The outcomes of DSH's approval that are a person's answer. With any other, nobody has decided.
const allowed, rejected = "allowed-once", "rejected"

// ask puts a question through DSH's approval.
func (c *call) ask(q question) message {
	c.send(reply{ID: c.ID, Question: &q})
	select {
	case answer := <-c.answers:
		return answer
	case <-c.Done():
		return message{}
	}
}

// escalate obtains a wider mode for this call.
func (c *call) escalate(request agent.Call, asked escalation) error {
	switch mode := c.Sandbox.Mode; {
	case asked.Mode == "" || strings.TrimSpace(asked.Justification) == "":
		return errors.New("sandbox_permissions and justification go together")
	case !asked.Mode.Exceeds(mode):
		return fmt.Errorf("sandbox_permissions %.40q is not a mode that is wider than the present %s", asked.Mode, mode)
	}
	// DSH shows the call itself beside this.
	what := "The command runs with the shell's present variables, functions and aliases."
	if request.Op == wire.Input {
		what = "This types to a running command."
	}
	reason := fmt.Sprintf("escalate sandbox to %s: %s (%s)", asked.Mode, policy.Show(asked.Justification), what)
	switch answer := c.ask(question{Reason: reason, Mode: asked.Mode}); answer.Outcome {
	case allowed:
		c.wider, answer.Sandbox.Mode = &answer.Sandbox, asked.Mode
		return nil
	case rejected:
		return fmt.Errorf("the user rejected escalating this command to %s; do not work around it", asked.Mode)
	}
	return fmt.Errorf("escalating to %s needs the user's approval, and there is nobody to ask", asked.Mode)
}

// consent is a top-level session's answer, for its subagents too, to whether bash may run where it cannot be confined.
type consent struct {
	given   atomic.Bool
	asking  chan struct{} // a lock that a cancelled call does not wait for
	refused bool
}

func newConsent(given bool) *consent {
	c := &consent{asking: make(chan struct{}, 1)}
	c.given.Store(given)
	return c
}

// obtainConsent asks, unless the user has answered before.
func (c *call) obtainConsent(failure string) error {
	consent := c.member.consent
	select {
	case consent.asking <- struct{}{}:
		defer func() { <-consent.asking }()
	case <-c.Done():
		return c.Err()
	}
	if !consent.given.Load() && !consent.refused {
		answer := c.ask(question{Root: true, Reason: "DSH's sandbox cannot run bash on this machine. Run bash WITHOUT the sandbox for the rest of this session, " +
			"subagents included? gbsh then judges each command by its text: it asks before a risky one, and in read-only mode runs only those that read. " +
			"That guards against mistakes, but confines nothing."})
		consent.given.Store(answer.Outcome == allowed)
		consent.refused = answer.Outcome == rejected
	}
	if consent.given.Load() {
		return nil
	}
	why := "there is nobody to ask whether it may run unconfined"
	if consent.refused {
		why = "the user has declined to run it unconfined in this session"
	}
	return fmt.Errorf("nothing ran: DSH's sandbox cannot run bash here, and %s. Tell the user the choices: approve single calls "+
		"(sandbox_permissions: %s), switch this session to full access (DSH_PERMISSION_MODE=%[2]s), or set unconfinedInSandboxedModes: true "+
		"for the gbsh plugin, which 'gbsh init dsh' offers. The cause: %.400s", why, wire.FullAccess, failure)
}

// approve puts a question of gbsh's own policy to the user, and reports whether it was answered. If not, it stays open for `gbsh approve`.
func (c *call) approve(a wire.Approval) bool {
	request := wire.Request{Op: wire.Approve, Approval: a.ID, By: "dsh approval"}
	switch c.ask(question{Reason: fmt.Sprintf("%s: run in %s?\n%s", a.Reason, policy.Show(a.Dir), policy.ShowLines(a.Command, "    "))}).Outcome {
	case allowed:
		request.Scope = string(policy.Once)
	case rejected:
	default:
		return false
	}
	_, _ = c.Call(c, request, nil) // it may have been answered in a terminal meanwhile
	return true
}
