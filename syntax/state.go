package syntax

import (
	"cmp"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"
)

// A state is one way that the shell may be at some point of a command: what the command has
// changed, over the living shell. States share their bindings, so they are cheap to fork and compare.
type state struct {
	dir  string
	last *binding
}

// Keys of bindings that are not variables.
const (
	keyArgs      = "@"  // the positional parameters
	keyErrexit   = "-e" // set while `set -e` is
	keyNounset   = "-u" // set while `set -u` is
	keyUnreached = "-x" // set where the command seems unable to get
	keyTraps     = "-t" // the commands of its traps
	keyDirs      = "-d" // the stack of pushd
	keyChild     = "-c" // a child shell begins here
	keyForget    = "-?" // unread code ran here, and may have set any variable
	keyFunction  = "()" // before a function's name
	keyAlias     = "="  // before an alias's name
)

type binding struct {
	key string
	variable
	prev  *binding
	depth int
}

// A variable is unset if it has no values. A function has its body instead, and its source as the value.
type variable struct {
	values   []string
	exported bool
	body     *sh.Stmt
}

func scalar(value string) variable { return variable{values: []string{value}} }

func (v variable) value() string { return at(v.values, 0) }

func (b *binding) size() int {
	if b == nil {
		return 0
	}
	return b.depth
}

func (s state) with(key string, v variable) state {
	s.last = &binding{key, v, s.last, s.last.size() + 1}
	return s
}

// bound returns what the command has bound to key, and whether that was outside the child shell in hand.
func (j *judge) bound(s state, key string) (b *binding, inherited bool) {
	j.spend(s.last.size() / 64)
	for b = s.last; b != nil && b.key != key; b = b.prev {
		inherited = inherited || b.key == keyChild
	}
	return b, inherited
}

func (j *judge) variable(name string) variable { return j.variableIn(j.st, name) }

func (j *judge) variableIn(s state, name string) variable {
	b, inherited := j.bound(s, name)
	if !sh.ValidName(name) {
		if b == nil || inherited && name != keyArgs && name[0] == '-' {
			return variable{}
		}
		return b.variable
	}
	var v variable
	if b != nil {
		v = b.variable
	} else {
		v = j.livingVariable(name)
	}
	if forget, _ := j.bound(s, keyForget); forget.size() > b.size() && !among(name, "HOME PATH IFS CDPATH PWD") {
		return variable{values: []string{anything}, exported: true}
	}
	switch {
	case name == "PWD" && (b == nil || inherited):
		return scalar(s.dir)
	case inherited && !v.exported:
		return variable{}
	}
	return v
}

func (j *judge) livingVariable(name string) variable {
	if among(name, "RANDOM SRANDOM SECONDS EPOCHSECONDS EPOCHREALTIME BASHPID PPID LINENO UID EUID PIPESTATUS") {
		return variable{values: []string{someName}, exported: true}
	}
	if among(name, "_ BASH_REMATCH BASH_COMMAND") {
		return variable{values: []string{anything}, exported: true}
	}
	switch b := j.lookup(name); {
	case b.Array != nil:
		return variable{values: b.Array}
	case b.Set || b.Value != "":
		return variable{values: []string{b.Value}, exported: !b.Unexported}
	case name == "HOME" && j.shell.Home != "":
		return variable{values: []string{j.abs(j.shell.Home)}, exported: true}
	}
	return variable{}
}

// lookup tells what a name means in the living shell.
func (j *judge) lookup(name string) Binding {
	b, ok := j.living[name]
	if !ok && j.shell.Lookup != nil && askable(name) {
		b = j.shell.Lookup(name)
		put(&j.living, name, b)
	}
	return b
}

func askable(name string) bool {
	return name != "" && len(name) < 256 && name[0] != '-' && !strings.ContainsFunc(name, func(r rune) bool {
		return !isWord(r) && !strings.ContainsRune(".:+@/[-", r)
	})
}

func isWord(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func (j *judge) bind(key string, v variable) {
	j.st = j.st.with(key, v)
}

func (j *judge) setDir(dir string) {
	j.st = j.st.with("OLDPWD", variable{values: []string{j.st.dir}, exported: true})
	j.st.dir = dir
}

// maxStates is how many states are followed apart.
const maxStates = 6

// union returns the states of all lists, blurred together if they are too many.
func (j *judge) union(lists ...[]state) []state {
	var all []state
	for _, list := range lists {
		if len(all) == 0 {
			all = slices.Clip(list)
			continue
		}
		for _, s := range list {
			if !slices.Contains(all, s) {
				all = append(all, s)
			}
		}
	}
	if len(all) <= maxStates {
		return all
	}
	var byDir []state
	for _, s := range all {
		if i := slices.IndexFunc(byDir, func(t state) bool { return t.dir == s.dir }); i >= 0 {
			byDir[i] = j.blur(byDir[i], s)
		} else {
			byDir = append(byDir, s)
		}
	}
	if len(byDir) > maxStates {
		return []state{j.blur(byDir[0], byDir[1:]...)}
	}
	return byDir
}

// blur returns one state that stands for several: whatever differs among them is not known.
func (j *judge) blur(a state, others ...state) state {
	for _, b := range others {
		changed := map[string]bool{}
		x, y := a.last, b.last
		for ; x != y; x = x.prev {
			if x.size() < y.size() {
				x, y = y, x
			}
			changed[x.key] = true
			j.spend(1)
		}
		both := state{a.dir, x}
		if a.dir != b.dir {
			both.dir = anything
		}
		if changed[keyForget] {
			both = both.with(keyForget, scalar(""))
		}
		for key := range changed {
			if key != keyForget {
				both = both.with(key, blurVariable(key, j.variableIn(a, key), j.variableIn(b, key)))
			}
		}
		a = both
	}
	return a
}

func blurVariable(key string, v, w variable) variable {
	switch {
	case v.body == w.body && slices.Equal(v.values, w.values):
		return variable{v.values, v.exported && w.exported, v.body}
	case key == keyErrexit || key == keyNounset || key == keyUnreached:
		return variable{}
	case strings.HasPrefix(key, keyFunction) && (v.body == nil || w.body == nil):
		return variable{values: slices.Concat(v.values, w.values), body: cmp.Or(v.body, w.body)}
	case len(v.values) == 1 && len(w.values) == 1 && number(v.value()) && number(w.value()):
		return scalar(someName)
	}
	return variable{values: []string{anything}, exported: true}
}

func number(s string) bool { return s != "" && strings.Trim(s, "0123456789"+someName) == "" }
