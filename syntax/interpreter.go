package syntax

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const shells = "bash sh dash zsh ksh ash"

// child follows text in a new shell.
func (j *judge) child(text string, args []string) {
	outer, st := j.enter(), j.st
	defer func() { j.st = st; j.leave(outer) }()
	j.exits, j.testing, j.dialect = nil, false, ""
	j.st = j.st.with(keyChild, variable{}).with(keyArgs, variable{values: from(args, 1)})
	if len(args) > 0 {
		j.st = j.st.with("BASH_SOURCE", scalar(args[0]))
	}
	j.runTraps(j.ends(j.eval(text))...)
}

func (j *judge) bash(c *call) {
	operands := c.operands
	for hasPrefix(at(operands, 0), "+") || at(operands, 0) == "-" {
		operands = operands[1:]
	}
	j.add(ReadOnly, "starts a shell, whose input is judged", "")
	switch {
	case c.has("-n") && !c.has("-i"):
	case c.has("-c"):
		c.output = ""
		j.child(at(operands, 0), from(operands, 1))
	case len(operands) > 0 && !c.has("-s") && operands[0] != "/dev/stdin":
		j.runScript(operands[0], operands[1:], "bash")
	case j.in.redirected:
		text := j.in.text
		defer j.leave(j.enter())
		j.in = stream{anything, true}
		j.child(text, slices.Concat([]string{"bash"}, operands))
	default:
		j.listen(shellCode)
	}
}

// interpreter judges python, node and their kin.
func (j *judge) interpreter(c *call) {
	language := strings.TrimRight(c.args[0], "0123456789.")
	operands := c.operands
	var code []string
	switch language {
	case "python", "py", "pypy", "ipython":
		language, code = "python", c.values("-c")
	case "php":
		code = c.values("-r -R -B -E")
	case "perl", "ruby":
		code = c.values("-e -E")
	default:
		code = c.values("-e --eval -p --print -pe")
	}
	switch modules := c.values("-m"); {
	case language == "python" && len(modules) > 0:
		j.module(c, modules[0])
	case len(code) > 0:
		j.inline(c, language, strings.Join(code, "\n"))
	case len(operands) > 0 && operands[0] != "-":
		j.runScript(operands[0], operands[1:], language)
	case j.in.redirected:
		j.inline(c, language, j.in.text)
	case len(c.args) == 2 && c.has("-v -V -h"):
		j.add(ReadOnly, "only prints its version or help", "")
		return
	default:
		j.add(Project, "starts an interpreter, whose input is asked about", "")
		j.listen(otherCode)
	}
	if c.has("-i") && language != "perl" && language != "ruby" {
		j.listen(otherCode)
	} else if c.has("-i") {
		j.apply("write", c)
	}
}

// module follows python -m.
func (j *judge) module(c *call, name string) {
	top, _, _ := strings.Cut(name, ".")
	local := func(dir string) bool { return j.exists(j.abs(dir+top)) || j.exists(j.abs(dir+top+".py")) }
	args := slices.Concat([]string{name}, c.operands)
	switch {
	case findRule("py:"+name) != nil:
		args[0] = "py:" + name
		j.program(args)
	case among(top, "src tests app") || local("") || local("src/") || local("lib/"):
		j.here(c, "runs a module")
		j.scriptArguments(name, c.operands)
	case findRule(name) != nil:
		j.verdict.Calls = append(j.verdict.Calls, args)
		j.program(args)
	default:
		j.unknown(c.args[0]+" -m "+name, nil)
	}
}

// packageTools gives the programs of well-known packages that are not named for them.
var packageTools = map[string]string{
	"typescript": "tsc", "@biomejs/biome": "biome", "@playwright/test": "playwright", "@angular/cli": "ng", "@nestjs/cli": "nest",
	"@tailwindcss/cli": "tailwindcss", "@vscode/vsce": "vsce", "@tauri-apps/cli": "tauri",
}

// tool follows npx, uv run and their kin, which run a program of the project's environment.
func (j *judge) tool(c *call, fetches bool) {
	name := at(c.operands, 0)
	if i := strings.LastIndex(name, "@"); i > 0 {
		name = name[:i]
	}
	version := at(c.operands, 0)[len(name):]
	name = cmp.Or(packageTools[name], name)
	args := slices.Concat([]string{name}, from(c.operands, 1))
	switch local := j.findUp("node_modules/.bin/"+name) != ""; {
	case name == "":
		j.add(Project, "starts a shell, whose input is judged", "")
		j.listen(shellCode)
	case among(path.Ext(name), ".py .js .mjs .ts .rb"):
		j.runScript(name, args[1:], "other")
	case fetches && !local && (findRule(name) == nil || version != "" && version != "@latest" && (!strings.ContainsAny(version, "0123456789") || strings.ContainsAny(version, ":/"))):
		j.add(Mutating, "downloads and runs a package", c.name+" "+c.operands[0])
	case findRule(name) == nil && (local || j.findUp(".venv/bin/"+name, ".venv/Scripts/"+name+".exe") != ""):
		j.build(c)
		j.goals(c.name, args[:min(3, len(args))])
	default:
		j.add(Project, "runs one of the project's tools", "")
		j.wrap(c, args)
	}
}

// runFile follows a file that is run by its path.
func (j *judge) runFile(file string, args []string) {
	j.print(anything)
	j.runScript(file, args, "")
}

