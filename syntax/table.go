package syntax

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// The format of the tables is described in rules/README.md.
//
//go:embed rules/*.rules
var ruleFiles embed.FS

// A rule covers a program or one of its subcommands.
type rule struct {
	effect  string
	bare    string // the effect without operands, if that differs
	options map[string]*optionSpec
	subs    map[string]*rule
	parent  *rule

	stops   bool // options end at the first operand
	long    bool // -abc is one option
	fold    bool // case does not matter
	slash   bool // options begin with a slash
	before  bool // its options come before a subcommand, which does not inherit them
	console bool // it takes commands of its own from the terminal
}

type optionSpec struct {
	takesValue bool
	attached   bool   // only in the same word
	onValue    string // effect on its value
	also       string // a further effect on the operands
	instead    string // effect in place of the rule's
}

var tables = sync.OnceValue(func() map[string]*rule {
	root := &rule{}
	names, _ := fs.Glob(ruleFiles, "rules/*.rules")
	for _, name := range names {
		data, _ := ruleFiles.ReadFile(name)
		for line := range strings.Lines(strings.ReplaceAll(string(data), "\n\t", " ")) {
			if command, spec, ok := strings.Cut(line, " : "); ok && line[0] != '#' {
				root.define(strings.Fields(command), parseRule(spec))
			}
		}
	}
	return root.subs
})

func parseRule(text string) *rule {
	words := strings.Fields(text)
	r := &rule{effect: words[0]}
	if bare, effect, ok := strings.Cut(r.effect, "/"); ok {
		r.bare, r.effect = bare, effect
	}
	for _, word := range words[1:] {
		switch word {
		case "+stop":
			r.stops = true
		case "+long":
			r.long = true
		case "+fold":
			r.long, r.fold = true, true
		case "+slash":
			r.long, r.fold, r.slash = true, true, true
		case "+before":
			r.before = true
		case "+console":
			r.console = true
		default:
			i := strings.LastIndexAny(word, "=:>?")
			spec := &optionSpec{takesValue: word[i] == '=', attached: word[i] == '?'}
			switch effect := word[i+1:]; word[i] {
			case '=':
				spec.onValue = effect
			case '>':
				spec.instead = effect
			default:
				spec.also = effect
			}
			if r.options == nil {
				r.options = map[string]*optionSpec{}
			}
			for name := range strings.SplitSeq(word[:i], "|") {
				r.options[name] = spec
			}
		}
	}
	return r
}

// define puts spec at every command that words spell, each word being a list of alternatives.
func (r *rule) define(words []string, spec *rule) {
	if len(words) == 0 {
		parent, subs := r.parent, r.subs
		*r = *spec
		r.parent, r.subs = parent, subs
		r.long, r.fold, r.slash = r.long || parent.long, r.fold || parent.fold, r.slash || parent.slash
		return
	}
	if r.subs == nil {
		r.subs = map[string]*rule{}
	}
	for name := range strings.SplitSeq(words[0], "|") {
		if r.subs[name] == nil {
			r.subs[name] = &rule{effect: r.effect, parent: r, long: r.long, fold: r.fold, slash: r.slash}
			if r.effect == "" {
				r.subs[name].effect = "unknown"
			}
		}
		r.subs[name].define(words[1:], spec)
	}
}

func hasRule(name string) bool { return findRule(name) != nil || among(name, stateBuiltins) }

func findRule(name string) *rule {
	if r := tables()[name]; r != nil {
		return r
	}
	name = strings.ToLower(name) // as Windows and macOS find it
	base, _, _ := strings.Cut(name, ".")
	if r := tables()[name]; r != nil {
		return r
	} else if base == "mkfs" {
		return tables()[base]
	}
	if base = strings.TrimRight(name, "0123456789.-"); among(base, "python pypy pip ruby perl php lua gcc g++ clang clang++ clang-format clang-tidy") {
		return tables()[base]
	}
	return nil
}

func (j *judge) rule(name string) *rule {
	if j.dialect != "" {
		if r := tables()[j.dialect+strings.ToLower(name)]; r != nil {
			return r
		}
	}
	if r := findRule(name); r != nil || j.dialect != "" {
		return r
	}
	// Bash has no such commands, but one that is meant for another shell shows what is wanted.
	for _, dialect := range [...]string{cmd, powershell} {
		if r := tables()[dialect+strings.ToLower(name)]; r != nil && (len(name) > 4 || among(name, "rd del")) {
			return r
		}
	}
	return nil
}

// A call is a program's arguments, as its rule reads them.
type call struct {
	args     []string
	name     string // the program and its subcommands
	rule     *rule
	options  []option
	operands []string
	dashes   int    // how many operands came before --, or -1
	output   string // what it prints
}

type option struct {
	name, value string
	spec        *optionSpec
}

