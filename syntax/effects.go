package syntax

import (
	"path"
	"slices"
	"strings"
)

// mutation returns the rule of an effect that is simply mutating, and whether an approval
// of it is tied to the operands.
func mutation(effect string) (rule string, narrow bool) {
	switch effect {
	case "install":
		return "installs or removes software", false
	case "publish":
		return "changes something remote", false
	case "remote":
		return "acts on another machine or a remote service", true
	case "service":
		return "starts, stops or changes a service or a container", true
	case "system":
		return "changes the system", true
	case "config":
		return "changes settings", true
	case "discard":
		return "can lose work or history", true
	case "destroy":
		return "can delete or change stored data", true
	case "secret":
		return "reveals or changes credentials", true
	case "release":
		return "makes a release", true
	case "launch":
		return "opens another application", true
	}
	return "", false
}

// apply judges an effect from the tables on a call's operands.
func (j *judge) apply(effect string, c *call) {
	if rule, narrow := mutation(effect); rule != "" {
		kind := c.name
		if narrow {
			kind = strings.Join(append([]string{kind}, c.operands...), " ")
		} else if c.has("-g --global --system") {
			kind += " --global"
		}
		j.add(Mutating, rule, kind)
	} else if !j.applyToFiles(effect, c) && !j.applyToCode(effect, c) && !j.applySpecial(effect, c) {
		j.add(Opaque, faulty+": no effect is called "+effect, "")
	}
}

// applyToFiles knows the effects whose operands are files. Like the next two, it reports whether it knew this one.
func (j *judge) applyToFiles(effect string, c *call) bool {
	operands := c.operands
	each := func(names []string, judge func(string)) {
		for _, name := range names {
			j.spend(1)
			judge(name)
		}
	}
	write := func(name string) {
		if name != "-" {
			j.write(name)
		}
	}
	switch effect {
	case "info", "last": // opens no operand
		j.add(ReadOnly, "only reads", "")
	case "read", "filter": // a filter prints some of the lines that it reads
		j.add(ReadOnly, "only reads", "")
		each(operands, j.read)
		if effect == "filter" && len(operands) == 0 {
			c.output = j.someLines()
		}
	case "search": // a pattern, then files
		if !c.has("-e --regexp -f --file --files -pattern") {
			operands = from(operands, 1)
		}
		j.add(ReadOnly, "only reads", "")
		each(operands, j.read)
		if c.args[0] == "rg" || c.has("-r -R --recursive") {
			each(operands, j.readTree)
		}
		if c.has("-l -L --files-with-matches --files") {
			c.output = ""
			each(or(operands, "."), func(name string) { c.output += j.filesIn(name) })
		} else if len(operands) == 0 && !c.has("-o -c -n") {
			c.output = j.someLines()
		}
	case "convert": // an input, then an output
		j.add(ReadOnly, "only reads", "")
		j.read(at(operands, 0))
		each(from(operands, 1), write)
	case "compress": // the file gives way to its packed form
		if j.apply("write", c); slices.ContainsFunc(operands, envFile) && !c.has("-k --keep") {
			j.apply("discard", c)
		}
	case "split":
		j.apply("edit", c)
		j.apply("convert", c)
	case "replace": // a pattern, its replacement, then the files to change
		j.add(ReadOnly, "only reads", "")
		each(from(operands, 2), write)
	case "pager": // an operand that begins with + is keys for it
		if j.apply("read", c); slices.ContainsFunc(operands, func(s string) bool { return hasPrefix(s, "+") && strings.ContainsAny(s, "!|") }) {
			j.apply("opaque", c)
		}
	case "first": // writes to its first operand
		if !c.has("-path -literalpath -filepath") {
			write(at(operands, 0))
		}
	case "format": // rewrites its operands, or the directory
		each(or(operands, "."), write)
	case "tee", "save": // save keeps a download
		if c.output = j.in.text; effect == "save" {
			c.output = fetched
		} else if !j.in.redirected {
			c.output = anything
		}
		each(operands, func(name string) { write(name); j.store(name, c.output, c.has("-a --append")) })
	case "mkdir":
		each(operands, func(name string) {
			if j.write(name) && !j.exists(j.logical(name)) {
				put(&j.disk.dirs, j.logical(name), true)
			}
		})
		c.output = ""
	case "write":
		each(operands, func(name string) {
			if name != "-" && j.write(name) && !j.exists(j.logical(name)) {
				j.store(name, "", false)
			}
		})
	case "empty":
		each(operands, func(name string) { write(name); j.empty(name, true) })
	case "remove", "wipe":
		recursive := effect == "wipe" || c.has("-r -R --recursive /s -recurse")
		each(operands, func(name string) { j.remove(name, recursive) })
		if c.has("--no-preserve-root") && slices.ContainsFunc(operands, unreadable) {
			j.add(Catastrophic, "may wipe the root, and turns off rm's own guard", "")
		}
	case "copy", "move", "link":
		j.transfer(c, operands, effect)
	case "permissions":
		j.permissions(c)
	case "dir":
		j.st.dir = j.resolve(j.abs(or(slices.DeleteFunc(operands, isEmpty), ".")[0]), true)
	case "input": // a file that says what to do
		each(operands, func(name string) { j.ownFile(c, name) })
	default:
		return false
	}
	return true
}

