package syntax

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	sh "mvdan.cc/sh/v3/syntax"
)

// An expansion builds the fields of a word. Unlike mvdan.cc/sh/v3/expand it carries on through
// what is not known, and it leaves globs for the rules, which care about the pattern itself.
type expansion struct {
	fields  []string
	current []byte
	begun   bool // current is a field even if it is empty
	split   bool
}

func (e *expansion) add(s string) {
	if len(e.current)+len(s) > maxText {
		panic(tooMuch{})
	}
	e.current, e.begun = append(e.current, s...), true
}

func (e *expansion) end() {
	if !e.split {
		e.add(" ")
	} else if e.begun {
		e.fields, e.current, e.begun = append(e.fields, string(e.current)), e.current[:0], false
	}
}

// fields expands words as the arguments of a command.
func (j *judge) fields(words []*sh.Word) []string {
	e := expansion{split: true, fields: make([]string, 0, len(words))}
	for _, word := range words {
		j.spend(1)
		if lit, ok := word.Parts[0].(*sh.Lit); ok && len(word.Parts) == 1 && !strings.ContainsAny(lit.Value, `\{~`) {
			e.fields = append(e.fields, lit.Value)
			continue
		}
		for _, parts := range j.braces(word) {
			j.expand(&e, parts, false)
			e.end()
		}
	}
	return e.fields
}

// text expands a word without splitting it, as in an assignment.
func (j *judge) text(word *sh.Word) string {
	if word == nil {
		return ""
	}
	var e expansion
	j.expand(&e, word.Parts, false)
	return string(e.current)
}

func (j *judge) heredoc(word *sh.Word) string {
	var e expansion
	for _, part := range word.Parts {
		if lit, ok := part.(*sh.Lit); ok {
			e.add(unescape(lit.Value, "$`\\\n"))
		} else {
			j.expand(&e, []sh.WordPart{part}, true)
		}
	}
	return string(e.current)
}

