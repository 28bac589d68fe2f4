package syntax

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const endlessFiles = "/dev/zero /dev/random /dev/urandom"

// someLines returns what a filter prints of its input: a list of files is still such a list.
func (j *judge) someLines() string {
	line := strings.TrimSuffix(j.in.text, "\n")
	switch {
	case line == fetched:
		return fetched
	case !isGlob(line) || strings.Contains(line, "\n"):
		return anything
	case matchesAll(path.Base(line)):
		return line + someName + "\n"
	}
	return j.in.text
}

// filesIn returns a pattern for some of the files under dir.
func (j *judge) filesIn(dir string) string {
	if matchesAll(path.Base(dir)) {
		return dir + someName + "\n"
	} else if j.lstat(j.abs(dir)) != nil && !j.isDir(j.abs(dir)) || isGlob(dir) {
		return dir + "\n"
	}
	return dir + "/**/" + someName + "\n"
}

// printed returns what a simple reader prints, so that $(...) and pipes can be followed.
func (j *judge) printed(effect string, c *call) string {
	first := at(c.operands, 0)
	switch effect {
	case "quiet":
		return ""
	case "yes":
		return endless
	case "name":
		return someName
	case "files":
		return j.filesIn(".")
	case "names":
		if len(c.operands) > 1 || c.has("-l -R") {
			return anything
		} else if isGlob(first) {
			return first + "\n"
		}
		return "*\n"
	case "echo":
		words := c.args[1:]
		for len(words) > 0 && len(words[0]) > 1 && strings.Trim(words[0][1:], "neE") == "" && words[0][0] == '-' {
			words = words[1:]
		}
		if c.has("-e") {
			return unescapeC(strings.Join(words, " ")) + "\n"
		}
		return strings.Join(words, " ") + "\n"
	case "printf":
		return printf(first, from(c.operands, 1))
	case "cat":
		for _, name := range c.operands {
			j.read(name)
		}
		if len(c.args) == 1 && j.in.redirected {
			return j.in.text
		} else if first == "/dev/null" && len(c.args) == 2 {
			return ""
		} else if among(first, endlessFiles) {
			return endless
		} else if text := j.disk.written[j.abs(first)]; text != "" && len(c.args) == 2 { // a program may have filled an empty one
			return text
		}
	case "pwd":
		return j.st.dir + "\n"
	case "toplevel":
		if repo, _ := j.repository(j.st.dir + "/."); repo != nil {
			return repo.root
		} else if j.zone(j.st.dir) == inProject {
			return j.places().project
		}
	case "dirname":
		if len(c.args) <= 3 && !unreadable(first) {
			return path.Dir(strings.TrimSuffix(first, "/"))
		}
	case "basename":
		if unreadable(first) {
			return someName
		}
		return strings.TrimSuffix(path.Base(first), at(c.operands, 1))
	case "realpath":
		if len(c.operands) == 1 && !c.has("--relative-to") {
			return j.resolve(j.abs(first), true)
		}
	case "mktemp":
		dir := or(slices.DeleteFunc(c.values("-p --tmpdir"), isEmpty), or(j.places().temps, "/tmp")[0])[0]
		name := fmt.Sprintf("%s/tmp.%s%d", dir, someName, j.steps)
		if first != "" && !c.has("-t -p --tmpdir") {
			name = first + someName
		}
		if j.write(name) {
			put(&j.disk.dirs, j.logical(name), true)
		}
		return name
	}
	return anything
}

func printf(format string, args []string) string {
	format = unescapeC(format)
	holes := strings.Count(format, "%")
	if holes != strings.Count(format, "%s") || holes > 0 && len(args)%holes != 0 || len(format)*len(args) > maxScript {
		return anything
	} else if holes == 0 || len(args) == 0 {
		return strings.ReplaceAll(format, "%s", "")
	}
	var b strings.Builder
	pieces := strings.Split(format, "%s")
	for i, arg := range args {
		b.WriteString(pieces[i%holes] + arg)
		if i%holes == holes-1 {
			b.WriteString(pieces[holes])
		}
	}
	return b.String()
}
