// Package policy turns a verdict into a decision, by the stance, the user's rules and what
// the user has approved.
package policy

import (
	"fmt"
	"slices"

	"gbsh/cmd/gbsh/internal/config"
	"gbsh/syntax"
)

// A Stance says which classes run unasked.
type Stance string

const (
	StanceAsk      Stance = "ask"       // runs read-only and project, denies catastrophic, asks for the rest
	StanceAllow    Stance = "allow"     // runs all but catastrophic
	StanceOff      Stance = "off"       // runs everything
	StanceReadOnly Stance = "read-only" // runs read-only and denies the rest
)

// An Action is what happens to a command.
type Action string

const (
	Allow Action = "allow"
	Ask   Action = "ask"
	Deny  Action = "deny"
)

// Policy is one client's settings. An unknown stance counts as [StanceAsk].
type Policy struct {
	Stance      Stance
	Allow, Deny []string // the user's rules
	Grants      *Grants  // may be nil
}

// A Request is a judged command and where it would run.
type Request struct {
	Command string
	Dir     string
	Project string
	Session string
	Verdict syntax.Verdict
}

// A Decision is the answer to a request.
type Decision struct {
	Action Action
	Reason string // one line, safe to show
	By     string // who allowed what would otherwise be asked for; else empty
}

// Of returns the policy that a user's settings describe.
func Of(settings config.Config, grants *Grants) Policy {
	return Policy{Stance: Stance(settings.Policy), Allow: settings.Allow, Deny: settings.Deny, Grants: grants}
}

// Decide answers a request. It uses up a grant for one run, so call it once for each attempt.
func (p Policy) Decide(r Request) Decision {
	v := r.Verdict
	decision := func(a Action, f syntax.Finding, by string) Decision { return Decision{a, Show(f.Reason()), by} }
	if p.Stance == StanceOff {
		return decision(Allow, v.Finding, "")
	}
	if v.Class == syntax.Catastrophic {
		return decision(Deny, v.Finding, "")
	}
	for _, rule := range p.Deny {
		if slices.ContainsFunc(v.Calls, func(args []string) bool { return denies(rule, args) }) {
			return Decision{Action: Deny, Reason: fmt.Sprintf("the user's rule denies %q", rule)}
		}
	}
	if p.Stance == StanceReadOnly && v.Class != syntax.ReadOnly {
		return Decision{Action: Deny, Reason: Show(v.Reason()) + ", and only read-only commands may run"}
	}
	if v.Class <= syntax.Project {
		return decision(Allow, v.Finding, "")
	}
	if by, ok := p.Grants.useOnce(r); ok {
		return decision(Allow, v.Finding, by)
	}
	var open *syntax.Finding
	var approver string
	for _, f := range concerns(v) {
		if by, ok := p.covers(r, f); ok {
			approver = by
		} else if open == nil || f.Class > open.Class {
			open = &f
		}
	}
	if open != nil {
		return decision(Ask, *open, "")
	}
	return decision(Allow, v.Finding, approver)
}

// covers reports who, if anybody, has allowed one part of a command in advance.
func (p Policy) covers(r Request, f syntax.Finding) (by string, ok bool) {
	if f.Guarded {
		return "", false
	}
	if p.Stance == StanceAllow {
		return "stance allow", true
	}
	for _, rule := range p.Allow {
		if allows(rule, f.Args) {
			return fmt.Sprintf("rule %q", rule), true
		}
	}
	return p.Grants.standing(r, f)
}

// concerns lists the parts to approve, also for a verdict that was made without the list.
func concerns(v syntax.Verdict) []syntax.Finding {
	if len(v.Concerns) == 0 {
		return []syntax.Finding{v.Finding}
	}
	return v.Concerns
}
