package syntax

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Words are expanded to plain strings, in which these stand for what only running would tell.
const (
	anything = "\x00"              // any text
	someName = "\x01"              // a harmless piece of a name, such as a number or a date
	fetched  = anything + anything // what came from the network
	endless  = fetched + anything  // output that never ends
)

// Limits on the work for one command. Beyond them it is opaque.
const (
	maxDepth    = 200 // of nested statements, scripts and wrappers
	maxConcerns = 200
	maxWords    = 50_000 // of one call
	maxText     = 8 << 20
	maxTime     = 300 * time.Millisecond
	freeSteps   = 2000 // not timed, so that a busy machine cannot change an ordinary verdict
)

// Judge classifies a command.
func Judge(command string, shell Shell) Verdict { return JudgeCall(Call{Command: command}, shell) }

// JudgeCall classifies a command together with its directory and environment.
func JudgeCall(call Call, shell Shell) Verdict {
	j := newJudge(shell)
	j.guard(func() {
		file, err := j.parse(call.Command)
		if err != nil {
			j.verdict.SyntaxError = true
			j.add(Opaque, "does not parse: "+err.Error(), "")
			return
		}
		if call.Cwd != "" {
			j.setDir(j.abs(j.tilde(call.Cwd)))
		}
		for _, name := range slices.Sorted(maps.Keys(call.Env)) {
			j.part = "env " + name
			if value := call.Env[name]; value != nil {
				j.assign(name, variable{values: []string{*value}, exported: true})
			} else {
				j.assign(name, variable{})
			}
		}
		j.src = call.Command
		j.runTraps(j.ends(j.stmts(file.Stmts, []state{j.st}))...)
	})
	return j.verdict
}

// A judge follows one command.
type judge struct {
	shell   Shell
	verdict Verdict
	disk    disk
	living  map[string]Binding // what Lookup has told

	st state // at the simple command in hand
	frame

	reader listener // what would read the terminal

	steps, depth int
	deadline     time.Time
}

// A frame is what a nested piece of a command inherits, and what is put back after it.
type frame struct {
	src  string   // the text that the nodes in hand were parsed from
	part string   // the part that findings are about
	args []string // its expanded words
	via  string   // the call through which it was reached, if it is in a body

	script  []string // the call of the project's script that it is in
	active  []string // the functions, aliases and scripts that it is in
	forked  bool     // in a pipeline or the background, since the function began
	testing bool     // in a condition, where `set -e` is off
	lenient bool     // the text may not be meant as a command
	dialect string

	in    stream
	out   *output
	exits *exits
}

// A stream is a command's standard input.
type stream struct {
	text       string
	redirected bool // else it is the terminal
}

// An output gathers what commands print, for the pipe or substitution that takes it.
type output struct {
	text   string
	prints int
}

func newJudge(shell Shell) *judge {
	j := &judge{shell: shell, deadline: time.Now().Add(maxTime)}
	j.verdict.Rule = "runs nothing"
	j.st.dir = anything
	if shell.Dir != "" {
		j.st.dir = j.abs(shell.Dir)
	}
	return j
}

// faulty begins the rule of a finding that is due to a bug here.
const faulty = "met a fault in the classifier"

// tooMuch unwinds the walk when a limit is reached.
type tooMuch struct{}

func (j *judge) guard(walk func()) {
	defer func() {
		r := recover()
		if r == nil {
			return
		}
		j.frame = frame{}
		if r == (tooMuch{}) {
			j.add(Opaque, "is too large or too deeply nested to judge", "")
		} else { // one odd command must not end the program that holds everybody's shells
			j.add(Opaque, fmt.Sprint(faulty, ": ", r), "")
		}
	}()
	walk()
}

// spend accounts for n small steps of work.
func (j *judge) spend(n int) {
	before := j.steps
	j.steps += n
	if j.steps > freeSteps && j.steps/64 != before/64 && time.Now().After(j.deadline) {
		panic(tooMuch{})
	}
}

