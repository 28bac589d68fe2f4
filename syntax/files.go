package syntax

import (
	"path"
	"slices"
	"strings"
)

// read judges reading a file's content.
func (j *judge) read(name string) {
	if name == "" || name == "." || name == "-" {
		return
	}
	p := path.Clean(j.abs(name))
	switch {
	case hasPrefix(p, "/dev/tcp/ /dev/udp/"):
		j.add(Mutating, "opens a network connection", "connect to "+p)
	case len(p) > 4096:
	case secretFile(p), j.homeSecret(p), envFile(p) && known(p) && j.zone(j.resolve(p, true)) == outside && j.places().project != "":
		j.add(Mutating, "reads keys or credentials in "+p, "read "+p)
	case j.shell.Home != "" && j.same(p, j.abs(j.shell.Home)), among(strings.TrimSuffix(p, "/*"), "/home /Users /c/Users"):
		j.add(Mutating, "reads the whole home folder, with its keys", "read "+p)
	case isGlob(p) && strings.Contains(p, "/.") && slices.ContainsFunc(j.glob(p), secretFile),
		j.link(p) != "" && secretFile(j.resolve(p, true)):
		j.add(Mutating, "reads keys or credentials through "+p, "read "+p)
	}
}

// homeSecret reports whether p is one of the home folder's settings or histories that tend to hold tokens.
func (j *judge) homeSecret(p string) bool {
	home := j.abs(j.shell.Home)
	return j.within(p, home) && among(p[len(home):], `/.npmrc /.yarnrc.yml /.claude.json /.config /.docker /.m2/settings.xml /.gradle/gradle.properties
		/.s3cfg /.boto /.bash_history /.zsh_history /.psql_history /.mysql_history`)
}

// readTree judges searching all under a folder.
func (j *judge) readTree(name string) {
	if p := j.logical(name); p == "/etc" || j.within(j.abs(j.shell.Home), p) {
		j.add(Mutating, "searches all of "+p+", with its keys", "read "+p)
	}
}

// write judges creating or changing a file, and reports whether that is an ordinary edit.
func (j *judge) write(name string) bool {
	if name == "" || j.discards(name) {
		return true
	}
	p := j.abs(name)
	if !strings.HasPrefix(p, "/") {
		j.doubt(Opaque, "writes to a path that is only known when it runs", "")
		return false
	}
	p = j.resolve(p, true)
	kind := "write " + p
	switch z := j.zoneFrom(name, p); {
	case rawDevice(p):
		j.add(Catastrophic, "writes to the raw device "+p, "")
	case hasPrefix(p, "/dev/tcp/ /dev/udp/"):
		j.add(Mutating, "opens a network connection", "connect to "+p)
	case z == inGbsh:
		j.guarded()
	case z == inGit:
		j.add(Mutating, "writes to git's internals", kind)
	case z == outside:
		j.add(Mutating, "writes to "+p+", outside the project", kind)
	case clientConfig(p):
		j.add(Mutating, "changes what an agent's client runs or allows", kind)
	default:
		j.add(Project, "writes in the project or the temp folder", "")
		return true
	}
	return false
}

// zoneFrom is zone, except that climbing out of the project does not lead to the temp folder.
func (j *judge) zoneFrom(name, p string) zone {
	z := j.zone(p)
	if z == inTemp && strings.HasPrefix(name, "..") && j.zone(j.resolve(j.st.dir, true)) == inProject {
		return outside
	}
	return z
}

func (j *judge) guarded() {
	j.record(Finding{Class: Mutating, Rule: "changes gbsh's own files", Guarded: true})
}

// empty judges throwing away a file's content. Unless that is sure to be the aim, a missing file is only being made.
func (j *judge) empty(name string, sure bool) {
	if j.discards(name) {
		return
	}
	if p, _ := j.target(name, false); strings.Contains(name, "**") && j.vital(p) != "" {
		j.add(Catastrophic, "empties every file in "+j.vital(p), "")
	}
	for _, p := range j.glob(j.abs(name)) {
		p = j.resolve(p, true)
		info := j.lstat(p)
		holds := info != nil && info.Size() > 0 || info == nil && (sure && j.script == nil && path.Ext(p) != ".log" || strings.Contains(p, "**"))
		if holds && j.zone(p) == inProject && !j.disposable(p) {
			j.add(Mutating, "overwrites "+p+", which git cannot restore", "overwrite "+p)
		}
	}
}

