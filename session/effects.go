package session

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxAnalysed = 64 << 10 // the longest text that is parsed only to save work; a longer one is taken to change anything
	maxEdited   = 1 << 20  // and that is parsed at all, as nesting takes stack
)

// effects is what a command may do to its shell. It errs towards more, and lets most commands skip the
// copy of the state and the care that traps need.
type effects struct {
	wild        bool     // it may change anything
	names       []string // else only these variables and functions
	moves       bool     // and perhaps the directory
	untidy      bool     // and traps, descriptors or options that must not last
	active      bool     // it may start a program or use its stdin
	traps       bool
	execs       bool // another program may take the shell's place
	whole       bool // its text parses to the end
	reads       bool // the shell itself may read the terminal
	errexit     bool // see marker.Command
	watch       bool
	xtrace      bool
	untraced    bool
	trapsINT    bool
	backgrounds bool // it has a &
	substitutes bool // it has a $(...)
	pipesOut    bool // it has a >(...)
	redirects   bool
	hints       []string
}

type analysis struct {
	effects
	state    *State
	bash     Bash
	dir      string
	seen     map[string]bool
	trapsERR bool
}

// analyse finds a command's effects. It also makes the few changes to the command that its shell needs.
func analyse(c *Command, state *State, bash Bash, lastPIDHidden bool) effects {
	a := analysis{state: state, bash: bash, dir: cmp.Or(c.Dir, state.Dir)}
	if c.TTY && state.Variable("TERM").Value == "dumb" {
		c.setDefault("TERM", "xterm-256color")
	}
	if c.Background && !state.Variable("PYTHONUNBUFFERED").Set { // or a server's first line would show only at its end
		c.setDefault("PYTHONUNBUFFERED", "1")
	}
	lastPIDHidden = (lastPIDHidden || c.Stdin != nil) && (strings.Contains(c.Text, "$!") || strings.Contains(c.Text, "${!}"))
	msys := bash.Root != "" && mentionsMSYSTrap(c.Text)
	var statements []*syntax.Stmt
	if len(c.Text) <= maxAnalysed || len(c.Text) <= maxEdited && (lastPIDHidden || msys) {
		statements, a.whole = a.text(c.Text)
	} else {
		a.unreadable(c.Text)
	}
	var edits []edit
	for _, statement := range statements {
		if lastPIDHidden {
			edits = append(edits, lastPIDEdits(statement)...)
		}
		if msys {
			edits = append(edits, a.msysEdits(statement, c, bash)...)
		}
	}
	c.Text = applyEdits(c.Text, edits)
	slices.Sort(a.names)
	a.names = slices.Compact(a.names)
	a.untraced = a.untraced || !a.whole && (strings.Contains(c.Text, "RETURN") || strings.Contains(c.Text, "DEBUG"))
	a.errexit = a.errexit && !a.trapsERR
	if a.wild {
		a.moves, a.untidy, a.active, a.traps, a.reads, a.substitutes = true, true, true, true, true, true
	}
	return a.effects
}

func (c *Command) setDefault(name, value string) {
	if _, set := c.Env[name]; !set {
		c.Env = maps.Collect(maps.All(c.Env))
		c.Env[name] = &value
	}
}

// text walks the statements of some text, up to the first that does not parse.
func (a *analysis) text(text string) (statements []*syntax.Stmt, whole bool) {
	defer func() {
		if recover() != nil { // a fault in the parser must not end every session
			a.unreadable(text)
			statements, whole = nil, false
		}
	}()
	whole = true
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			a.unreadable(text)
			whole = false
			break
		}
		statements = append(statements, statement)
	}
	// Only now have all heredocs their bodies.
	for _, statement := range statements {
		syntax.Walk(statement, a.node)
	}
	return statements, whole
}

func (a *analysis) unreadable(text string) {
	a.wild, a.redirects = true, true
	a.watch = a.watch || strings.Contains(text, "exec ") || strings.Contains(text, "trap ")
}