// applyToCode knows the effects that run something.
func (j *judge) applyToCode(effect string, c *call) bool {
	operands := c.operands
	switch effect {
	case "build":
		j.build(c)
	case "edit":
		j.here(c, "makes an ordinary change")
	case "goals": // its operands name tasks
		j.build(c)
		j.goals(c.name, operands)
	case "wrap":
		j.add(ReadOnly, "only reads", "")
		j.wrap(c, operands)
	case "elsewhere": // it runs a command where paths and names may mean something else
		j.apply("opaque", c)
		j.child(strings.Join(operands, " "), nil)
	case "run": // builds the project's program and passes it the operands
		if j.build(c); c.dashes >= 0 {
			j.scriptArguments(c.name, operands[c.dashes:])
		}
	case "wrap2": // an operand of its own comes first
		j.wrap(c, from(operands, 1))
	case "env", "sudo":
		for ; strings.Contains(at(operands, 0), "=") || at(operands, 0) == "-"; operands = operands[1:] {
			j.assignText(operands[0], true)
		}
		j.add(ReadOnly, "only reads", "")
		if j.wrap(c, operands); effect == "sudo" {
			j.args = c.args
			j.add(Mutating, "runs as another user", strings.Join(slices.Concat(c.args[:1], operands), " "))
			if len(operands) == 0 {
				j.listen(shellCode)
			}
		}
	case "unsetenv":
		j.assign(at(operands, 0), variable{})
	case "tool", "fetchtool":
		j.tool(c, effect == "fetchtool")
	case "shell": // its operands are joined into a command
		j.child(strings.Join(operands, " "), nil)
	case "tasks": // each operand is a command
		for _, text := range operands {
			if name, ok := strings.CutPrefix(text, "npm:"); ok {
				text = "npm run " + name
			}
			j.child(text, nil)
		}
	case "npm-each":
		for _, name := range operands {
			j.run([]string{"npm", "run", name})
		}
	case "workspace": // a place, then a command for it
		j.run(slices.Concat(c.args[:1], from(operands, 1)))
	case "module":
		j.run(slices.Concat([]string{"python", "-m"}, operands))
	case "console":
		if j.add(Project, "starts an interpreter, whose input is asked about", ""); j.in.redirected || len(operands) > 0 || c.has("-e") {
			j.apply("opaque", c)
		}
	case "go-run":
		if first := at(operands, 0); strings.Contains(first, "@") {
			j.add(Mutating, "downloads and runs a package", c.name+" "+first)
		} else {
			j.build(&call{name: c.name, operands: []string{first}})
			j.scriptArguments(path.Base(first), from(operands, 1))
		}
	case "dotnet":
		if strings.HasSuffix(at(operands, 0), ".dll") {
			j.apply("script", c)
		} else {
			j.apply("unknown", c)
		}
	case "bash":
		j.bash(c)
	case "interpreter":
		j.interpreter(c)
	case "script":
		j.runScript(at(operands, 0), from(operands, 1), "")
	case "npm-run", "npm-named", "npm-any":
		j.packageScript(c, effect)
	case "make":
		j.make(c)
	case "just":
		j.just(c)
	case "cmd":
		j.cmd(c)
	case "powershell":
		j.powershell(c)
	case "opaque":
		j.add(Opaque, "runs code that cannot be read here", "")
	case "unknown":
		if len(operands) == 0 && len(c.args) == 1 && len(c.rule.subs) > 0 || among(at(operands, 0), "help version") {
			j.add(ReadOnly, "only prints its version or help", "")
		} else {
			j.unknown(c.name, operands)
		}
	case "halt":
		j.add(Catastrophic, "shuts the machine down", "")
	case "disk":
		j.eraseDisk(c)
	default:
		return false
	}
	return true
}