// enter begins a nested piece. Pass its result to leave.
func (j *judge) enter() frame {
	j.spend(1)
	if j.depth++; j.depth > maxDepth {
		panic(tooMuch{})
	}
	return j.frame
}

func (j *judge) leave(outer frame) { j.frame, j.depth = outer, j.depth-1 }

// enterBody is enter for the body of a function, an alias or a script.
func (j *judge) enterBody(name string) frame {
	outer := j.enter()
	j.active = append(slices.Clip(j.active), name)
	if j.via == "" {
		j.via = j.part
	}
	return outer
}

func (j *judge) print(text string) {
	if j.out == nil || text == "" {
		return
	}
	// Of several prints any may be skipped or repeated.
	if j.out.prints++; j.out.prints > 1 && text != fetched {
		text = anything
	}
	j.out.text = text
}

func (j *judge) add(class Class, rule, kind string) {
	j.record(Finding{Class: class, Rule: rule, Kind: kind})
}

// doubt adds a finding that says no more than that something is not known.
func (j *judge) doubt(class Class, rule, kind string) {
	j.record(Finding{Class: class, Rule: rule, Kind: kind, vague: true})
}

func (j *judge) record(f Finding) {
	if f.vague && (j.script != nil || j.lenient) {
		f = Finding{Class: Project, Rule: "is part of the project's own script"}
	}
	v := &j.verdict
	worst := f.Class > v.Class || v.Part == "" && f.Class == v.Class
	if !worst && f.Class <= Project {
		return
	}
	f.Part, f.Rule, f.Args = shorten(j.part), shorten(f.Rule), j.args
	if j.via != "" {
		f.Part = shorten(j.via) + " → " + f.Part
	}
	if j.script != nil {
		f.Args = j.script
	}
	if !known(f.Kind) || len(f.Kind) > 400 || f.Class <= Project {
		f.Kind = ""
	}
	if worst {
		v.Finding = f
	}
	same := func(g Finding) bool {
		return g.Class == f.Class && g.Rule == f.Rule && g.Kind == f.Kind && g.Part == f.Part && slices.Equal(g.Args, f.Args)
	}
	if f.Class > Project && !slices.ContainsFunc(v.Concerns, same) {
		switch {
		case len(v.Concerns) < maxConcerns || worst || f.Guarded && len(v.Concerns) < 2*maxConcerns:
			v.Concerns = append(v.Concerns, f)
		case v.Concerns[len(v.Concerns)-1].Part != "": // no rule or grant may cover what is left out
			v.Concerns = append(v.Concerns, Finding{Class: f.Class, Rule: "has too many parts to list"})
		}
	}
}

// known reports whether s has no stand-in.
func known(s string) bool { return !strings.ContainsAny(s, anything+someName) }

func unreadable(s string) bool { return strings.Contains(s, anything) }

func shorten(s string) string {
	if len(s) > 300 {
		s = strings.ToValidUTF8(s[:300], "") + "…"
	}
	if !known(s) {
		s = strings.NewReplacer(fetched, "…", anything, "…", someName, "…").Replace(s)
	}
	return s
}

// among reports whether word is in a list that is separated by spaces.
func among(word, list string) bool {
	if word == "" || strings.Contains(word, " ") {
		return false
	}
	for at := 0; ; at++ {
		i := strings.Index(list[at:], word)
		if i < 0 {
			return false
		}
		at += i
		if end := at + len(word); (at == 0 || list[at-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return true
		}
	}
}

// anyAmong reports whether one of words is in a list that is separated by spaces.
func anyAmong(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return among(word, list) })
}

// hasPrefix reports whether s begins with one in a list that is separated by spaces.
func hasPrefix(s, list string) bool {
	for prefix := range strings.FieldsSeq(list) {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// at returns the i'th of words, or "".
func at(words []string, i int) string {
	if i < 0 || i >= len(words) {
		return ""
	}
	return words[i]
}

// from returns words from the i'th on.
func from(words []string, i int) []string { return words[min(i, len(words)):] }

// or returns words, or else fallback alone.
func or(words []string, fallback string) []string {
	if len(words) == 0 {
		return []string{fallback}
	}
	return words
}
