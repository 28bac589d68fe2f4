package session

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gbsh/marker"
)

// code returns the code that gives this state to a new bash, which started with env.
func (s *State) code(env []string) string {
	var b strings.Builder
	line := func(words ...string) { b.WriteString(`\builtin ` + strings.Join(words, " ") + "\n") }
	line("unset -v IFS")
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); isVariableName(name) && !internal(name) {
			line("unset -v", name, strings.ToUpper(name)) // MSYS raises the case of some
		}
	}
	for _, dir := range slices.Backward(s.stack[min(1, len(s.stack)):]) {
		line("pushd -n --", marker.Quote(dir), ">/dev/null")
	}
	line("cd --", marker.Quote(s.pwd))
	line("unset -v OLDPWD")
	line("shopt -s extglob") // a body may need it to parse
	for _, name := range slices.Sorted(maps.Keys(s.functions)) {
		line("eval", marker.Quote(s.functions[name].text))
		if flags := s.functions[name].flags; len(flags) > 1 {
			line("declare -"+flags, marker.Quote(name))
		}
	}
	for name, text := range s.aliases {
		line("alias --", marker.Quote(name+"="+text))
	}
	for name := range s.variables {
		if name != "BASHOPTS" && name != "SHELLOPTS" {
			b.WriteString(s.declareCode(name))
		}
	}
	if s.umask != "" {
		line(s.umask)
	}
	for limit := range strings.Lines(s.limits) { // "open files   (-n) 1024"
		if f := strings.Fields(limit); len(f) > 2 && strings.HasSuffix(f[len(f)-2], ")") {
			line("ulimit -S", strings.Trim(f[len(f)-2], "()"), marker.Quote(f[len(f)-1]))
		}
	}
	line("shopt -u extglob expand_aliases checkwinsize cmdhist complete_fullquote extquote force_fignore globasciiranges",
		"globskipdots hostcomplete interactive_comments patsub_replacement progcomp promptvars sourcepath")
	line("set +Bh")
	line("shopt -s", strings.ReplaceAll(s.Variable("BASHOPTS").Value, ":", " "), "cmdhist")
	for option := range strings.SplitSeq(s.Variable("SHELLOPTS").Value, ":") {
		if !slices.Contains(passingOptions, option) {
			line("set -o", option)
		}
	}
	return b.String()
}

// passingOptions last for one command only.
var passingOptions = []string{"", "errexit", "nounset", "xtrace", "verbose", "pipefail", "errtrace", "functrace", "noexec", "onecmd"}

// declareCode returns the code that declares a variable as this state has it.
func (s *State) declareCode(name string) string {
	declaration, ok := s.variables[name]
	if !ok {
		return ""
	}
	// `builtin declare` cannot take an array's elements, unless they are quoted as one word.
	head, value, _ := strings.Cut(declaration, "=")
	if strings.HasPrefix(value, "(") {
		declaration = head + "=" + marker.Quote(value)
	}
	return `\builtin eval ` + marker.Quote(`\builtin `+declaration) + "\n"
}

// restoreCode returns the code that puts the named variables back to this state.
func (s *State) restoreCode(names []string) (code string) {
	for _, name := range names {
		code += `\builtin unset -v ` + name + "\n" + s.declareCode(name)
	}
	return code
}

func exportCode(env map[string]*string) (code string) {
	for name, value := range env {
		if code += `\builtin unset -v ` + name + "\n"; value != nil {
			code += `\builtin export ` + marker.Quote(name+"="+*value) + "\n"
		}
	}
	return code
}

func cdCode(dir string) string { return `\builtin cd -- ` + marker.Quote(filepath.ToSlash(dir)) }
