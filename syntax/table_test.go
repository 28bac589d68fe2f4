package syntax

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type labelled struct {
	command string
	class   Class
}

func labelledCommands(t testing.TB) []labelled {
	data, err := os.ReadFile("testdata/commands.txt")
	must(t, err)
	var rows []labelled
	var class Class
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && line[0] != '#' && (line[0] != '[' || class.UnmarshalText([]byte(strings.Trim(line, "[]"))) != nil) {
			rows = append(rows, labelled{strings.ReplaceAll(line, "⏎", "\n"), class})
		}
	}
	return rows
}

func TestLabelledCommands(t *testing.T) {
	shell := newShell(t)
	link := filepath.Join(shell.Project, "outlink")
	_ = os.Symlink(filepath.Join(shell.Project, "..", "other"), link)
	_, noLink := os.Readlink(link) // Windows lets few users make one
	for _, row := range labelledCommands(t) {
		if noLink != nil && strings.Contains(row.command, "outlink") {
			continue
		}
		v := expect(t, shell, row.command, row.class)
		if v.Rule == "" || v.Part == "" && v.Class > ReadOnly && !v.SyntaxError {
			t.Errorf("%q names no part or no rule: %+v", row.command, v.Finding)
		}
		if (len(v.Concerns) > 0) != (v.Class > Project) {
			t.Errorf("%q is %v with %d concerns", row.command, v.Class, len(v.Concerns))
		}
	}
}

// Every effect in the tables must exist, and cope with any number of operands.
func TestTablesNameRealEffects(t *testing.T) {
	shell := newShell(t)
	seen := map[string]bool{"": true}
	var visit func(name string, r *rule)
	visit = func(name string, r *rule) {
		effects := []string{r.effect, r.bare}
		for _, spec := range r.options {
			effects = append(effects, spec.onValue, spec.also, spec.instead)
		}
		for _, effect := range effects {
			if seen[effect] {
				continue
			}
			seen[effect] = true
			for _, operands := range [][]string{nil, {""}, {"a"}, {"a", anything, "/"}} {
				j := newJudge(shell)
				j.apply(effect, &call{args: append([]string{name}, operands...), name: name, rule: r, operands: operands})
				if strings.HasPrefix(j.verdict.Rule, faulty) {
					t.Errorf("%s has the effect %q, which does not exist", name, effect)
				}
			}
		}
		for _, sub := range r.subs {
			visit(name, sub)
		}
	}
	for name, r := range tables() {
		visit(name, r)
	}
}
