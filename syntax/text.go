package syntax

import (
	"slices"
	"strings"
)

// programText returns the little program that sed or awk is given, and the files after it.
func (j *judge) programText(c *call, inline string) (text string, files []string) {
	pieces, files := c.values(inline), c.operands
	for _, name := range c.values("-f --file") {
		piece, ok := j.content(j.abs(name))
		if name == "-" && j.in.redirected {
			piece = j.in.text
		} else if !ok {
			piece = anything
		}
		pieces = append(pieces, piece)
	}
	if len(pieces) == 0 {
		return at(files, 0), from(files, 1)
	}
	return strings.Join(pieces, "\n"), files
}

func (j *judge) sed(c *call) {
	if c.has("-i") && at(c.operands, 0) == "" { // the suffix of BSD's sed -i ''
		c.operands = from(c.operands, 1)
	}
	script, files := j.programText(c, "-e --expression")
	j.add(ReadOnly, "only reads", "")
	for _, name := range files {
		if c.has("-i --in-place") {
			if j.write(name); among(script, "d 1,$d") || c.has("-n") && !strings.ContainsAny(script, "pP") {
				j.empty(name, true)
			}
		} else {
			j.read(name)
		}
	}
	if !j.sedScript(script) {
		j.doubt(Opaque, "has a sed script that cannot be read", "")
	}
}

// sedScript looks for the commands that read, write or run something, and reports whether it understood all.
func (j *judge) sedScript(s string) bool {
	line := func() (text string) {
		text, s, _ = strings.Cut(s, "\n")
		return strings.TrimSpace(text)
	}
	for s != "" {
		j.spend(1)
		command := s[0]
		s = s[1:]
		ok := true
		switch command {
		case ' ', '\t', '\r', '\n', ';', '{', '}', '!', ',', '$', '~', '+', 'I', 'M', someName[0],
			'0', '1', '2', '3', '4', '5', '6', '7', '8', '9',
			'=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'l', 'n', 'N', 'p', 'P', 'q', 'Q', 'x', 'z':
		case anything[0]: // such as a line number, if a command follows
			ok = strings.Trim(s, anything+"\n; ") != ""
		case '/':
			s, ok = skipDelimited(s, '/', true)
		case '\\':
			if ok = s != ""; ok {
				s, ok = skipDelimited(s[1:], s[0], true)
			}
		case 's', 'y':
			if s == "" {
				return false
			}
			delimiter := s[0]
			if s, ok = skipDelimited(s[1:], delimiter, command == 's'); ok {
				s, ok = skipDelimited(s, delimiter, false)
			}
			s = strings.TrimLeft(s, "gpiImM0123456789") // its flags e and w are as the commands
		case 'a', 'i', 'c':
			for text := line(); s != "" && (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1; {
				text = line()
			}
		case '#':
			line()
		case ':', 'b', 't', 'T':
			s = strings.TrimLeftFunc(s, func(r rune) bool { return r != ';' && r != '\n' })
		case 'r', 'R':
			j.read(line())
		case 'w', 'W':
			j.write(line())
		case 'e':
			j.add(Opaque, "has a sed script that runs commands", "")
			return true
		default:
			ok = false
		}
		if !ok {
			return false
		}
	}
	return true
}

// skipDelimited returns what follows the next delimiter that is not escaped or, in a regular expression, in brackets.
func skipDelimited(s string, delimiter byte, regex bool) (rest string, ok bool) {
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == delimiter:
			return s[i+1:], true
		case s[i] == '\\':
			i++
		case s[i] == '[' && regex:
			start := min(i+2, len(s))
			if strings.HasPrefix(s[i:], "[^]") {
				start++
			}
			end := strings.IndexByte(s[start:], ']')
			if end < 0 {
				return "", false
			}
			i = start + end
		}
	}
	return "", false
}

func (j *judge) awk(c *call) {
	program, files := j.programText(c, "-e --source")
	j.add(ReadOnly, "only reads", "")
	for _, name := range files {
		if anyAmong(c.values("-i --include"), "inplace") {
			j.write(name)
		} else {
			j.read(name)
		}
	}
	if strings.Trim(program, anything+"\n") == "" && program != "" || !j.awkProgram(program) {
		j.add(Opaque, "has an awk program that can run commands or write anywhere", "")
		j.plainHarm(program)
	}
}

