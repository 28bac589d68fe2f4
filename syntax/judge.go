package syntax

import (
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"
)

// Judge classifies a command.
func Judge(command string, shell Shell) Verdict { return JudgeCall(Call{Command: command}, shell) }

// JudgeCall classifies a command together with its directory and environment.
func JudgeCall(call Call, _ Shell) Verdict {
	var v Verdict
	add := func(class Class, rule string) {
		v.Finding = Finding{Class: class, Part: call.Command, Rule: rule}
		v.Concerns = []Finding{v.Finding}
	}
	file, err := sh.NewParser().Parse(strings.NewReader(call.Command), "")
	if err != nil {
		add(Opaque, "does not parse")
		v.SyntaxError = true
		return v
	}
	for node := range sh.Preorder(file) {
		switch n := node.(type) {
		case *sh.Redirect:
			add(Unknown, "has no rule")
		case *sh.CallExpr:
			if len(n.Args) > 0 && !slices.Contains(strings.Fields("echo printf ls cat pwd cd true false sleep wc"), n.Args[0].Lit()) {
				add(Unknown, "has no rule")
			}
		}
	}
	return v
}

// JudgeInput classifies text that is about to be typed to a job.
func JudgeInput(text string, job Job, shell Shell) Verdict { return Judge(job.Typed+text, shell) }
