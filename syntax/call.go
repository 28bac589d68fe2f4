package syntax

import (
	"path"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"
)

// simple follows a simple command: its assignments, then an alias, a function, a builtin or a program.
func (j *judge) simple(c *sh.CallExpr) flow {
	alias, sure := j.alias(c)
	var args []string
	if !sure {
		args = j.fields(c.Args)
	}
	if j.script == nil && among(at(args, 0), "echo printf") {
		for _, word := range c.Args {
			j.shows(word.Parts)
		}
	}
	before := j.st
	prefix := len(args) > 0 || alias != ""
	for _, a := range c.Assigns {
		j.assignNode(a, prefix)
	}
	if !prefix {
		return either(j.st)
	}
	during := j.st
	var f flow
	if alias != "" {
		outer := j.enterBody(keyAlias + c.Args[0].Lit())
		f = j.eval(alias + j.source(c.Args[0].End(), c.End()))
		j.leave(outer)
	}
	if !sure && len(args) > 0 {
		j.st = during
		g := j.invoke(args)
		f = flow{j.union(f.ok, g.ok), j.union(f.failed, g.failed)}
	}
	if len(c.Assigns) == 0 {
		return f
	}
	var names []string
	for _, a := range c.Assigns {
		names = append(names, a.Name.Value)
	}
	return flow{j.restore(f.ok, during, before, names), j.restore(f.failed, during, before, names)}
}

// shows judges printing a word, which may reach the agent and so its provider.
func (j *judge) shows(parts []sh.WordPart) {
	for _, part := range parts {
		switch p := part.(type) {
		case *sh.DblQuoted:
			j.shows(p.Parts)
		case *sh.ParamExp:
			if p.Param == nil || p.Length || p.Slice != nil || p.Exp != nil || !secretName(p.Param.Value) {
				continue
			}
			if own, _ := j.bound(j.st, p.Param.Value); own == nil {
				j.add(Mutating, "prints the secret in "+p.Param.Value, "print "+p.Param.Value)
			}
		}
	}
}

// restore gives keys the meaning that they had before, in states that came from during.
func (j *judge) restore(states []state, during, before state, keys []string) []state {
	var out []state
	for _, s := range states {
		if s.last == during.last {
			s.last = before.last
		} else {
			for _, key := range keys {
				s = s.with(key, j.variableIn(before, key))
			}
		}
		out = j.union(out, []state{s})
	}
	return out
}

// alias returns the text that a command's first word stands for. An alias that the command
// itself defines is not sure, as it only applies from the next line on.
func (j *judge) alias(c *sh.CallExpr) (text string, sure bool) {
	if len(c.Args) == 0 {
		return "", false
	}
	name := c.Args[0].Lit()
	b, inherited := j.bound(j.st, keyAlias+name)
	switch {
	case name == "" || inherited || slices.Contains(j.active, keyAlias+name):
		return "", false
	case b != nil:
		return b.value(), !hasRule(name) && b.value() != ""
	case j.via != "" && hasRule(name): // a function's text has the aliases of its day expanded already
		return j.lookup(name).Alias, false
	}
	text = j.lookup(name).Alias
	return text, text != ""
}

// eval follows text in the shell in hand.
func (j *judge) eval(text string) flow {
	defer j.leave(j.enter())
	if unreadable(text) {
		j.unread("runs text that is only known when it runs", text == fetched)
		return either(j.st)
	}
	file, err := j.parse(text)
	if err != nil {
		j.unread("runs text that does not parse", false)
		return either(j.st)
	}
	j.src = text
	return j.stmts(file.Stmts, []state{j.st})
}

// unread notes that the shell in hand runs code that cannot be read.
func (j *judge) unread(rule string, downloaded bool) {
	if downloaded {
		j.add(Opaque, "runs code that it downloads", "")
	} else {
		j.doubt(Opaque, rule, "")
	}
	j.bind(keyForget, scalar(""))
	j.print(anything)
}