// awkProgram looks for system(), pipes and redirections, and reports whether it understood all.
func (j *judge) awkProgram(s string) bool {
	printing, operand, depth := false, false, 0
	for s != "" {
		j.spend(1)
		c := s[0]
		word := s[:len(s)-len(strings.TrimLeftFunc(s, isWord))]
		s = s[max(1, len(word)):]
		wasOperand := operand
		operand = word != "" || c == ')' || c == ']' || c == '"' || (c == ' ' || c == '+' || c == '-') && operand
		switch {
		case word == "system", c == '@':
			return false
		case word == "print" || word == "printf":
			printing, operand, depth = true, false, 0
		case c == '"', c == '/' && !wasOperand:
			if s, operand = skipDelimited(s, c, c == '/'); !operand {
				return false
			}
		case c == '#':
			_, s, _ = strings.Cut(s, "\n")
			printing = false
		case c == ',':
			s = strings.TrimLeft(s, " \t\r\n")
		case c == '\\':
			s = s[min(1, len(s)):]
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ';' || c == '}' || c == '\n':
			printing = false
		case c == '|' && strings.HasPrefix(s, "|"):
			s = s[1:]
		case c == '|', c == '>' && printing && depth <= 0:
			rest, quoted := strings.CutPrefix(strings.TrimLeft(s, "> "), `"`)
			target, rest, _ := strings.Cut(rest, `"`)
			if s = strings.TrimLeft(rest, " "); !quoted || strings.Contains(target, `\`) || s != "" && !strings.ContainsAny(s[:1], ";}\n") {
				return false
			} else if c == '>' {
				j.write(target)
				break
			}
			outer := j.enter()
			j.in = stream{anything, true}
			j.child(target, nil)
			j.leave(outer)
		case c == '<' && strings.HasPrefix(strings.TrimLeft(s, " "), `"`): // getline, or a comparison
			_, rest, _ := strings.Cut(s, `"`)
			name, _, _ := strings.Cut(rest, `"`)
			j.read(name)
		}
	}
	return true
}

// sql judges a database's client by the statements that it is given.
func (j *judge) sql(c *call) {
	statements := c.values("-c --command -e --execute -Q -q -cmd")
	if among(c.args[0], "sqlite3 duckdb") {
		statements = append(statements, from(c.operands, 1)...)
	}
	if j.in.redirected {
		statements = append(statements, j.in.text)
	}
	text := strings.Join(statements, ";")
	if !strings.ContainsAny(text, "\\\"#$`[") && !strings.Contains(text, "--") && !strings.Contains(text, "/*") { // quotes are plain, and hold only data
		pieces := strings.Split(text, "'")
		for i := 1; i < len(pieces); i += 2 {
			pieces[i] = ""
		}
		text = strings.Join(pieces, " ")
	}
	reads := func(statement string) bool {
		all := words(statement)
		return !unreadable(statement) && (len(all) == 0 || among(all[0], "select with show describe desc explain values table") ||
			hasPrefix(strings.TrimSpace(statement), `\d \l \x .tables .schema .indexes .databases .headers .mode .dump`) ||
			all[0] == "pragma" && anyAmong(all, "info list check") && !strings.Contains(statement, "=")) &&
			!anyAmong(all, "insert update delete drop truncate alter into merge grant terminate cancel setval nextval writefile export load dblink lo edit reload rotate") &&
			!strings.Contains(statement, `\!`) && !strings.Contains(statement, `\g`) && !strings.Contains(statement, "\n.")
	}
	if c.has("-l --list") && len(statements) == 0 && !c.has("-f --file") || len(statements) > 0 && !c.has("-f --file -i -init") &&
		!slices.ContainsFunc(strings.Split(text, ";"), func(s string) bool { return !reads(s) }) {
		j.add(ReadOnly, "only reads", "")
	} else {
		j.add(Mutating, "can delete or change stored data", "")
	}
}

// words splits text into lower-case words, also at the humps of camel case.
func words(text string) []string {
	var all []string
	start := -1
	for i := 0; i <= len(text); i++ {
		letter := i < len(text) && isLetter(text[i])
		if start >= 0 && (!letter || text[i] < 'a' && text[i-1] >= 'a') {
			all, start = append(all, strings.ToLower(text[start:i])), -1
		}
		if letter && start < 0 {
			start = i
		}
	}
	return all
}
