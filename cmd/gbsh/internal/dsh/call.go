package dsh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"gbsh/cmd/gbsh/internal/agent"
	"gbsh/cmd/gbsh/internal/wire"
)

// maxReply is below the 50,000 bytes at which DSH cuts a result again.
const maxReply = 48_000

// call is a message that is being served.
type call struct {
	context.Context
	*server
	message
	member  *member
	cancel  context.CancelFunc
	answers chan message
	wider   *sandbox // granted to this call
}

// escalation is the part of a tool's arguments that only DSH has.
type escalation struct {
	Mode          wire.Mode `json:"sandbox_permissions"`
	Justification string    `json:"justification"`
}

func (c *call) serve() (result, error) {
	request, asked, err := c.parse()
	if err != nil || request.Op == "" {
		return result{}, err
	}
	if err := c.Configure(&request); err != nil {
		return result{}, err
	}
	request.Caller.Client, request.Caller.Project, request.Caller.Conversation = "dsh", c.Agent.Workspace, c.Agent.ID
	request.Caller.Config.ReplyBytes = min(request.Caller.Config.ReplyBytes, maxReply)
	if asked != (escalation{}) {
		if err := c.escalate(request, asked); err != nil {
			return result{}, err
		}
	}
	r, err := c.do(request)
	if r.Status == wire.CannotConfine {
		if err = c.obtainConsent(r.Text); err == nil {
			r, err = c.do(request)
		}
	}
	if r.Status == wire.ApprovalRequired && c.approve(r.Approval) {
		r, err = c.do(request)
	}
	if err != nil {
		return result{}, errors.New(c.annotate(request, r, err.Error()))
	}
	done := result{Text: c.annotate(request, r, r.Text), Status: r.Status, Job: r.Job}
	if r.Status != "" && r.ExitCode >= 0 {
		done.ExitCode = &r.ExitCode
	}
	return done, nil
}

// parse returns the request for the daemon, which is empty if there is nothing to do.
func (c *call) parse() (request agent.Call, asked escalation, err error) {
	switch c.Op {
	case "mode": // any request brings the shell into line
		request.Op = wire.Info
		return request, asked, nil
	case "gone":
		if c.Agent.ID != c.Agent.Root && c.member.sandbox.Load() != nil {
			request.Op = wire.Kill
		}
		return request, asked, nil
	}
	var arguments map[string]json.RawMessage
	if json.Unmarshal(c.Arguments, &arguments) != nil || json.Unmarshal(c.Arguments, &asked) != nil {
		return request, asked, errors.New("the arguments must be an object, with sandbox_permissions and justification as strings")
	}
	if c.Tool == "bash" || c.Tool == "bash_input" {
		for name := range escalationParameters {
			delete(arguments, name)
		}
	}
	shared, _ := json.Marshal(arguments) // it has just been decoded
	if request, err = agent.Parse(c.Tool, shared); err == nil && request.Op == wire.Bash && request.Session != "" {
		err = errors.New("session cannot be chosen, as each DSH agent has one shell; use run_in_background for work beside it")
	}
	return request, asked, err
}

// do sends a request under the agent's present sandbox.
func (c *call) do(request agent.Call) (wire.Result, error) {
	request.Caller.Sandbox = &wire.Sandbox{
		Confinement: c.member.sandbox.Load().confinement(), Env: c.Agent.Env, Unconfined: c.member.consent.given.Load(),
		Subagent: c.Agent.ID != c.Agent.Root, HadShell: c.Agent.History || c.member.ran.Load(),
	}
	if c.wider != nil {
		request.Caller.Sandbox.Escalation = new(c.wider.confinement())
	}
	r, err := c.Do(c, request)
	if r.Job != "" {
		c.member.ran.Store(true)
	}
	return r, err
}

func (s *sandbox) confinement() wire.Confinement {
	c := wire.Confinement{Mode: s.Mode, Failure: s.Failure}
	if len(s.Wrap) > 0 {
		// The daemon has no PATH to find it by.
		if program, err := exec.LookPath(s.Wrap[0]); err != nil {
			c.Failure = err.Error()
		} else {
			c.Wrap = append([]string{program}, s.Wrap[1:]...)
		}
	}
	return c
}

// annotate adds to a text what the sandbox had to do with it. The words for a denial are DSH's, which its models know.
func (c *call) annotate(request agent.Call, r wire.Result, text string) string {
	box := c.member.sandbox.Load()
	if c.wider != nil {
		if box = c.wider; request.Op == wire.Bash && r.Job != "" && r.Status != wire.Denied && r.Status != wire.ApprovalRequired {
			text = wire.AddNote(text, fmt.Sprintf("ran with %s in a copy of the shell, whose changes of state do not last", box.Mode))
		}
	}
	said := func(denial string) bool { return strings.Contains(strings.ToLower(r.Text), denial) }
	switch {
	case r.Unconfined:
		return wire.AddNote(text, fmt.Sprintf("unconfined: DSH's sandbox cannot run bash here, so only gbsh's command policy stands for %s mode", box.Mode))
	case request.Topic == "policy":
		return wire.AddNote(text, "in DSH the stance is allow where its sandbox holds or the user chose full access; where results are marked unconfined, it is ask")
	case r.ExitCode > 0 && slices.ContainsFunc(box.Denials, said):
		text = wire.AddNote(text, fmt.Sprintf("sandbox: file access denied under %s mode", box.Mode))
		if c.Agent.ID == c.Agent.Root { // DSH grants a subagent nothing
			text = wire.AddNote(text, "sandbox: escalation available — retry this exact command once with sandbox_permissions "+
				"(the narrowest wider mode that suffices) + justification; the approval prompt asks the user")
		}
	case text == "":
		return "(no output)"
	}
	return text
}
