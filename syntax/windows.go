package syntax

import (
	"slices"
	"strings"
)

// The dialects of Windows' own shells, which are also the prefixes of their commands in the tables.
const (
	cmd        = "cmd:"
	powershell = "ps:"
)

func (j *judge) cmd(c *call) {
	j.add(ReadOnly, "starts a shell, whose input is judged", "")
	start := slices.IndexFunc(c.args, func(s string) bool { return among(strings.ToLower(s), "/c //c /k //k /r //r") })
	if start < 0 {
		j.foreignInput(c, cmd)
		return
	}
	args := slices.Clone(c.args[start+1:])
	deletes := anyAmong(words(strings.Join(args, " ")), "rd rmdir del erase")
	for i, arg := range args {
		// Git Bash passes a quote on as \", and cmd takes that backslash for a path: the root.
		if deletes && strings.Contains(arg, `"`) {
			j.add(Opaque, "deletes a quoted path, and cmd reads quotes differently from bash", "")
		}
		if len(args) > 1 && strings.Contains(arg, " ") && !strings.Contains(arg, `"`) {
			args[i] = `"` + arg + `"`
		}
	}
	j.foreign(cmd, strings.Join(args, " "))
	if strings.HasSuffix(strings.ToLower(c.args[start]), "k") {
		j.listen(cmdCode)
	}
}

func (j *judge) powershell(c *call) {
	j.add(ReadOnly, "starts a shell, whose input is judged", "")
	switch first := at(c.operands, 0); {
	case c.has("-file -f") || strings.HasSuffix(strings.ToLower(first), ".ps1"):
		j.runScript(first, from(c.operands, 1), powershell)
	case first != "" && first != "-":
		j.foreign(powershell, strings.Join(c.operands, " "))
	default:
		j.foreignInput(c, powershell)
	}
}

func (j *judge) foreignInput(c *call, dialect string) {
	switch {
	case dialect == cmd && len(c.operands) > 0:
		j.add(Opaque, "runs code that cannot be read here", "")
	case j.in.redirected:
		j.foreign(dialect, j.in.text)
	case dialect == cmd:
		j.listen(cmdCode)
	default:
		j.listen(powershellCode)
	}
}

// foreign follows text for cmd or PowerShell. It reads their plain commands, pipes and blocks, and calls the rest opaque.
func (j *judge) foreign(dialect, text string) {
	outer, st := j.enter(), j.st
	defer func() { j.st = st; j.leave(outer) }()
	j.dialect, j.out, j.in = dialect, nil, stream{}
	if unreadable(text) {
		j.unread("runs text that is only known when it runs", text == fetched)
		return
	}
	s := scanner{judge: j, text: text, dirs: []string{j.st.dir}}
	for s.text != "" {
		s.block()
	}
}

// A scanner splits cmd's or PowerShell's text into commands, and judges each as it ends.
type scanner struct {
	*judge
	text string
	dirs []string // where it may be, as a cd can fail

	words    []string
	word     []byte
	env      string // the variable of the environment that was last named
	begun    bool
	plain    bool // the first word is not quoted or computed
	piped    bool
	redirect bool // the next word is a redirection's target
}

