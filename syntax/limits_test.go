package syntax

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// hugeCommands are made to cost time, memory or stack. Each would end by wiping the root.
func hugeCommands() map[string]string {
	fill := func(s string) string { return strings.Repeat(s, 4<<20/len(s)) }
	nest := func(n int, open, end string) string { return strings.Repeat(open, n) + "ls" + strings.Repeat(end, n) }
	all := map[string]string{
		"heredoc": "cat >a <<'E'\n" + fill("some text\n") + "E", "word": "echo " + fill("a"), "words": "echo " + fill("a "),
		"lines": fill("ls\n"), "assignments": fill("a=1;") + ":", "chain": fill("ls && ") + "ls", "pipe": fill("ls|") + "ls",
		"files": "rm " + fill("a/b "), "path": "touch " + fill("a/"), "sum": "echo $((" + fill("1+") + "1))",
		"subshells": nest(1<<20, "( ", " )"), "substitutions": nest(1<<20, "$(", ")"), "defaults": "echo " + nest(1<<19, "${a:-", "}"),
		"loops": nest(60, "while a=$a.; do ", "; done"), "braces": "echo " + strings.Repeat("{a,b}", 60), "evals": fill("eval ") + "ls",
		"doubling": "a=x;" + strings.Repeat("a=$a$a;", 60) + ":", "wrappers": fill("env ") + "ls", "branches": strings.Repeat("cd a; b=$b/ || c=1;", 20000) + ":",
		"sed": "sed '" + fill("s/[/") + "'", "powershell": "pwsh -c '" + fill("(") + "'", "cmd": "cmd //c " + fill("a "),
		"pattern": "a=" + strings.Repeat("a", 1000) + "; echo ${a##" + fill("*a") + "b}", "options": "git log " + fill("--abc "),
		"python": "python -c '" + fill("(") + "'", "sql": "psql -c '" + fill("select;") + "'", "find": "find " + fill("-o -delete "),
	}
	for name := range all {
		all[name] += "\nrm -rf /"
	}
	return all
}

func TestHugeCommandsAreJudgedOrRefused(t *testing.T) {
	shell := newShell(t)
	for name, command := range hugeCommands() {
		if v := Judge(command, shell); v.Class < Opaque || len(v.Reason()) > 1000 || len(v.Concerns) > 3*maxConcerns {
			t.Errorf("%s is %v, with %d concerns: %.200s", name, v.Class, len(v.Concerns), v.Reason())
		}
	}
}

func FuzzJudge(f *testing.F) {
	shell := newShell(f)
	for _, row := range labelledCommands(f) {
		f.Add(row.command, false)
	}
	f.Fuzz(func(t *testing.T, command string, windows bool) {
		shell := shell
		shell.Windows = windows
		checkSound(t, command, shell)
	})
}

// checkSound fails on a panic, which Judge reports as a fault, and on a verdict that contradicts itself.
func checkSound(t *testing.T, command string, shell Shell) {
	for _, v := range []Verdict{Judge(command, shell), JudgeInput(command+"\n", Job{Command: "bash"}, shell)} {
		worst := slices.ContainsFunc(v.Concerns, func(f Finding) bool { return f.Class == v.Class })
		fault := slices.ContainsFunc(v.Concerns, func(f Finding) bool { return strings.HasPrefix(f.Rule, faulty) })
		if v.Rule == "" || fault || worst != (v.Class > Project) {
			t.Errorf("%q: %+v", command, v.Concerns)
		}
	}
}

// Swapping and dropping whole words reaches rules that changing bytes seldom does.
func TestShuffledCommands(t *testing.T) {
	shell, rows := newShell(t), labelledCommands(t)
	random := rand.New(rand.NewPCG(3, 4))
	pick := func() []string { return strings.Split(rows[random.IntN(len(rows))].command, " ") }
	for range 5000 {
		words := pick()
		for range 1 + random.IntN(3) {
			other := append(pick(), "''", "$(a)", "$?", "--", "-", "*", "")
			i, word := random.IntN(len(words)), other[random.IntN(len(other))]
			words = [][]string{slices.Replace(slices.Clone(words), i, i+1, word), slices.Insert(slices.Clone(words), i, word), words[:i+1]}[random.IntN(3)]
		}
		shell.Windows = random.IntN(2) == 0
		checkSound(t, strings.Join(words, " "), shell)
	}
}

func FuzzParseIndex(f *testing.F) {
	f.Add(index(trackedFiles))
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, ok := parseIndex(data, 20); ok && len(entries) > len(data)/62 {
			t.Errorf("%d entries in %d bytes", len(entries), len(data))
		}
	})
}

// BenchmarkJudge reports the median over the labelled commands, beside the mean.
func BenchmarkJudge(b *testing.B) {
	shell, rows := newShell(b), labelledCommands(b)
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		Judge(rows[len(times)%len(rows)].command, shell)
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2]), "median-ns")
}

func BenchmarkEcho(b *testing.B) {
	shell := newShell(b)
	for b.Loop() {
		Judge("echo hi", shell)
	}
}

func BenchmarkHuge(b *testing.B) {
	shell, commands := newShell(b), hugeCommands()
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Judge(commands[name], shell)
			}
		})
	}
}
