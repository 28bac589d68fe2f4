package syntax

import (
	"slices"
	"strconv"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"
)

const stateBuiltins = `cd pushd popd eval source . exec exit logout return break continue command builtin trap alias unalias
	set shift unset read mapfile readarray getopts export declare typeset local readonly let
	shopt umask ulimit wait disown fg bg dirs hash enable bind complete compgen compopt fc history`

// builtin follows a builtin that can change the shell's state, and passes anything else to run.
func (j *judge) builtin(args []string) flow {
	name := args[0]
	if !among(name, stateBuiltins) {
		if name == "printf" && strings.HasPrefix(at(args, 1), "-v") {
			j.assignText(or(slices.DeleteFunc([]string{args[1][2:]}, isEmpty), at(args, 2))[0]+"="+anything, false)
		}
		if j.run(args); unreadable(name) { // it may be any builtin
			j.bind(keyForget, scalar(""))
		} else if name == "test" {
			return j.compare(args[1:]...)
		} else if name == "[" && len(args) > 1 {
			return j.compare(args[1 : len(args)-1]...)
		}
		return either(j.st)
	}
	defer j.leave(j.enter())
	j.args = args
	j.verdict.Calls = append(j.verdict.Calls, args)
	j.add(ReadOnly, "changes only the shell's own state", "")
	c := tables()["sh:"+name].parse(args)
	switch name {
	case "cd", "pushd", "popd":
		return j.cd(c)
	case "eval":
		return j.eval(strings.Join(c.operands, " "))
	case "source", ".":
		return j.sourceFile(at(c.operands, 0), from(c.operands, 1))
	case "command", "builtin":
		if len(c.operands) > 0 && !c.has("-v -V") {
			return j.builtin(c.operands)
		}
		j.print(anything)
	case "exec":
		if len(c.operands) > 0 {
			j.run(c.operands)
			return flow{}
		}
	case "exit", "logout":
		j.runTraps(j.st)
		return flow{}
	case "return", "break", "continue":
		if j.exits == nil {
			break
		} else if name == "return" {
			j.exits.returns = j.union(j.exits.returns, []state{j.st})
		} else {
			j.exits.breaks = j.union(j.exits.breaks, []state{j.st})
		}
		return flow{}
	case "trap":
		if len(c.operands) > 1 && c.operands[0] != "-" {
			j.bind(keyTraps, variable{values: slices.Concat(j.variable(keyTraps).values, c.operands[:1])})
			j.runTraps(j.st)
		}
	case "alias":
		for _, arg := range c.operands {
			if name, text, ok := strings.Cut(arg, "="); ok && known(name) {
				j.bind(keyAlias+name, scalar(text))
				j.pitfall(name, func() { j.eval(text) })
			}
		}
	case "unalias":
		for _, name := range c.operands {
			j.bind(keyAlias+name, variable{})
		}
		if c.has("-a") {
			j.add(Unknown, "changes what later names mean", "unalias -a")
		}
	case "set":
		j.set(args[1:])
	case "shift":
		n, err := strconv.ParseUint(or(c.operands, "1")[0], 10, 16)
		if values := j.variable(keyArgs).values; err != nil || slices.ContainsFunc(values, unreadable) {
			j.bind(keyArgs, scalar(anything))
		} else {
			j.bind(keyArgs, variable{values: from(values, int(n))})
		}
	case "unset":
		j.unset(c)
	case "read":
		j.readInto(c)
	case "mapfile", "readarray", "getopts":
		for _, callback := range c.values("-C") {
			j.eval(callback + " 0 $_")
		}
		for _, name := range slices.Concat(c.operands, []string{"MAPFILE", "OPTARG"}) {
			if sh.ValidName(name) {
				j.assign(name, scalar(anything))
			}
		}
	case "export", "declare", "typeset", "local", "readonly": // reached as in `command export`
		for _, arg := range c.operands {
			j.assignText(arg, name == "export")
		}
	case "let":
		for _, arg := range c.operands {
			j.subscript(arg)
		}
	default:
		j.program(slices.Concat([]string{"sh:" + name}, args[1:]))
	}
	return either(j.st)
}

