package session

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// mentionsMSYSTrap is a quick test for whether msysEdits could find anything.
func mentionsMSYSTrap(text string) bool {
	return strings.Contains(strings.ToLower(text), "nul") || len(text) <= maxAnalysed && strings.Contains(text, "/")
}

// msysEdits steps around the two habits from cmd.exe that go wrong in Git Bash: a redirect to nul, which would
// make a file that Windows cannot delete, and options that start with a slash, which MSYS takes for paths.
func (a *analysis) msysEdits(statement *syntax.Stmt, c *Command, bash Bash) (edits []edit) {
	converts := true
	for _, name := range []string{"MSYS_NO_PATHCONV", "MSYS2_ARG_CONV_EXCL"} {
		converts = converts && !a.state.Variable(name).Set && c.Env[name] == nil && !strings.Contains(c.Text[:min(len(c.Text), maxAnalysed)], name)
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			target := strings.TrimSuffix(strings.TrimPrefix(literal(node.Word), "./"), ":")
			if strings.EqualFold(target, "nul") && node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc && node.Op != syntax.WordHdoc {
				edits = append(edits, edit{node.Word, "/dev/null"})
			}
		case *syntax.CallExpr:
			if converts && len(node.Args) > 1 {
				edits = append(edits, a.slashOptions(node.Args, bash)...)
			}
		}
		return true
	})
	return edits
}

func (a *analysis) slashOptions(args []*syntax.Word, bash Bash) (edits []edit) {
	program := strings.TrimSuffix(strings.ToLower(path.Base(literal(args[0]))), ".exe")
	// Without its /c, cmd would open a prompt and wait.
	rest := args[1:]
	for ; program == "cmd" && len(rest) > 0 && isSlashOption(literal(rest[0])); rest = rest[1:] {
		edits = append(edits, edit{rest[0], "/" + literal(rest[0])})
	}
	i := slices.IndexFunc(rest, func(arg *syntax.Word) bool {
		option := literal(arg)
		if !isSlashOption(option) {
			return false
		}
		_, err := os.Stat(bash.NativePath(option, nil))
		return err != nil && option != "/dev" && option != "/proc" || len(option) == 2 && option != strings.ToLower(option)
	})
	switch {
	case len(a.hints) > 0:
	case len(edits) > 0:
		a.hints = append(a.hints, "Git Bash rewrites /c as a path, so this ran as `cmd //c`; double the slash of every /FLAG")
	case i >= 0 && a.isNative(program, bash):
		a.hints = append(a.hints, fmt.Sprintf("Git Bash passes %s to a Windows program as a path; write /%[1]s, or put MSYS_NO_PATHCONV=1 before the command", literal(rest[i])))
	}
	return edits
}

// isSlashOption matches /c, /PID, /? and /out:x.
func isSlashOption(arg string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(arg, "/"), ":")
	return strings.HasPrefix(arg, "/") && (name == "?" || isVariableName(name)) && !strings.ContainsAny(arg, " '\"$`;&|<>()")
}

func (a *analysis) isNative(program string, bash Bash) bool {
	_, err := os.Stat(filepath.Join(bash.Root, "usr", "bin", program+".exe"))
	return err != nil && a.state.Function(program) == "" &&
		!slices.Contains([]string{"cd", "pushd", "echo", "printf", "test", "[", "set", "read", ":", "source"}, program)
}