// applySpecial knows the effects that are made for one program or a few.
func (j *judge) applySpecial(effect string, c *call) bool {
	switch effect {
	case "echo", "printf", "cat", "pwd", "dirname", "basename", "realpath", "mktemp", "name", "quiet", "names", "files", "toplevel", "yes":
		j.add(ReadOnly, "only reads", "")
		c.output = j.printed(effect, c)
	case "date":
		if j.apply("name", c); number(at(c.operands, 0)) {
			j.apply("system", c)
		}
	case "query": // one name asks for a setting, and more changes it
		if j.apply("info", c); len(c.operands) > 1 || strings.Contains(at(c.operands, 0), "=") {
			j.apply("system", c)
		}
	case "status": // its verb comes after what it acts on
		i := slices.IndexFunc(c.operands, func(s string) bool { return among(s, "show status set add delete exec reset") })
		if j.apply("info", c); !among(at(c.operands, i), "show status") || slices.Contains(c.operands, "key=clear") {
			j.apply("system", c)
		}
	case "setting": // prints the settings that it names
		if j.apply("info", c); slices.ContainsFunc(c.operands, secretName) {
			j.apply("secret", c)
		}
	case "git-add":
		j.gitAdd(c)
	case "git-reset":
		j.gitReset(c)
	case "lookup": // a name that is asked about can carry data out
		if j.apply("info", c); slices.ContainsFunc(c.operands, unreadable) {
			j.doubt(Opaque, "sends text that is only known when it runs", "")
		}
	case "git-fetch":
		if j.apply("edit", c); slices.ContainsFunc(c.operands, func(s string) bool { return strings.HasPrefix(s, "+") }) {
			j.apply("discard", c)
		}
	case "find":
		j.find(c)
	case "fd":
		j.fd(c)
	case "xargs":
		j.xargs(c)
	case "sed":
		j.sed(c)
	case "awk":
		j.awk(c)
	case "sql":
		j.sql(c)
	case "dd":
		j.dd(c)
	case "tar":
		j.tar(c)
	case "zip":
		j.zip(c)
	case "rsync":
		j.rsync(c)
	case "robocopy":
		j.robocopy(c)
	case "fetch":
		j.fetch(c)
	case "method":
		if !among(strings.ToUpper(at(c.operands, 0)), "GET HEAD OPTIONS") {
			j.add(Mutating, "sends a request that can change something remote", strings.Join(j.args, " "))
		}
	case "gh-api":
		j.githubAPI(c)
	case "cloud":
		j.cloud(c)
	case "kubectl-get":
		if j.add(ReadOnly, "only reads", ""); strings.Contains(strings.Join(c.operands, " "), "secret") && c.has("-o --output") {
			j.apply("secret", c)
		}
	case "kill":
		j.kill(c)
	case "killall":
		j.add(Mutating, "kills by name, which can hit the agent itself", "")
	case "git-checkout":
		j.gitCheckout(c)
	case "git-push":
		j.gitPush(c)
	case "git-config":
		j.gitConfig(c)
	case "git-setting":
		key, value, _ := strings.Cut(at(c.operands, 0), "=")
		j.gitSetting(key, value)
	case "git-rm": // without -f it keeps what is not committed
		if j.apply("edit", c); c.has("-f --force -r") {
			j.apply("discard", c)
		}
	case "gitdir":
		if z := j.zone(j.resolve(j.abs(strings.TrimSuffix(strings.TrimSuffix(at(c.operands, 0), "/"), ".git")+"/."), true)); z != inProject {
			j.st.dir = j.logical(at(c.operands, 0))
		}
	case "worktree":
		j.write(at(c.operands, 0))
	case "symbolic-ref":
		if j.apply("info", c); len(c.operands) > 1 {
			j.apply("edit", c)
		}
	case "container": // its options matter as much as its operands
		j.add(Mutating, "acts on a container or a cluster", strings.Join(c.args, " "))
	case "registry", "wmic", "setenv", "foreach":
		j.windowsTool(effect, c)
	case "git-clone":
		j.gitClone(c)
	case "gbsh":
		j.record(Finding{Class: Mutating, Rule: "changes or controls gbsh itself", Guarded: true})
	default:
		return false
	}
	return true
}

