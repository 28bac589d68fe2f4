package session

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// State is a copy of what lasts in a shell from one command to the next. It lives in memory only, and never changes.
type State struct {
	Dir string // in the form that native programs open

	pwd       string            // the same in bash's form
	variables map[string]string // each as `declare -p` prints it
	functions map[string]function
	aliases   map[string]string
	stack     []string // pushd's
	umask     string
	limits    string // as `ulimit -a` prints them
}

type function struct{ flags, text string }

// The fields of a dump.
const (
	dumpPWD = 1 + iota
	dumpNativeDir
	dumpFunctionList
	dumpFunctions
	dumpAliases
	dumpUmask
	dumpLimits
	dumpVariables
	dumpFields
)

// parseState reads a whole dump. Where it shows only a local variable, the global one is taken from before.
func parseState(dump []byte, before *State) (*State, error) {
	f := strings.Split(string(dump), "\x00")
	if len(f) < dumpFields {
		return nil, errors.New("bash's state cannot be read")
	}
	f = f[len(f)-dumpFields:]
	s := &State{umask: strings.TrimSpace(f[dumpUmask]), limits: f[dumpLimits]}
	s.variables, s.functions = map[string]string{}, map[string]function{}
	s.add(f)
	if strings.Contains(f[dumpVariables], " __gbsh_peeled=") {
		s.keepGlobals(f[dumpVariables], before)
	}
	for name, declaration := range declarations(f[dumpAliases]) {
		if keys, values := decode(declaration); name == "DIRSTACK" {
			s.stack = values
		} else {
			s.aliases = make(map[string]string, len(keys))
			for i, key := range keys {
				s.aliases[key] = values[i]
			}
		}
	}
	return s, nil
}

// updated returns the state with the directory and the named variables and functions that a dump shows.
func (s *State) updated(dump []byte, names []string) *State {
	next, f := *s, make([]string, dumpFields)
	copy(f, strings.Split(string(dump), "\x00"))
	if len(names) > 0 {
		next.variables = maps.Clone(s.variables)
		if f[dumpFunctionList] != "" || slices.ContainsFunc(names, func(name string) bool { return s.Function(name) != "" }) {
			next.functions = maps.Clone(s.functions)
		}
	}
	for _, name := range names {
		if delete(next.variables, name); s.Function(name) != "" {
			next.functions[name] = function{flags: s.functions[name].flags} // until the dump shows it again
		}
	}
	next.add(f)
	for _, name := range names {
		if f, listed := next.functions[name]; listed && f.text == "" {
			delete(next.functions, name)
		}
	}
	return &next
}

func (s *State) add(f []string) {
	line := func(field int) string { return strings.TrimSuffix(f[field], "\n") }
	if s.pwd = cmp.Or(line(dumpPWD), s.pwd); line(dumpPWD) != "" {
		s.Dir = filepath.Clean(cmp.Or(line(dumpNativeDir), s.pwd))
	}
	for name, declaration := range declarations(f[dumpVariables]) {
		if !internal(name) {
			s.variables[name] = declaration
		}
	}
	// The bodies come in the list's order, so each ends where the next one's head begins.
	list, bodies := strings.Split(line(dumpFunctionList), "\n"), f[dumpFunctions]
	nameIn := func(entry string) string { return entry[strings.LastIndexByte(entry, ' ')+1:] }
	for i, entry := range list {
		end := len(bodies)
		if i+1 < len(list) {
			end = strings.Index(bodies, "\n"+nameIn(list[i+1])+" () \n{ \n") + 1
		}
		name, text := nameIn(entry), bodies[:end]
		if bodies = bodies[end:]; name == "" || ownFunction(name, text) {
			continue
		}
		flags := s.functions[name].flags
		if name != entry {
			flags = flagsOf(entry)
		}
		s.functions[name] = function{flags, strings.TrimSuffix(text, "declare -"+flags+" "+name+"\n")}
	}
}

// ownFunction reports whether a function is the protocol's, or one that it cannot live with.
func ownFunction(name, text string) bool {
	return name == "_gb" || name == "_ge" || name == "builtin" || strings.HasPrefix(name, "__gbsh_") ||
		(name == "exit" || name == "wait") && strings.Contains(text, "__gbsh_")
}

// keepGlobals picks from the variables of all scopes those that bash marked as global.
func (s *State) keepGlobals(dump string, before *State) {
	for name := range s.variables {
		if s.variables[name] = before.variables[name]; s.variables[name] == "" {
			delete(s.variables, name)
		}
	}
	for name, declaration := range declarations(dump) {
		if flags := flagsOf(declaration); strings.Contains(flags, "t") && !internal(name) {
			s.variables[name] = strings.Replace(declaration, "-"+flags, "-"+cmp.Or(strings.ReplaceAll(flags, "t", ""), "-"), 1)
			if s.variables[name] == "declare -- "+name { // marking made it
				delete(s.variables, name)
			}
		}
	}
}