// runTraps follows the traps as they would run in some states: where they are set, and where the shell ends.
func (j *judge) runTraps(states ...state) {
	outer, st := j.enter(), j.st
	defer func() { j.st = st; j.leave(outer) }()
	j.out, j.exits = nil, nil
	for _, s := range states {
		for _, text := range j.variableIn(s, keyTraps).values {
			j.st = s.with(keyTraps, variable{})
			j.eval(text)
		}
	}
}

// compare follows a test. The outcome of a plain one on known text is known, which keeps a
// guard such as [ -n "$dir" ] from being overlooked.
func (j *judge) compare(words ...string) flow {
	for _, word := range words {
		if j.subscript(word); !known(word) || isGlob(word) {
			return either(j.st)
		}
	}
	var holds bool
	switch {
	case len(words) == 2 && among(words[0], "-n -z"):
		holds = words[1] == "" == (words[0] == "-z")
	case len(words) == 2 && among(words[0], "-d -e -f") && words[1] == "":
	case len(words) == 3 && among(words[1], "= == !="):
		holds = words[0] == words[2] != (words[1] == "!=")
	default:
		return either(j.st)
	}
	if holds {
		return flow{ok: []state{j.st}}
	}
	return flow{failed: []state{j.st}}
}

func isEmpty(s string) bool { return s == "" }

func (j *judge) cd(c *call) flow {
	before := j.st
	target, stack := at(c.operands, 0), j.variable(keyDirs).values
	switch {
	case c.args[0] == "popd" && len(c.args) == 1 && len(stack) > 0:
		target = stack[0]
		j.bind(keyDirs, variable{values: stack[1:]})
	case c.args[0] == "popd", c.args[0] == "pushd" && (len(c.args) != 2 || hasPrefix(c.args[1], "+ -")):
		target = anything
	case c.args[0] == "pushd":
		j.bind(keyDirs, variable{values: slices.Concat([]string{j.st.dir}, stack)})
	case len(c.operands) == 0:
		target = j.variable("HOME").value()
	case target == "-":
		target = or(j.variable("OLDPWD").values, anything)[0]
	}
	dir := j.logical(target)
	if !hasPrefix(target, "/ .") {
		for entry := range strings.SplitSeq(j.variable("CDPATH").value(), ":") {
			if found := j.logical(entry + "/" + target); entry != "" && j.isDir(found) {
				dir = found
				break
			}
		}
	}
	if c.has("-P") {
		dir = j.resolve(j.abs(target), true)
	}
	j.setDir(dir)
	if len(c.operands) <= 1 && (isGlob(dir) || j.isDir(dir) && !j.disk.removed) {
		return flow{ok: []state{j.st}}
	}
	return flow{[]state{j.st}, []state{before}}
}

func (j *judge) set(args []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" || !hasPrefix(arg, "- +") {
			if arg == "--" {
				i++
			}
			j.bind(keyArgs, variable{values: args[i:]})
			return
		}
		long, setting := "", variable{}
		if strings.HasSuffix(arg, "o") {
			i++
			long = at(args, i)
		}
		if arg[0] == '-' {
			setting = scalar("on")
		}
		if strings.Contains(arg, "e") || long == "errexit" {
			j.bind(keyErrexit, setting)
		}
		if strings.Contains(arg, "u") || long == "nounset" {
			j.bind(keyNounset, setting)
		}
	}
}

func (j *judge) unset(c *call) {
	for _, name := range c.operands {
		j.subscript(name)
		array, _, element := strings.Cut(name, "[")
		switch {
		case !known(name):
			j.bind(keyForget, scalar(""))
		case element:
			j.assign(array, scalar(anything))
		case c.has("-f"):
			j.bind(keyFunction+name, variable{})
		default:
			if !c.has("-v") && j.variable(name).values == nil {
				j.bind(keyFunction+name, variable{})
			}
			j.assign(name, variable{})
		}
	}
}

func (j *judge) readInto(c *call) {
	names := or(slices.Concat(c.operands, c.values("-a")), "REPLY")
	value := anything
	if line := strings.TrimSuffix(j.in.text, "\n"); len(names) == 1 && line != "" && !strings.Contains(line, "\n") && !c.has("-a -u -n -N") {
		value = line
	}
	for _, name := range names {
		j.assignText(name+"="+value, false)
	}
}