// runScript follows a script, or a program that is not installed. Shell scripts are judged by
// their bodies. The language is "" if the file itself says what runs it.
func (j *judge) runScript(file string, args []string, language string) {
	p, text, ok := j.openScript(file)
	if !ok {
		return
	}
	if j.zone(p) == inTemp && language == "" && !j.exists(p) {
		j.doubt(Unknown, "runs a program from the temp folder", "run "+p)
	}
	first, _, _ := strings.Cut(text, "\n")
	switch ext := strings.ToLower(path.Ext(p)); {
	case among(ext, ".bat .cmd"):
		language = cmd
	case ext == ".ps1":
		language = powershell
	case language != "":
	case strings.HasPrefix(first, "#!"):
		if anyAmong(words(first), shells) {
			language = "bash"
		}
	case ext == ".sh" || ext == "" && (j.rewritten(p) || text != "" && !strings.Contains(text, "\x00")):
		language = "bash"
	}
	j.add(Project, "runs a script of the project", "")
	readable := among(language, "bash cmd: ps:") && text != "" && !among(path.Base(p), "configure config.status gradlew mvnw gradlew.bat mvnw.cmd")
	if !readable {
		if j.zone(p) == inTemp && language == "bash" && !j.exists(p) {
			j.doubt(Opaque, "runs a script that cannot be read", "")
		}
		j.scriptArguments(path.Base(p), args)
		return
	}
	if slices.Contains(j.active, p) {
		return
	}
	defer j.leave(j.enterScript(p))
	if language == "bash" {
		j.child(strings.ReplaceAll(text, "\r\n", "\n"), slices.Concat([]string{file}, args))
	} else {
		j.st = j.st.with("PSScriptRoot", scalar(path.Dir(p)))
		j.foreign(language, text)
	}
}

// openScript returns a script's path and, if it can be read, its text. It is not ok if it is not the project's to run.
func (j *judge) openScript(file string) (p, text string, ok bool) {
	p = j.resolve(j.abs(file), true)
	if j.discards(file) || unreadable(p) || strings.Contains(file, "://") || hasPrefix(file, "npm: jsr:") {
		j.doubt(Opaque, "runs code that cannot be read here", "")
		return p, "", false
	}
	if z := j.zoneFrom(file, p); z != inProject && z != inTemp && j.zone(j.resolve(j.abs(file), false)) != inProject {
		j.doubt(Unknown, "runs "+p+", which is not the project's", "run "+p)
		return p, "", false
	}
	if text, _ = j.content(p); text == fetched {
		j.add(Opaque, "runs code that it downloads", "")
		return p, "", false
	}
	return p, text, true
}

// enterScript begins a script's body. One that the project already has is trusted where it is only unclear.
func (j *judge) enterScript(name string) frame {
	outer := j.enterBody(name)
	if j.script == nil && !j.rewritten(name) && j.zone(name) != inTemp {
		j.script = or(j.args, name)
	}
	j.out = nil
	return outer
}

// scriptArguments judges a call of code that cannot be read, by what its name and arguments say.
func (j *judge) scriptArguments(name string, args []string) {
	if r := findRule("script:" + name); r != nil {
		j.program(slices.Concat([]string{"script:" + name}, args))
		return
	}
	if !anyAmong(words(name), "test tests spec repro reproduce check verify debug runtests") {
		j.goals(name, slices.DeleteFunc(slices.Concat([]string{name}, args[:min(2, len(args))]), func(s string) bool { return s != name && strings.ContainsAny(s, "/. ") }))
		j.goals(name, slices.DeleteFunc(slices.Clone(from(args, 2)), func(s string) bool { return !strings.HasPrefix(s, "--") || !known(s) }))
	}
	for _, arg := range args {
		if j.read(arg); !hasPrefix(arg, "/") && (len(arg) < 2 || arg[1] != ':') {
			continue
		}
		if p := j.logical(arg); j.zone(p) == inGbsh {
			j.guarded()
		} else if len(arg) > 2 && j.vital(p) != "" {
			j.doubt(Unknown, "is pointed at "+j.vital(p), "")
		}
	}
}

// sourceFile follows `source`.
func (j *judge) sourceFile(file string, args []string) flow {
	name := j.logical(file)
	if !j.rewritten(name) && listed(name, `*/bin/activate */Scripts/activate */.bashrc */.bash_profile */.profile /etc/profile /etc/os-release
		*/nvm.sh */.cargo/env */conda.sh */sdkman-init.sh`) && known(name) && j.zone(name) != inTemp {
		if j.add(Project, "loads a usual environment", ""); path.Base(name) == "activate" {
			j.bind("VIRTUAL_ENV", variable{values: []string{path.Dir(path.Dir(name))}, exported: true})
		} else {
			j.bind(keyForget, scalar(""))
		}
		return either(j.st)
	}
	p, text, ok := j.openScript(file)
	if !ok || text == "" || slices.Contains(j.active, p) {
		if ok && j.zone(p) == inTemp && !j.exists(p) {
			j.doubt(Opaque, "runs a script that cannot be read", "")
		}
		j.add(Project, "runs a script of the project", "")
		j.bind(keyForget, scalar(""))
		return either(j.st)
	}
	j.add(Project, "runs a script of the project", "")
	defer j.leave(j.enterScript(p))
	before, keys, left := j.st, []string{"BASH_SOURCE"}, &exits{}
	j.st, j.exits = j.st.with("BASH_SOURCE", scalar(file)), left
	if len(args) > 0 {
		j.st, keys = j.st.with(keyArgs, variable{values: args}), append(keys, keyArgs)
	}
	during := j.st
	ends := j.ends(j.eval(strings.ReplaceAll(text, "\r\n", "\n")))
	return either(j.restore(j.union(ends, left.returns), during, before, keys)...)
}