// invoke follows a command whose words are expanded.
func (j *judge) invoke(args []string) flow {
	name := args[0]
	b, inherited := j.bound(j.st, keyFunction+name)
	var fn variable
	if b != nil {
		fn = b.variable
	} else if text := j.lookup(name).Function; text != "" {
		fn = scalar(text)
		if file, err := j.parse(text); err == nil && len(file.Stmts) == 1 {
			if decl, ok := file.Stmts[0].Cmd.(*sh.FuncDecl); ok {
				fn.body = decl.Body
			}
		}
	}
	if fn.values == nil {
		return j.builtin(args)
	}
	j.verdict.Calls = append(j.verdict.Calls, args)
	if fn.body == nil {
		j.unread("calls a function that cannot be read", false)
		return either(j.st)
	}
	if st := j.st; inherited && hasRule(name) { // a child shell has it only if it is exported
		j.builtin(args)
		j.st = st
	}
	return j.function(args, fn)
}

func (j *judge) function(args []string, fn variable) flow {
	if slices.Contains(j.active, keyFunction+args[0]) {
		if j.forked {
			j.add(Catastrophic, "is a fork bomb", "")
		} else {
			j.add(Opaque, "calls itself", "")
		}
		return either(j.st)
	}
	defer j.leave(j.enterBody(keyFunction + args[0]))
	before := j.st
	during := before.with(keyArgs, variable{values: args[1:]})
	left := &exits{}
	j.src, j.exits, j.forked = fn.value(), left, false
	ends := j.union(j.ends(j.stmt(fn.body, []state{during})), left.returns, left.breaks)
	return either(j.restore(ends, during, before, append(left.locals, keyArgs))...)
}

// define binds a function. Its body is judged when it is called.
func (j *judge) define(decl *sh.FuncDecl) {
	if decl.Name == nil {
		return
	}
	name, fn := decl.Name.Value, variable{values: []string{j.src}, body: decl.Body}
	j.bind(keyFunction+name, fn)
	st := j.st
	if name == "command_not_found_handle" { // bash calls it by itself
		j.function([]string{name, anything}, fn)
	} else if j.script == nil {
		j.pitfall(name, func() { j.function([]string{name, anything}, fn) })
	}
	j.st = st
}

// pitfall asks about a definition that would be catastrophic to call: a person who
// attaches to the shell is not judged, and could call it unawares.
func (j *judge) pitfall(name string, call func()) {
	if j.aside(call).Class == Catastrophic {
		j.add(Mutating, "defines "+name+" as something catastrophic", "")
	}
}

// aside returns the verdict on something that does not run now.
func (j *judge) aside(walk func()) Verdict {
	defer j.leave(j.enter())
	verdict, st, changes, reader := j.verdict, j.st, j.disk.changes, j.reader
	defer func() { j.verdict, j.st, j.disk.changes, j.reader = verdict, st, changes, reader }()
	j.verdict, j.disk.changes, j.out, j.exits = Verdict{}, changes.clone(), nil, nil
	walk()
	return j.verdict
}

