package syntax

import (
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"
)

// A language is what a program makes of the text that is typed to it.
type language int

const (
	answers language = iota
	shellCode
	cmdCode
	powershellCode
	otherCode
)

// A listener is the program in a command that would take code from the terminal.
type listener struct {
	language language
	st       state
}

func (j *judge) listen(l language) {
	if j.in.redirected {
		return
	}
	if j.reader.language != answers && j.reader.language != l {
		l = otherCode // there is no telling which of them reads now
	}
	j.reader = listener{l, j.st}
}

// JudgeInput classifies text that is about to be typed to a job, whose command began in shell.
// Typed to a shell it is a command, and to an interpreter it is opaque; an answer to an ordinary
// prompt is read-only. A line is judged as a whole when it is entered, however it was typed.
// The verdict quotes the text only if it is taken for code, as an answer may be a password.
func JudgeInput(text string, job Job, shell Shell) Verdict {
	j := newJudge(shell)
	j.guard(func() {
		t := typing{judge: j, states: []state{j.st}}
		t.follow(func() { j.eval(job.Command) }, false)
		t.guess(job.Programs)
		t.lines(job.Typed, text)
	})
	if j.verdict.Class == ReadOnly && j.verdict.Part == "" {
		j.verdict.Rule = "is an answer, not a command"
	}
	return j.verdict
}

// typing follows what was typed to a job, line by line.
type typing struct {
	*judge
	language language
	states   []state
	unsure   bool // the program may as well be asking a question
}

// follow takes one step, and keeps its findings only if it is new.
func (t *typing) follow(step func(), isNew bool) {
	verdict := t.verdict
	t.reader = listener{}
	if step(); !isNew {
		t.verdict = verdict
	}
	if t.reader.language != answers {
		if t.language != answers && t.language != t.reader.language {
			t.reader.language = otherCode // it may have ended by the next line, or not
		}
		t.language, t.unsure = t.reader.language, false
		t.states = []state{t.reader.st.with(keyChild, variable{})}
	}
}

// guess sets the language from the running programs, if the command did not tell.
func (t *typing) guess(programs []string) {
	if t.language != answers {
		return
	}
	t.unsure = true
	for _, file := range programs {
		name := programName(strings.TrimPrefix(file, "-"))
		switch r := findRule(name); {
		case r == nil:
		case r.effect == "interpreter" || r.console:
			t.language = otherCode
			return
		case r.effect == "bash":
			t.language = shellCode
		case r.effect == "cmd" && t.language == answers:
			t.language = cmdCode
		case r.effect == "powershell":
			t.language = powershellCode
		}
	}
}

func (t *typing) lines(typed, text string) {
	all, start, pending := typed+text, 0, ""
	for i := 0; i < len(all); i++ {
		// Readline also enters a line on Ctrl-O, and a terminal hands one over on Ctrl-D.
		switch c := all[i]; {
		case c == 3: // Ctrl-C drops the line
			start, pending = i+1, ""
		case c == '\n' || c == '\r' || c == 0x0f || c == 4 && i > start || c == 5 && strings.HasSuffix(all[:i], "\x18"):
			pending += all[start:i] + "\n"
			start = i + 1
			if t.spend(1 + len(pending)/64); t.line(pending, i >= len(typed)) {
				pending = ""
			}
		}
	}
}

// line follows an entered line, and reports whether it was complete.
func (t *typing) line(text string, isNew bool) (complete bool) {
	answer := strings.ToLower(strings.TrimSpace(text))
	if t.language == answers || answer == "" || number(answer) || among(answer, "y n yes no q quit exit quit() exit() .exit .quit \\q :q :q!") {
		return true
	}
	keys := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' || r == 0x7f })
	if t.unsure && t.language == otherCode && !looksLikeCode(text) {
		t.language = shellCode // it may be either, and a harmless answer is harmless to both
		defer func() { t.language = otherCode }()
	}
	if t.language == shellCode && !keys {
		if _, err := t.parseStrictly(text); sh.IsIncomplete(err) && !t.unsure || strings.HasSuffix(text, "\\\n") {
			return false
		}
	}
	t.follow(func() {
		defer t.leave(t.enter())
		t.part, t.st = "typed text", t.states[0]
		if t.unsure {
			t.lenient = true
			verdict := t.verdict
			defer func() {
				if t.verdict.Class <= Project {
					t.verdict = verdict
				}
			}()
		}
		switch {
		case t.language == otherCode:
			t.add(Opaque, "is code for an interpreter", "")
		case keys && !t.unsure, t.language == shellCode && !t.unsure && expandsHistory(text):
			t.add(Opaque, "uses completion, history or editing keys, so the line cannot be read", "")
			t.states = []state{{anything, t.st.with(keyForget, scalar("")).last}}
		case t.language == cmdCode:
			t.foreign(cmd, text)
		case t.language == powershellCode:
			t.foreign(powershell, text)
		default:
			var next []state
			for _, t.st = range t.states {
				next = t.union(next, t.ends(t.eval(text)))
			}
			t.states = orStates(next, t.states)
		}
	}, isNew)
	return true
}

func looksLikeCode(text string) bool {
	open := strings.Index(text, "(")
	return open > 0 && isWord(rune(text[open-1])) && strings.Contains(text[open:], ")") ||
		hasPrefix(text, "! % `") || slices.Contains([]string{"import", "system", "shell"}, at(strings.Fields(text), 0))
}

func expandsHistory(text string) bool {
	quoted := false
	for i := range len(text) - 1 {
		quoted = quoted != (text[i] == '\'')
		if text[i] == '!' && !quoted && !strings.ContainsAny(text[i+1:i+2], " \n=(\"") && (i == 0 || !strings.ContainsAny(text[i-1:i], `\$[{`)) {
			return true
		}
	}
	return strings.HasPrefix(text, "^")
}