// withVariablesOf returns the state with the named variables as another has them.
func (s *State) withVariablesOf(other *State, names []string) *State {
	next := *s
	next.variables = maps.Clone(s.variables)
	for _, name := range names {
		if next.variables[name] = other.variables[name]; next.variables[name] == "" {
			delete(next.variables, name)
		}
	}
	return &next
}

func (s *State) changedFrom(first *State) (names []string) {
	if s == nil || first == nil {
		return nil
	}
	for _, side := range []*State{s, first} {
		for name := range side.variables {
			if s.variables[name] != first.variables[name] && !slices.Contains([]string{"PWD", "OLDPWD", "BASHOPTS", "SHELLOPTS"}, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// declarations divides the output of `declare -p`, in which a value may span lines.
func declarations(text string) func(func(name, declaration string) bool) {
	return func(yield func(string, string) bool) {
		start, quote := 0, byte(0)
		for i := 0; i < len(text); i++ {
			switch c := text[i]; {
			case c == '\\':
				i++
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case c == quote:
				quote = 0
			case quote == 0 && c == '\n':
				head, _, _ := strings.Cut(text[start:i], "=")
				if strings.HasPrefix(head, "declare -") && !yield(head[strings.LastIndexByte(head, ' ')+1:], text[start:i]) {
					return
				}
				start = i + 1
			}
		}
	}
}

func flagsOf(declaration string) string {
	flags, _, _ := strings.Cut(strings.TrimPrefix(declaration, "declare -"), " ")
	return flags
}

// decode returns the values in a declaration, and their keys if it is an array's.
func decode(declaration string) (keys, values []string) {
	// The policy asks for PATH and IFS with every command.
	if _, value, _ := strings.Cut(declaration, "="); strings.HasPrefix(value, `"`) && !strings.Contains(value, `\`) {
		return nil, []string{value[1 : len(value)-1]}
	} else if value == `$' \t\n'` {
		return nil, []string{" \t\n"}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ToValidUTF8(declaration, "\ufffd")), "")
	if err != nil {
		return nil, nil
	}
	text := func(word *syntax.Word) string {
		value, _ := expand.Literal(&expand.Config{}, word) // all goroutines would share a nil one
		return value
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if !node.Naked && node.Array == nil {
				values = append(values, text(node.Value))
			}
		case *syntax.ArrayElem:
			key := declaration[node.Index.Pos().Offset():node.Index.End().Offset()]
			if word, ok := node.Index.(*syntax.Word); ok {
				key = text(word)
			}
			keys, values = append(keys, key), append(values, text(node.Value))
		}
		return true
	})
	return keys, values
}

// A Variable is a shell variable's value.
type Variable struct {
	Set, Exported bool
	Value         string   // an array's first element
	Array         []string // all of them
}

// Variable returns a variable, or what it refers to.
func (s *State) Variable(name string) (v Variable) {
	for range 8 { // bash's own limit on a chain of references
		declaration := s.variables[name]
		if !strings.Contains(declaration, "=") {
			break
		}
		keys, values := decode(declaration)
		if v = (Variable{Set: true, Exported: strings.Contains(flagsOf(declaration), "x")}); len(values) > 0 {
			v.Value = values[0]
		}
		if keys != nil {
			v.Array = values
		}
		if !strings.Contains(flagsOf(declaration), "n") {
			return v
		}
		name = v.Value
	}
	return Variable{}
}

// Function returns a function's definition, or "".
func (s *State) Function(name string) string { return s.functions[name].text }

// Alias returns an alias's text, or "".
func (s *State) Alias(name string) string { return s.aliases[name] }

func (s *State) readOnly(name string) bool {
	return strings.Contains(flagsOf(s.variables[name]), "r") && s.variables[name] != ""
}

func isVariableName(name string) bool { return syntax.ValidName(name) }

// internal reports whether a name is the protocol's, or one that each bash sets for itself.
func internal(name string) bool {
	switch name {
	case "_", "_gb", "_gc", "_ge", "BASH", "BASHPID", "COMP_WORDBREAKS", "DIRSTACK", "EPOCHREALTIME", "EPOCHSECONDS", "EUID", "FUNCNAME",
		"GROUPS", "HISTCMD", "LINENO", "PIPESTATUS", "PPID", "RANDOM", "SECONDS", "SRANDOM", "UID", roundVariable:
		return true
	case "BASH_ENV", "BASH_COMPAT", "BASH_LOADABLES_PATH":
		return false
	}
	return strings.HasPrefix(name, "__gbsh") || strings.HasPrefix(name, "BASH_")
}