// block reads up to the end of the text or a closing bracket.
func (s *scanner) block() {
	defer s.leave(s.enter())
	ps := s.dialect == powershell
	s.plain = true
	for s.text != "" {
		s.spend(1)
		c := s.text[0]
		s.text = s.text[1:]
		switch {
		case c == '^' && !ps, c == '`' && ps:
			if next := s.take(1); next != "\n" {
				s.put(next)
			}
		case c == '"' || c == '\'' && ps:
			if !ps && string(s.word) == `\` { // see cmd
				s.endWord()
			}
			s.quoted(c)
		case c == '%' && !ps, c == '$' && ps:
			s.substitute()
		case c == '#' && ps && !s.begun:
			_, s.text, _ = strings.Cut(s.text, "\n")
			s.endCommand()
		case c == '(' && (ps || !s.begun), c == '{' && ps:
			s.nested()
		case c == ')' && (ps || !slices.Contains(s.word, '(')), c == '}' && ps:
			s.endCommand()
			return
		case c == '>':
			if number(string(s.word)) || string(s.word) == "*" {
				s.word, s.begun = nil, false
			}
			s.endWord()
			if s.text = strings.TrimLeft(s.text, ">"); strings.HasPrefix(s.text, "&") {
				s.take(2)
			} else {
				s.redirect = true
			}
		case c == '&' && ps && len(s.words) == 0 && !s.begun && !strings.HasPrefix(s.text, "&"):
			s.words = append(s.words, "&")
		case c == '&' || c == '|' || c == '\n' || c == ';' && ps:
			s.endCommand()
			s.piped = c == '|'
			if c != '\n' && strings.HasPrefix(s.text, string(c)) {
				s.take(1)
				s.piped = false
			}
		case c == ' ' || c == '\t' || c == '\r' || c == ',' || c == '<' || c == ';':
			s.endWord()
		case c == '=' && ps && !s.plain && len(s.words) <= 1:
			if s.endWord(); strings.Contains(at(s.words, 0), anything+".") {
				s.doubt(Opaque, "sets a property, which can change what it belongs to", "")
			}
			s.words, s.plain = nil, true // an assignment: what follows is a command
			s.influence(s.env, anything)
		default:
			s.word, s.begun = append(s.word, c), true
		}
	}
	s.endCommand()
}

func (s *scanner) take(n int) (taken string) {
	n = min(n, len(s.text))
	taken, s.text = s.text[:n], s.text[n:]
	return taken
}

func (s *scanner) put(text string) {
	if s.word, s.begun = append(s.word, text...), true; len(s.word) > maxText {
		panic(tooMuch{})
	}
}

func (s *scanner) computed(text string) {
	s.plain = s.plain && len(s.words) > 0
	s.put(text)
}

func (s *scanner) quoted(quote byte) {
	ps := s.dialect == powershell
	for s.computed(""); s.text != ""; {
		s.spend(1)
		switch c := s.take(1); {
		case c[0] == quote:
			return
		case c == "`" && ps && quote == '"':
			s.put(s.take(1))
		case c == "%" && !ps, c == "$" && ps && quote == '"':
			s.substitute()
		default:
			s.put(c)
		}
	}
}

func (s *scanner) nested() {
	before := string(s.word)
	method := strings.ToLower(before[len(strings.TrimRightFunc(before, isWord)):])
	if method == "replace" && !strings.Contains(before, "::") { // nearly always a string's, but a file has one too
		s.add(Project, "replaces text", "")
	} else if s.dialect == powershell && method != "" && strings.ContainsAny(before, ".:") && !among(method, `tostring trim trimend trimstart split
		substring contains startswith endswith tolower toupper indexof round floor ceiling join adddays addhours addminutes gettype
		getenvironmentvariable getfolderpath getcurrent isinrole readalltext getfullpath isnullorempty
		min max abs padleft padright lastindexof equals compareto containskey getenumerator addseconds touniversaltime tolocaltime match matches ismatch
		exists combine getfilename getdirectoryname getextension gettemppath getversioninfo readalllines readallbytes getbytes getstring isnullorwhitespace`) {
		s.add(Opaque, "calls the method "+method+", which has no rule", "")
	}
	inner := scanner{judge: s.judge, text: s.text, dirs: s.dirs}
	inner.block()
	s.text, s.dirs = inner.text, inner.dirs
	if s.dialect == powershell {
		s.computed(anything)
	}
}

// substitute reads a variable, after its % or $.
func (s *scanner) substitute() {
	var name string
	if s.dialect == cmd {
		end := strings.IndexAny(s.text[:min(len(s.text), 256)], "% \n")
		if end <= 0 || s.text[end] != '%' {
			s.put(anything) // an argument or a loop's variable
			return
		}
		name = s.take(end + 1)[:end]
	} else if strings.HasPrefix(s.text, "(") {
		s.take(1)
		s.put(" ")
		s.nested()
		return
	} else {
		name = s.take(len(s.text) - len(strings.TrimLeftFunc(s.text, func(r rune) bool { return isWord(r) || r == ':' })))
	}
	name, env := strings.CutPrefix(strings.ToUpper(name), "ENV:")
	if s.env = ""; env {
		s.env = name
	}
	value := anything
	switch {
	case among(name, "NULL TRUE FALSE"):
		value = "$" + strings.ToLower(name)
	case among(name, "USERPROFILE HOME HOMEPATH") && s.shell.Home != "":
		value = s.shell.Home
	case among(name, "TEMP TMP") && s.shell.Temp != "":
		value = s.shell.Temp
	case among(name, "SYSTEMROOT WINDIR"):
		value = `C:\Windows`
	case among(name, "SYSTEMDRIVE HOMEDRIVE"):
		value = "C:"
	case name == "PROGRAMFILES":
		value = `C:\Program Files`
	case among(name, "CD PWD") && len(s.dirs) == 1:
		value = s.dirs[0]
	case name == "PSSCRIPTROOT":
		value = or(s.variable("PSScriptRoot").values, anything)[0]
	case (env || s.dialect == cmd) && askable(name) && s.variable(name).exported:
		value = or(s.variable(name).values, anything)[0]
	}
	s.computed(value)
}