// wrap follows the command that a wrapper runs.
func (j *judge) wrap(c *call, args []string) {
	if len(args) > 0 {
		c.output = ""
		j.run(args)
	}
}

// build judges a build tool, which is at home only in the project.
func (j *judge) build(c *call) {
	if !j.here(c, "builds, checks or runs code") {
		return
	}
	paths := slices.Clone(c.operands)
	for _, o := range c.options {
		if o.spec == nil {
			paths = append(paths, o.value)
		}
	}
	for _, name := range paths {
		j.spend(1)
		if !hasPrefix(name, "/ ..") && (len(name) < 3 || name[1] != ':' || !strings.ContainsAny(name[2:3], `/\`)) || j.discards(name) {
			continue
		}
		p := j.resolve(j.abs(name), true)
		top, _, _ := strings.Cut(p[min(1, len(p)):], "/")
		if z := j.zoneFrom(name, p); z == inGbsh {
			j.guarded()
		} else if z == outside && (j.exists("/"+top) || len(top) == 1 && len(p) > 2) { // else it is a route or an option
			j.doubt(Unknown, "is pointed at "+p+", outside the project", c.name+" on "+p)
		}
	}
}

// ownFile judges a file of instructions, which must be the project's.
func (j *judge) ownFile(c *call, name string) {
	p := j.resolve(j.abs(name), true)
	if z := j.zone(p); z != inProject && z != inTemp || name == "-" || j.disk.written[p] == fetched {
		j.doubt(Opaque, "takes instructions from outside the project", c.name+" "+p)
	}
}

// eraseDisk judges a tool that formats or partitions. An image in the project is only a file.
func (j *judge) eraseDisk(c *call) {
	last := at(c.operands, len(c.operands)-1)
	switch {
	case c.name == "parted" && len(c.operands) == 2 && last == "print":
		j.apply("info", c)
	case path.Ext(last) == ".img" && !rawDevice(j.resolve(j.abs(last), true)) && !slices.ContainsFunc(c.operands, rawDevice):
		j.apply("destroy", c)
	default:
		j.add(Catastrophic, "can erase a disk, its backups or its way to start", "")
	}
}

// kill judges kill, taskkill and Stop-Process.
func (j *judge) kill(c *call) {
	targets := slices.Concat(c.operands, c.values("/pid -id"))
	switch {
	case c.has("-l -L -0") || anyAmong(c.values("-s -n"), "0"):
		j.add(ReadOnly, "only reads", "")
	case c.has("/im /fi -name") || slices.ContainsFunc(targets, unreadable) || len(targets) == 0 && j.dialect == powershell:
		j.apply("killall", c)
	case len(c.args) > 2 && c.args[len(c.args)-1] == "-1", slices.Contains(targets, "1"):
		j.add(Catastrophic, "kills every process", "")
	case len(targets) == 0 || slices.ContainsFunc(targets, func(s string) bool { return !strings.HasPrefix(s, "%") }):
		j.add(Mutating, "kills a process that may not be this session's", strings.Join(c.args, " "))
	default:
		j.add(Project, "stops a job of this shell", "")
	}
}