func (a *analysis) node(node syntax.Node) bool {
	a.active = a.active || !a.inert(node)
	switch node := node.(type) {
	case *syntax.Stmt:
		a.backgrounds = a.backgrounds || node.Background
	case *syntax.CmdSubst:
		a.substitutes = true
	case *syntax.ProcSubst:
		a.pipesOut = a.pipesOut || node.Op == syntax.CmdOut
	case *syntax.Redirect:
		a.redirects = true
		a.wild = a.wild || node.N != nil && strings.HasPrefix(node.N.Value, "{")
	case *syntax.CoprocClause:
		a.wild, a.backgrounds = true, true
	case *syntax.FuncDecl:
		a.wild = a.wild || node.Name == nil || node.Name.Value == "builtin"
		if node.Name != nil {
			a.names = append(a.names, node.Name.Value)
		}
	case *syntax.ForClause:
		a.wild = a.wild || node.Select
	case *syntax.WordIter:
		a.assigns(node.Name.Value)
	case *syntax.Assign:
		if node.Name != nil {
			a.assigns(node.Name.Value)
		} else if option := node.Value.Lit(); !strings.HasPrefix(option, "-") || strings.ContainsAny(option, "fFn") {
			a.wild = true // declare with a computed name, a function or a reference
		}
	case *syntax.ParamExp:
		if node.Exp != nil && (node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull) {
			a.wild = true
		}
	case *syntax.BinaryArithm:
		if operator := node.Op.String(); strings.HasSuffix(operator, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, operator) {
			a.assigns(literal(node.X))
		}
	case *syntax.UnaryArithm:
		if node.Op == syntax.Inc || node.Op == syntax.Dec {
			a.assigns(literal(node.X))
		}
	case *syntax.LetClause:
		a.wild = true
	case *syntax.CallExpr:
		a.call(node.Args)
	}
	return true
}

// inert reports whether a node itself is sure to stay inside bash and leave stdin alone.
// Arithmetic is not, as it may find a substitution in a variable's value.
func (a *analysis) inert(node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.DeclClause:
		return true
	case *syntax.Stmt:
		return !node.Background
	case *syntax.BinaryCmd:
		return node.Op == syntax.AndStmt || node.Op == syntax.OrStmt
	case *syntax.ParamExp:
		return node.Param != nil && node.End().Offset()-node.Pos().Offset() <= uint(len(node.Param.Value)+len("${}")) && !node.Excl &&
			!strings.Contains(flagsOf(a.state.variables[node.Param.Value]), "n")
	case *syntax.Assign:
		return node.Name != nil && node.Index == nil && !strings.Contains(flagsOf(a.state.variables[node.Name.Value]), "i")
	case *syntax.CallExpr:
		return len(node.Args) == 0 || slices.Contains([]string{"echo", "printf", "cd", "pwd", "true", "false", ":"}, literal(node.Args[0]))
	}
	return false
}

func (a *analysis) assigns(name string) {
	a.names = append(a.names, name)
	// These reach further than their own values.
	a.wild = a.wild || name == "" || name == "POSIXLY_CORRECT" || name == "GLOBIGNORE" || name == "TIMEFORMAT" || strings.HasPrefix(name, "BASH") ||
		internal(name) && name != "_" || strings.Contains(flagsOf(a.state.variables[name]), "n")
}