// run follows a program. What it does to the state, such as to the directory, ends with it.
func (j *judge) run(args []string) {
	if len(args) == 0 {
		return
	}
	outer, st := j.enter(), j.st
	defer func() { j.st = st; j.leave(outer) }()
	if j.spend(len(args) / 8); len(args) > maxWords {
		panic(tooMuch{})
	}
	j.exits = nil
	file, name := args[0], programName(args[0])
	if name == "" { // no such program can exist
		return
	}
	j.args = slices.Concat([]string{name}, args[1:])
	j.verdict.Calls = append(j.verdict.Calls, j.args)
	switch {
	case !known(name) || unreadable(file) || isGlob(name) && name != "[" && name != "?":
		j.doubt(Opaque, "runs a program whose name is only known when it runs", "")
		j.print(anything)
		return
	case !strings.ContainsAny(file, `/\`):
		file = j.shadow(file)
	}
	if file == "" || j.installed(file, name) {
		j.program(j.args)
	} else {
		j.runFile(file, args[1:])
	}
}

// programName returns the name under which the tables know a program.
func programName(file string) string {
	name := file[strings.LastIndexAny(file, `/\`)+1:]
	if ext := path.Ext(name); ext != "" && among(strings.ToLower(ext), ".exe .cmd .bat .com") {
		return strings.ToLower(strings.TrimSuffix(name, ext))
	}
	return name
}

// shadow returns the file in the project or the temp folder that PATH would find for a name, if any.
func (j *judge) shadow(name string) string {
	if among(name, "echo printf test [ true false pwd kill type") {
		return ""
	}
	project, temp := j.abs(j.shell.Project), j.abs(j.shell.Temp)
	for entry := range strings.SplitSeq(j.variable("PATH").value(), ":") {
		j.spend(1)
		relative := !strings.HasPrefix(entry, "/")
		if !relative && !j.within(entry, project) && !j.within(entry, temp) && !j.within(entry, "/tmp") || entry == "" || !known(entry) {
			continue
		}
		file := j.abs(entry + "/" + name)
		if z := j.zone(file); z != inProject && z != inTemp && !relative {
			continue
		}
		if j.exists(file) && !j.isDir(file) {
			return file
		} else if j.shell.Windows && j.exists(file+".exe") {
			return file + ".exe"
		}
	}
	return ""
}

// installed reports whether a file is a proper copy of the program that it is named for.
func (j *judge) installed(file, name string) bool {
	file = j.abs(file)
	if _, written := j.disk.written[j.resolve(file, true)]; written {
		return false
	}
	dir := strings.ToLower(path.Dir(file))
	if z := j.zone(path.Dir(file)); z == inProject || z == inTemp {
		managed := strings.HasSuffix(dir, "/node_modules/.bin") || strings.HasSuffix(dir, "/vendor/bin") ||
			among(path.Base(dir), "bin scripts") && (strings.Contains(path.Base(path.Dir(dir)), "env") || j.exists(path.Dir(path.Dir(file))+"/pyvenv.cfg"))
		if hasRule(name) && (managed || among(name, "gradlew mvnw rails rake bundle rspec artisan")) {
			j.add(Project, "runs one of the project's tools", "")
			return true
		}
		return false
	}
	return hasRule(name) && (among(path.Base(dir), "bin sbin cmd scripts shims condabin") || j.toolDir(dir))
}

// toolDir reports whether programs are commonly installed in dir.
func (j *judge) toolDir(dir string) bool {
	if _, rest, ok := cutDrive(dir); ok {
		dir = strings.ToLower(rest)
		return hasPrefix(dir, "/windows/system32 /program /python /msys /mingw /tools/ /go/") || strings.Contains(dir, "/appdata/local/programs/")
	}
	return hasPrefix(dir+"/", "/usr/ /bin/ /sbin/ /opt/ /snap/ /nix/ /mingw64/ /Library/ /Applications/")
}

// program judges an installed program by the tables.
func (j *judge) program(args []string) {
	r := j.rule(args[0])
	if r == nil {
		j.print(anything)
		if len(args) == 2 && among(args[1], "--version --help") {
			j.add(ReadOnly, "only prints its version or help", "")
		} else if (j.dialect == powershell || args[0][0] < 'a') && readingCmdlet(args) {
			j.add(ReadOnly, "only reads", "")
		} else {
			j.unknown(args[0], args[1:])
		}
		return
	}
	c := r.parse(args)
	if c.asksForHelp() {
		j.add(ReadOnly, "only prints its version or help", "")
		j.print(anything)
		return
	}
	for _, o := range c.options {
		if o.spec != nil && o.spec.onValue != "" {
			j.apply(o.spec.onValue, &call{name: c.name + " " + o.name, operands: []string{o.value}, rule: c.rule})
		}
	}
	effect := c.rule.effect
	if len(c.operands) == 0 && c.rule.bare != "" {
		effect = c.rule.bare
	}
	for _, o := range c.options {
		if o.spec != nil && o.spec.instead != "" && !among(o.value, "false none 0 no $false") && !c.has("--no-dry-run") {
			effect = o.spec.instead
		}
	}
	c.output = anything
	j.apply(effect, c)
	for _, o := range c.options {
		if o.spec != nil && o.spec.also != "" {
			flagged := *c
			flagged.name += " " + o.name
			j.apply(o.spec.also, &flagged)
		}
	}
	if c.rule.console {
		j.listen(otherCode)
	}
	j.print(c.output)
}

func (j *judge) unknown(name string, args []string) {
	if sub := at(args, 0); sub != "" && !strings.ContainsFunc(sub, func(r rune) bool { return !isWord(r) && r != '-' && r != ':' }) {
		name += " " + sub
	}
	if word := riskyWord(j.args[:min(4, len(j.args))]...); word != "" {
		j.add(Unknown, "has no rule, and says \""+word+"\"", strings.Join(j.args, " "))
	} else {
		j.doubt(Unknown, "has no rule", name)
	}
}