func (j *judge) expand(e *expansion, parts []sh.WordPart, quoted bool) {
	defer j.leave(j.enter())
	for i, part := range parts {
		j.spend(1)
		switch p := part.(type) {
		case *sh.Lit:
			switch text := p.Value; {
			case quoted:
				e.add(unescape(text, "$`\"\\\n"))
			case text == "":
			case i == 0 && (len(parts) == 1 || strings.Contains(text, "/")):
				if name, value, ok := strings.Cut(text, "=~"); ok && sh.ValidName(name) {
					text = "~" + value
					e.add(name + "=")
				}
				prefix, _, _ := strings.Cut(text, "/")
				if strings.HasPrefix(prefix, "~") && !strings.Contains(prefix, `\`) {
					e.add(j.tilde(prefix))
					text = text[len(prefix):]
				}
				e.add(unescape(text, ""))
			default:
				e.add(unescape(text, ""))
			}
		case *sh.SglQuoted:
			if p.Dollar {
				e.add(unescapeC(p.Value))
			} else {
				e.add(p.Value)
			}
		case *sh.DblQuoted:
			if len(p.Parts) != 1 || !spreads(p.Parts[0]) {
				e.add("")
			}
			j.expand(e, p.Parts, true)
		case *sh.ParamExp:
			values := j.parameter(p, quoted)
			if quoted && !spreads(p) {
				values = []string{strings.Join(values, " ")}
			}
			for i, value := range values {
				if i > 0 {
					e.end()
				}
				j.insert(e, value, quoted)
			}
		case *sh.CmdSubst:
			j.insert(e, strings.TrimRight(j.capture(p.Stmts, j.in), "\n"), quoted)
		case *sh.ProcSubst:
			if p.Op == sh.CmdOut {
				j.capture(p.Stmts, stream{anything, true})
			} else {
				j.capture(p.Stmts, j.in)
			}
			e.add("/dev/fd/63")
		case *sh.ArithmExp:
			j.arithmetic(p.X)
			e.add(someName)
		case *sh.ExtGlob:
			if strings.ContainsAny(p.Pattern.Value, "$`") {
				j.add(Opaque, "has an expansion inside a pattern", "")
			}
			e.add("*")
		default:
			e.add(anything)
		}
	}
}

// insert adds the result of an expansion, split into fields unless it is quoted.
func (j *judge) insert(e *expansion, value string, quoted bool) {
	j.spend(len(value) / 256)
	if quoted || !e.split {
		e.add(value)
		return
	}
	separators := " \t\n"
	if ifs := j.variable("IFS"); ifs.values != nil {
		if separators = ifs.value(); !known(separators) {
			value, separators = anything, ""
		}
	}
	for value != "" {
		j.spend(1)
		i := strings.IndexAny(value, separators)
		if i < 0 {
			e.add(value)
			return
		}
		if i > 0 {
			e.add(value[:i])
		}
		e.end()
		value = value[i+1:]
	}
}

// capture follows statements in a subshell and returns what they print.
func (j *judge) capture(list []*sh.Stmt, in stream) string {
	outer, st := j.enter(), j.st
	defer j.leave(outer)
	j.exits, j.in, j.out = nil, in, &output{}
	if len(list) == 1 && list[0].Cmd == nil { // $(<file)
		j.print(anything)
	}
	out := j.out
	j.stmts(list, []state{st})
	j.st = st
	return out.text
}

// tilde expands a leading ~, ~user, ~+ or ~-.
func (j *judge) tilde(word string) string {
	prefix, _, _ := strings.Cut(word, "/")
	switch rest := word[len(prefix):]; {
	case prefix == "~":
		return j.variable("HOME").value() + rest
	case prefix == "~+":
		return j.st.dir + rest
	case prefix == "~-":
		return j.variable("OLDPWD").value() + rest
	case prefix == "~root":
		return "/root" + rest
	case strings.HasPrefix(prefix, "~"):
		if home := j.abs(j.shell.Home); path.Base(home) == prefix[1:] {
			return home + rest
		}
		return "/home/" + prefix[1:] + rest
	}
	return word
}

// spreads reports whether a part gives one field for each element even in quotes, as "$@" does.
func spreads(part sh.WordPart) bool {
	p, ok := part.(*sh.ParamExp)
	return ok && p.Param != nil && !p.Length && (p.Param.Value == "@" || indexOf(p) == "@")
}

func indexOf(p *sh.ParamExp) string {
	if word, ok := p.Index.(*sh.Word); ok {
		return word.Lit()
	}
	return ""
}

func (j *judge) parameter(p *sh.ParamExp, quoted bool) []string {
	if p.Param == nil {
		return []string{anything}
	}
	values := j.elements(p)
	inner := func(word *sh.Word) string {
		var e expansion
		if word != nil {
			j.expand(&e, word.Parts, quoted)
		}
		return string(e.current)
	}
	// Where bash would not go on with an empty value, it must not turn "$dir"/* into /*.
	if p.Exp == nil && !spreads(p) && at(values, 0) == "" &&
		(j.variable(keyUnreached).values != nil || len(values) == 0 && j.variable(keyNounset).values != nil) {
		values = []string{someName}
	}
	var change func(string) string
	switch {
	case p.Slice != nil:
		j.arithmetic(p.Slice.Offset, p.Slice.Length)
		return []string{anything}
	case p.Repl != nil:
		old, with := j.text(p.Repl.Orig), j.text(p.Repl.With)
		change = func(s string) string { return replace(s, old, with, p.Repl.All) }
	case p.Exp != nil:
		op := p.Exp.Op.String()
		if !among(op, "- :- = := + :+ ? :?") {
			word := j.text(p.Exp.Word)
			if op == "@" && word == "P" {
				j.add(Opaque, "expands a variable as a prompt, which can run commands", "")
			}
			change = func(s string) string { return j.trim(s, op, word) }
			break
		}
		word := inner(p.Exp.Word)
		empty := len(values) == 0 || op[0] == ':' && at(values, 0) == ""
		switch op = op[len(op)-1:]; {
		case op == "+" && empty:
			values = nil
		case op == "+" && unreadable(at(values, 0)), op == "?" && empty: // the second ends the command
			values = []string{anything}
		case op == "+" || empty:
			if values = []string{word}; op == "=" {
				j.assign(p.Param.Value, scalar(word))
			}
		}
	}
	switch {
	case p.Length:
		return []string{someName}
	case p.Excl:
		j.subscript(at(values, 0))
		return []string{anything}
	case change != nil:
		values = slices.Clone(values)
		for i, value := range values {
			j.spend(1 + len(value)/256)
			values[i] = change(value)
		}
	}
	return values
}

// elements returns the values that a parameter names, before any operator.
func (j *judge) elements(p *sh.ParamExp) []string {
	pick := func(values []string, i int) []string {
		if slices.ContainsFunc(values[:min(i, len(values))], unreadable) { // it may be several
			return []string{anything}
		}
		return values[min(i, len(values)):min(i+1, len(values))]
	}
	name := p.Param.Value
	switch n, err := strconv.ParseUint(name, 10, 16); {
	case name == "@" || name == "*":
		return j.variable(keyArgs).values
	case name == "!":
		return []string{"%" + someName} // as good as a job of this shell
	case name == "0":
		return or(j.variable("BASH_SOURCE").values, "bash")
	case err == nil && n > 0:
		return pick(j.variable(keyArgs).values, int(n)-1)
	case !sh.ValidName(name):
		return []string{someName}
	}
	values := j.variable(name).values
	index := indexOf(p)
	switch n, err := strconv.ParseUint(index, 10, 16); {
	case p.Index == nil || err == nil:
		return pick(values, int(n))
	case index == "@" || index == "*":
		return values
	}
	j.arithmetic(p.Index)
	return []string{anything}
}

// trim applies the operators of ${x#p} and ${x%p}.
func (j *judge) trim(s, op, pattern string) string {
	if !among(op, "# ## % %%") || unreadable(s) || !known(pattern) || len(s) > 1024 {
		return anything
	}
	for i := range len(s) + 1 {
		j.spend(1 + len(s)*len(pattern)/256)
		if op == "##" || op == "%" {
			i = len(s) - i
		}
		if op[0] == '#' && match(pattern, s[:i]) {
			return s[i:]
		} else if op[0] == '%' && match(pattern, s[i:]) {
			return s[:i]
		}
	}
	return s
}

func replace(s, old, with string, all bool) string {
	if old == "" || isGlob(old) || !known(old) || strings.ContainsAny(old[:1], "#%") || len(s)*len(with) > maxText {
		return anything
	}
	if all {
		return strings.ReplaceAll(s, old, with)
	}
	return strings.Replace(s, old, with, 1)
}

// braces returns the parts of each word that brace expansion makes.
func (j *judge) braces(word *sh.Word) [][]sh.WordPart {
	opened := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*sh.Lit); ok {
			opened += strings.Count(lit.Value, "{")
		}
	}
	if opened > maxDepth {
		panic(tooMuch{})
	}
	split := *word
	if opened == 0 || !sh.SplitBraces(&split) {
		return [][]sh.WordPart{word.Parts}
	}
	return j.alternatives(nil, split.Parts, nil)
}