func (a *analysis) call(args []*syntax.Word) {
	if len(args) == 0 {
		return
	}
	name := literal(args[0])
	if body := a.state.Function(name) + "\n" + a.state.Alias(name); body != "\n" && a.first(name) {
		// An alias may end in a word that runs its arguments.
		a.wild = a.wild || a.state.Alias(name) != ""
		a.text(body)
	}
	has := func(test func(string) bool) bool {
		return slices.ContainsFunc(args[1:], func(arg *syntax.Word) bool { return test(literal(arg)) })
	}
	switch name {
	case "cd":
		a.moves, a.names = true, append(a.names, "PWD", "OLDPWD")
	case "builtin", "command":
		a.wild = a.wild || name == "builtin"
		if len(args) > 1 && !slices.Contains([]string{"-v", "-V"}, literal(args[1])) {
			a.wild = true
			a.call(args[1:])
		}
	case "printf", "wait":
		a.wild = a.wild || len(args) > 1 && (literal(args[1]) == "" && name == "printf" || strings.HasPrefix(literal(args[1]), "-"))
	case "exec":
		a.untidy, a.execs = true, a.execs || len(args) > 1
		a.watch = a.watch || a.execs
	case "unset", "read":
		a.assigns("REPLY")
		a.reads = true
		for _, arg := range args[1:] {
			switch name, _, _ := strings.Cut(literal(arg), "["); {
			case name == "" && !isEmpty(arg), strings.HasPrefix(name, "-") && strings.ContainsAny(name[:len(name)-1], "a"):
				a.wild = true
			case name != "":
				a.assigns(name) // or it is an option or its value, which does no harm
			}
		}
	case "trap":
		a.untidy, a.traps, a.watch = true, true, true
		for _, arg := range args[1:] {
			a.wild = a.wild || literal(arg) == "" && !isEmpty(arg)
			a.text(literal(arg))
		}
		a.trapsERR = a.trapsERR || has(func(arg string) bool { return strings.EqualFold(arg, "ERR") })
		a.untraced = a.untraced || has(func(arg string) bool { return strings.EqualFold(arg, "DEBUG") || strings.EqualFold(arg, "RETURN") })
		a.trapsINT = a.trapsINT || has(func(arg string) bool { return arg == "INT" || arg == "SIGINT" || arg == "2" })
	case "set":
		a.untidy, a.names = true, append(a.names, "SHELLOPTS")
		a.wild = a.wild || has(func(arg string) bool { return arg == "" || arg == "posix" || arg == "ignoreeof" })
		sets := func(option, letter string) bool {
			return has(func(arg string) bool {
				return arg == option || strings.HasPrefix(arg, "-") && strings.Contains(arg, letter)
			})
		}
		a.errexit, a.xtrace = a.errexit || sets("errexit", "e"), a.xtrace || sets("xtrace", "x")
	case ".", "source":
		if a.wild = true; len(args) > 1 {
			a.source(args[1])
		}
	case "", "eval", "alias", "unalias", "mapfile", "readarray", "getopts", "shopt", "umask", "ulimit",
		"pushd", "popd", "dirs", "enable", "declare", "typeset", "local", "export", "readonly", "let", "fc", "compgen":
		a.wild = true
	}
}

// source looks at a sourced file, where it can be found, for the traps and options that need care.
func (a *analysis) source(word *syntax.Word) {
	for node := range syntax.Preorder(word) {
		switch node := node.(type) {
		case *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.ParamExp:
			if node.Exp != nil || node.Repl != nil || node.Slice != nil || node.Index != nil {
				return
			}
		default:
			return
		}
	}
	name, _ := expand.Literal(&expand.Config{Env: expand.FuncEnviron(func(name string) string { return a.state.Variable(name).Value })}, word)
	path := a.bash.NativePath(name, nil)
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.dir, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxAnalysed || !a.first(path) {
		return
	}
	text, _ := os.ReadFile(path)
	a.text(string(text))
}

// first reports whether a function, an alias or a file has not been followed yet.
func (a *analysis) first(name string) bool {
	if a.seen == nil {
		a.seen = map[string]bool{}
	}
	defer func() { a.seen[name] = true }()
	return !a.seen[name]
}

// literal returns the text of a word that has no expansions, or else "".
func literal(node syntax.Node) string {
	word, ok := node.(*syntax.Word)
	if !ok {
		return ""
	}
	var text string
	for _, part := range word.Parts {
		if quoted, ok := part.(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
			part = quoted.Parts[0]
		}
		switch part := part.(type) {
		case *syntax.Lit:
			text += strings.ReplaceAll(part.Value, `\`, "")
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				return ""
			}
			text += part.Value
		default:
			return ""
		}
	}
	return text
}

// isEmpty reports whether a word is a pair of single quotes.
func isEmpty(word *syntax.Word) bool {
	quoted, ok := word.Parts[0].(*syntax.SglQuoted)
	return ok && quoted.Value == "" && len(word.Parts) == 1
}