func (r *rule) parse(args []string) *call {
	c := &call{args: args, name: args[0], rule: r, dashes: -1}
	for rest := args[1:]; len(rest) > 0; {
		arg := rest[0]
		rest = rest[1:]
		word := arg
		if c.rule.fold {
			word = strings.ToLower(arg)
		}
		switch sub := c.rule.subs[word]; {
		case sub != nil && len(c.operands) == 0:
			c.rule, c.name = sub, c.name+" "+word
		case c.name == "cargo" && strings.HasPrefix(arg, "+"): // a toolchain
		case arg == "--":
			c.dashes, c.operands = len(c.operands), append(c.operands, rest...)
			return c
		case c.rule.slash && slashOption(arg):
			for name := range strings.SplitSeq(strings.TrimLeft(arg, "/"), "/") { // as in /s/q
				rest = c.longOption("/"+name, ":", rest)
			}
		case len(arg) < 2 || arg[0] != '-':
			if c.operands = append(c.operands, arg); c.rule.stops {
				c.operands = append(c.operands, rest...)
				return c
			}
		case c.rule.slash:
			rest = c.longOption("/"+strings.TrimLeft(arg, "-"), ":", rest)
		case c.rule.fold:
			rest = c.longOption(arg, ":", rest)
		case arg[1] == '-' || c.rule.long || len(arg) > 2 && c.rule.option(arg) != nil:
			rest = c.longOption(arg, "=", rest)
		default:
			rest = c.shortOptions(arg, rest)
		}
	}
	return c
}

// slashOption tells /s, //s and /s/q from paths, such as /c/work.
func slashOption(arg string) bool {
	name := strings.TrimLeft(arg, "/")
	if name == "" || name == arg {
		return false
	}
	name, _, _ = strings.Cut(name, ":")
	pieces := strings.Split(name, "/")
	return len(pieces) == 1 && !isGlob(strings.Trim(name, "?")) || !slices.ContainsFunc(pieces, func(s string) bool { return len(s) != 1 || s == "*" })
}

// inherits returns the rule whose options r also takes, or nil.
func (r *rule) inherits() *rule {
	if r.parent != nil && r.parent.before {
		return nil
	}
	return r.parent
}

func (r *rule) option(name string) *optionSpec {
	for ; r != nil; r = r.inherits() {
		if spec := r.options[name]; spec != nil {
			return spec
		}
	}
	return nil
}

// abbreviated returns the option that name is short for. It prefers one that has an effect,
// and never picks one that would make the command seem milder.
func (r *rule) abbreviated(name string) (full string, found *optionSpec) {
	for ; r != nil && found == nil; r = r.inherits() {
		for candidate, spec := range r.options {
			if strings.HasPrefix(candidate, name) && spec.instead == "" && (r.fold || spec.also != "" || spec.onValue != "" || !spec.takesValue) &&
				(found == nil || candidate < full) {
				full, found = candidate, spec
			}
		}
	}
	return full, found
}

func (c *call) longOption(arg, separator string, rest []string) []string {
	name, value, attached := strings.Cut(arg, separator)
	if c.rule.fold {
		name = strings.ToLower(name)
	}
	spec := c.rule.option(name)
	if spec == nil && c.rule.long && strings.HasPrefix(name, "--") { // Go's flags take either
		if spec = c.rule.option(name[1:]); spec != nil {
			name = name[1:]
		}
	}
	if spec == nil && !c.rule.slash && (c.rule.fold || !c.rule.long && len(name) > 3) {
		if full, found := c.rule.abbreviated(name); found != nil {
			name, spec = full, found
		}
	}
	if spec != nil && spec.takesValue && !attached {
		value, rest = at(rest, 0), from(rest, 1)
	}
	c.options = append(c.options, option{name, value, spec})
	return rest
}

func (c *call) shortOptions(arg string, rest []string) []string {
	for i := 1; i < min(len(arg), 64); i++ {
		o := option{name: "-" + arg[i:i+1]}
		o.spec = c.rule.option(o.name)
		if o.spec == nil || !o.spec.takesValue && !o.spec.attached {
			c.options = append(c.options, o)
			continue
		}
		if o.value = strings.TrimPrefix(arg[i+1:], "="); i+1 == len(arg) && o.spec.takesValue {
			o.value, rest = at(rest, 0), from(rest, 1)
		}
		c.options = append(c.options, o)
		if o.spec.onValue == "last" { // the rest is for what it names, as with python -m
			c.operands, rest = append(c.operands, rest...), nil
		}
		break
	}
	return rest
}

// has reports whether one of the options, separated by spaces, is given.
func (c *call) has(names string) bool {
	return slices.ContainsFunc(c.options, func(o option) bool { return among(o.name, names) })
}

// values returns the values of the options, separated by spaces.
func (c *call) values(names string) []string {
	var values []string
	for _, o := range c.options {
		if among(o.name, names) {
			values = append(values, o.value)
		}
	}
	return values
}

func (c *call) asksForHelp() bool {
	if len(c.options) != 1 || c.options[0].value != "" || c.rule.effect == "echo" {
		return false
	}
	last := c.args[len(c.args)-1]
	if len(c.operands) > 0 { // a subcommand that has no line of its own
		return last == "--help" && len(c.operands) == 1 && len(c.rule.subs) > 0 && !strings.ContainsAny(c.operands[0], "./")
	}
	if last == "-h" && strings.Contains(c.name, " ") && !strings.HasPrefix(c.rule.effect, "npm-") {
		return true
	}
	return last == "--help" || last == "/?" && c.rule.slash || len(c.args) == 2 && (among(last, "--version -version") || len(c.rule.subs) > 0 && among(last, "-v -V -h"))
}