func (j *judge) alternatives(done, rest []sh.WordPart, all [][]sh.WordPart) [][]sh.WordPart {
	j.spend(1 + len(rest))
	i := slices.IndexFunc(rest, func(part sh.WordPart) bool { _, ok := part.(*sh.BraceExp); return ok })
	if i < 0 {
		var parts []sh.WordPart
		for _, part := range slices.Concat(done, rest) { // joined, so that ~{,/x} finds its tilde
			if lit, ok := part.(*sh.Lit); ok && len(parts) > 0 {
				if prev, ok := parts[len(parts)-1].(*sh.Lit); ok {
					parts[len(parts)-1] = &sh.Lit{Value: prev.Value + lit.Value}
					continue
				}
			}
			parts = append(parts, part)
		}
		return append(all, parts)
	}
	brace := rest[i].(*sh.BraceExp)
	elems := brace.Elems
	if brace.Sequence {
		elems = []*sh.Word{{Parts: []sh.WordPart{&sh.Lit{Value: someName}}}}
	}
	for _, elem := range elems {
		all = j.alternatives(slices.Concat(done, rest[:i]), slices.Concat(elem.Parts, rest[i+1:]), all)
	}
	return all
}

// unescape removes the backslashes before the given characters, or before any if none is given.
func unescape(s, only string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	b := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (only == "" || strings.IndexByte(only, s[i+1]) >= 0) {
			if i++; s[i] == '\n' {
				continue
			}
		}
		b = append(b, s[i])
	}
	return string(b)
}

// unescapeC reads the escapes of $'...' and printf. One that Go lacks gives unknown text.
func unescapeC(s string) string {
	var b []byte
	for {
		before, _, ok := strings.Cut(s, `\`)
		if b, s = append(b, before...), s[len(before):]; !ok {
			return string(b)
		}
		r, wide, rest, err := strconv.UnquoteChar(s, '"')
		switch {
		case strings.HasPrefix(s, `\'`):
			b, s = append(b, '\''), s[2:]
		case err != nil:
			b, s = append(b, anything...), s[min(2, len(s)):]
		case wide:
			b, s = utf8.AppendRune(b, r), rest
		default:
			b, s = append(b, byte(r)), rest
		}
	}
}