// here judges a program that works on the directory that it runs in, and reports whether that is ordinary.
func (j *judge) here(c *call, does string) bool {
	if unreadable(j.st.dir) {
		j.doubt(Opaque, does+" in a directory that is only known when it runs", "")
		return false
	}
	dir := j.resolve(j.st.dir, true)
	switch j.zone(dir) {
	case inProject, inTemp:
		j.add(Project, does+" in the project", "")
		return true
	case inGbsh:
		j.guarded()
	default:
		j.add(Mutating, does+" in "+dir+", outside the project", c.name+" in "+dir)
	}
	return false
}

// transfer judges cp, mv, ln and their kin: the last operand, or that of -t, receives the others.
func (j *judge) transfer(c *call, operands []string, verb string) {
	sources, target := operands, "."
	if dirs := c.values("-t --target-directory -destination"); len(dirs) > 0 && c.args[0] != "rsync" {
		target = dirs[0]
	} else if len(operands) > 1 {
		sources, target = operands[:len(operands)-1], operands[len(operands)-1]
	} else if unreadable(at(operands, 0)) {
		target = anything
	}
	ordinary := j.write(target)
	into := j.isDir(j.abs(target)) && !c.has("-T -n") || strings.HasSuffix(target, "/")
	for _, source := range sources {
		dest := target
		if into {
			dest += "/" + path.Base(j.abs(source))
			ordinary = ordinary && j.write(dest)
		}
		from, to := j.resolve(j.abs(source), verb != "move"), j.resolve(j.abs(dest), false)
		if j.read(source); source == "/dev/null" || (envFile(to) || database(to)) && !c.has("-n") {
			j.empty(dest, source == "/dev/null")
		}
		if text, ok := j.disk.written[from]; ok {
			j.store(dest, text, false)
		}
		switch verb {
		case "link":
			if c.has("-s --symbolic") && !strings.HasPrefix(source, "/") && !c.has("-r") {
				from = j.abs(path.Dir(to) + "/" + source)
			} else if !c.has("-s --symbolic") {
				j.write(source) // a hard link is a way to change it
			}
			put(&j.disk.links, to, from)
		case "move":
			within := j.zone(from) == inProject && j.zone(to) == inProject && !j.same(from, j.places().project)
			if (within || j.zone(from) == inTemp) && !j.holdsGbsh(from) && !j.discards(target) {
				j.write(source)
			} else {
				j.remove(source, true)
			}
			j.disk.moved, j.disk.removed = true, true
		}
	}
}

// permissions judges chmod, chown and their Windows forms.
func (j *judge) permissions(c *call) {
	files, mode := c.operands, ""
	unix := strings.HasPrefix(c.args[0], "ch")
	if unix && len(files) > 1 && !c.has("--reference") {
		mode, files = files[0], files[1:]
	}
	if c.args[0] == "chmod" && c.has("-r -w -x") { // a mode that looks like an option
		mode, files = "-", c.operands
	}
	recursive := c.has("-R --recursive /t /r /s")
	for _, name := range append(files, c.values("/f")...) {
		if p, _ := j.target(name, true); (recursive || p == "/") && j.vital(p) != "" {
			j.add(Catastrophic, "changes the permissions of all of "+j.vital(p), "")
		}
		j.write(name)
	}
	who, what, _ := strings.Cut(strings.ReplaceAll(mode, "=", "+"), "+")
	loose := number(mode) && (len(mode) == 4 && mode[0] != '0' || strings.ContainsAny(mode[len(mode)-1:], "2367") || strings.Trim(mode, "0") == "") ||
		recursive && (strings.Contains(mode, "-") || among(mode, "644 664 600 444 400")) || strings.Contains(what, "s") || strings.ContainsAny(who, "oa") && strings.Contains(what, "w")
	if c.args[0] != "chmod" || loose {
		j.add(Mutating, "changes who may use files", strings.Join(c.args, " "))
	}
}