func (s *scanner) endWord() {
	if !s.begun {
		return
	}
	word := string(s.word)
	if s.dialect == powershell && (word == "~" || hasPrefix(word, `~/ ~\`)) {
		word = s.shell.Home + word[1:]
	}
	if s.word, s.begun = nil, false; !s.redirect {
		s.words = append(s.words, word)
		return
	}
	s.redirect = false
	for _, s.st.dir = range s.dirs {
		s.write(word)
	}
}

func (s *scanner) endCommand() {
	s.endWord()
	args, plain := s.words, s.plain
	s.words, s.plain = nil, true
	if s.dialect == cmd {
		args = cmdWords(args)
	} else if among(at(args, 0), "& .") {
		args = args[1:]
	} else if !plain || len(args) > 0 && (number(args[0]) || hasPrefix(args[0], "[ - ! @")) {
		return // an expression, whose brackets have been judged
	}
	if len(args) == 0 {
		return
	}
	name := strings.ToLower(args[0])
	if s.piped && s.dialect == powershell && among(name, "remove-item ri rm del rd rmdir erase move-item mv move clear-content set-content") &&
		!slices.ContainsFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) {
		args = append(args, anything)
	}
	dirs := s.dirs
	for _, s.st.dir = range dirs {
		if !among(name, "cd chdir pushd popd set-location sl push-location pop-location") {
			s.run(args)
			continue
		}
		dir := s.logical(args[len(args)-1])
		if strings.HasPrefix(name, "pop") || len(dirs) > maxStates {
			s.dirs = []string{anything}
		} else if len(args) > 1 && len(dirs) == 1 && (s.isDir(dir) || strings.HasPrefix(s.text, "&")) {
			s.dirs = []string{dir}
		} else if len(args) > 1 {
			s.dirs = append(slices.Clip(s.dirs), dir)
		}
	}
}

// cmdWords returns the command proper in one of cmd's lines.
func cmdWords(args []string) []string {
	for len(args) > 0 {
		args[0] = strings.TrimPrefix(args[0], "@")
		switch name := strings.ToLower(args[0]); {
		case name == "rem" || strings.HasPrefix(name, ":") || hasPrefix(name, "echo. echo:"):
			return nil
		case name == "" || among(name, "call else do if not /i"):
			args = args[1:]
		case among(name, "exist defined errorlevel"):
			args = from(args, 2)
		case strings.Contains(name, "=="):
			args = args[1:]
		case among(strings.ToLower(at(args, 1)), "== equ neq lss leq gtr geq"):
			args = from(args, 3)
		case name == "for":
			args = from(args, 1+slices.IndexFunc(append(args, "do"), func(s string) bool { return strings.EqualFold(s, "do") }))
		default:
			if program, options, ok := strings.Cut(name, "/"); ok && among(program, "rd rmdir del erase dir") { // rd/s/q
				return slices.Concat([]string{program, "/" + options}, args[1:])
			}
			return args
		}
	}
	return nil
}

// readingCmdlet reports whether a cmdlet's verb is one of those that change nothing.
func readingCmdlet(args []string) bool {
	verb, noun, _ := strings.Cut(strings.ToLower(args[0]), "-")
	acts := slices.ContainsFunc(args, func(s string) bool { return among(strings.ToLower(s), "-install -download -repair") })
	return noun != "" && !acts && among(verb, "get test select where sort measure compare resolve convertto convertfrom group split join find")
}

func (j *judge) windowsTool(effect string, c *call) {
	j.add(ReadOnly, "only reads", "")
	first := strings.ToLower(strings.TrimRight(at(c.operands, 0), `\`))
	switch effect {
	case "registry":
		if hive, key, _ := strings.Cut(first, `\`); key == "" && !c.has("/v /ve") && among(hive, "hklm hkcu hkcr hkey_local_machine hkey_current_user") || among(key, "software system") {
			j.add(Catastrophic, "wipes a hive of the registry", "")
		}
		j.apply("system", c)
	case "wmic":
		said := words(strings.Join(c.operands, " "))
		if first == "shadowcopy" && slices.Contains(said, "delete") {
			j.apply("disk", c)
		} else if first == "os" && anyAmong(said, "reboot shutdown") {
			j.apply("halt", c)
		} else if anyAmong(said, "call create delete set terminate") || c.has("/output /append /format") && !anyAmong(c.values("/format"), "list csv table") {
			j.apply("system", c)
		}
	case "setenv":
		if name, value, ok := strings.Cut(strings.Join(c.operands, " "), "="); ok {
			j.influence(strings.ToUpper(name), value)
		}
	case "foreach": // a bare word names a method to call on each item
		if first != "" && !unreadable(first) && !among(first, "name fullname path length") {
			j.apply("opaque", c)
		}
	}
}
