package syntax

import (
	"slices"
	"strings"
)

// Tests of find that take a value and narrow down what it finds.
const findFilters = `-path -ipath -wholename -iwholename -regex -iregex -lname -ilname -newer -anewer -cnewer -mtime -atime -ctime -mmin -amin -cmin
	-size -perm -user -group -uid -gid -links -inum -samefile -used -fstype`

// Those that take no value.
const findFlags = "-empty -nouser -nogroup -executable"

// find follows find. What it finds is written as a pattern, such as src/**/*.o.
func (j *judge) find(c *call) {
	j.add(ReadOnly, "only reads", "")
	args := c.args[1:]
	for among(at(args, 0), "-H -L -P -E -O1 -O2 -O3") {
		args = args[1:]
	}
	end := slices.IndexFunc(args, func(s string) bool { return hasPrefix(s, "- ( !") })
	if end < 0 {
		end = len(args)
	}
	roots, args := or(args[:end], "."), args[end:]
	if j.shell.Windows && slashOption(roots[0]) && len(roots) > 1 || j.dialect != "" { // Windows' own find searches text
		return
	}
	if slices.ContainsFunc(roots[1:], unreadable) {
		j.doubt(Opaque, "has an expression that is only known when it runs", "")
	}
	var names []string // one for each finished alternative
	name, depth, custom := "*", "/**/", false
	found := func() (all []string) {
		for _, root := range roots {
			for _, name := range append(slices.Clip(names), name) {
				j.spend(1)
				all = append(all, strings.TrimSuffix(root, "/")+depth+name)
			}
		}
		return all
	}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case among(arg, "-name -iname") && !among(at(args, i-1), "! -not"):
			i++
			name = at(args, i)
		case among(arg, findFilters) || among(arg, "-name -iname") || among(arg, findFlags) || strings.HasPrefix(arg, "-newer") ||
			among(arg, "-type -xtype") && among(at(args, i+1), "l p s") && !among(at(args, i-1), "! -not"):
			if name == "*" {
				name = someName
			}
			if !among(arg, findFlags) {
				i++
			}
		case among(arg, "-o -or ,"):
			if at(args, i-1) != "-prune" {
				names = append(names, name)
			}
			name = "*"
		case among(arg, "-maxdepth -mindepth -type -xtype -printf -regextype"):
			i++
			if custom = custom || arg == "-printf"; arg == "-maxdepth" && at(args, i) == "1" {
				depth = "/"
			}
		case among(arg, "-fprint -fprint0 -fprintf -fls"):
			i++
			j.write(at(args, i))
		case arg == "-delete":
			for _, file := range found() {
				j.remove(file, false)
			}
		case among(arg, "-exec -execdir -ok -okdir"):
			start := i + 1
			for i = start; i < len(args) && args[i] != ";" && (args[i] != "+" || args[i-1] != "{}"); {
				i++
			}
			command := args[min(start, len(args)):min(i, len(args))]
			for _, file := range found() {
				j.runOn(command, "{}", file)
			}
			if !picksFiles(command) {
				custom = true
			} else if name == "*" {
				name = someName
			}
		case unreadable(arg):
			j.doubt(Opaque, "has an expression that is only known when it runs", "")
		}
	}
	if !custom {
		c.output = strings.Join(found(), "\n") + "\n"
	}
}

// picksFiles reports whether a command is a search that prints at most the names of the files that it is given.
func picksFiles(command []string) bool {
	return among(at(command, 0), "grep egrep fgrep") && findRule("grep").parse(command).has("-l -L -q")
}

// runOn follows a command in which mark stands for a file.
func (j *judge) runOn(command []string, mark, file string) {
	defer j.leave(j.enter())
	j.out = nil
	args := make([]string, len(command))
	for i, arg := range command {
		if j.spend(1); mark != "" && strings.Contains(arg, mark) {
			arg = replace(strings.ReplaceAll(arg, mark, "\x03"), "\x03", file, true)
		}
		args[i] = arg
	}
	j.run(args)
}

func (j *judge) fd(c *call) {
	j.add(ReadOnly, "only reads", "")
	own, command := c.args, []string(nil)
	if i := slices.IndexFunc(own, func(s string) bool { return among(s, "-x -X --exec --exec-batch") }); i >= 0 {
		own, command = own[:i], own[i+1:]
	} else if c.has("-x -X --exec --exec-batch") {
		j.add(Opaque, "runs a command that cannot be read here", "")
	}
	search := c.rule.parse(own)
	for _, root := range or(from(search.operands, 1), ".") {
		file := root + "/**/" + someName
		if ext := search.values("-e --extension"); len(ext) == 1 {
			file = root + "/**/*." + ext[0]
		}
		if len(command) == 0 && len(search.operands) <= 2 {
			c.output = file + "\n"
		} else if len(command) > 0 {
			j.runOn(append(slices.Clip(command), "{}"), "{}", file)
		}
	}
}

func (j *judge) xargs(c *call) {
	defer j.leave(j.enter())
	input := j.in.text
	if !j.in.redirected || c.has("-a --arg-file -d --delimiter") || unreadable(input) || strings.ContainsAny(input, `"'\`) {
		input = anything
	}
	j.in = stream{"", true}
	command := or(c.operands, "echo")
	marks := c.values("-I -i --replace -J")
	if len(marks) == 0 {
		if picksFiles(command) {
			c.output = ""
		} else {
			j.out = nil
		}
		j.run(slices.Concat(command, strings.Fields(input)))
		return
	}
	for _, line := range strings.Split(strings.TrimSpace(input), "\n") {
		j.runOn(command, or(slices.DeleteFunc(marks[:1:1], isEmpty), "{}")[0], line)
	}
}
