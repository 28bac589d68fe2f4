package syntax

import (
	"slices"
	"strings"
)

func (j *judge) dd(c *call) {
	j.add(ReadOnly, "only reads", "")
	given := func(prefixes string) bool {
		return slices.ContainsFunc(c.operands, func(s string) bool { return hasPrefix(s, prefixes) })
	}
	huge := !given("count=") || slices.ContainsFunc(c.operands, func(s string) bool { return hasPrefix(s, "bs= count=") && strings.ContainsAny(s[3:], "GT") })
	for _, arg := range c.operands {
		if name, ok := strings.CutPrefix(arg, "of="); ok {
			if huge && given("if=/dev/zero if=/dev/random if=/dev/urandom") && !j.discards(name) {
				j.add(Mutating, "can fill the disk", "")
			}
			j.write(name)
			j.empty(name, false)
		} else if name, ok := strings.CutPrefix(arg, "if="); ok {
			j.read(name)
		} else if strings.HasPrefix(arg, anything) {
			j.write(arg)
		}
	}
}

func (j *judge) tar(c *call) {
	if first := at(c.args, 1); first != "" && first[0] != '-' { // in the old form, values follow all the letters
		args, rest := c.args[:1:1], c.args[2:]
		for _, letter := range first[:min(len(first), 64)] {
			name := "-" + string(letter)
			args = append(args, name)
			if spec := c.rule.option(name); spec != nil && spec.takesValue && len(rest) > 0 {
				args, rest = append(args, rest[0]), rest[1:]
			}
		}
		c = c.rule.parse(append(args, rest...))
	}
	j.add(ReadOnly, "only reads", "")
	if c.has("-P --absolute-names") || slices.ContainsFunc(c.values("-I --use-compress-program"), func(s string) bool { return !among(s, "zstd pigz xz gzip bzip2 lz4") }) {
		j.add(Opaque, "can write or run anything", "")
	}
	switch {
	case c.has("-x --extract --get"):
		if !c.has("-O --to-stdout") {
			j.apply("format", &call{operands: c.values("-C --directory")})
		}
	case c.has("-c --create -r --append -u --update -A --concatenate --delete"):
		j.apply("write", &call{operands: c.values("-f --file")})
		if dirs := c.values("-C --directory"); len(dirs) > 0 {
			j.st.dir = j.logical(dirs[0])
		}
		for _, name := range c.operands {
			if j.read(j.abs(name)); c.has("--remove-files") {
				j.remove(name, true)
			}
		}
	}
}

// zip judges the programs whose first operand is the archive that they make of the others.
func (j *judge) zip(c *call) {
	j.write(at(c.operands, 0))
	for _, name := range from(c.operands, 1) {
		if j.read(name); c.has("-m --move -sdel") {
			j.remove(name, true)
		}
	}
}

func (j *judge) rsync(c *call) {
	if slices.ContainsFunc(c.operands, func(s string) bool { return strings.Index(s, ":") > 1 }) {
		j.apply("remote", c)
		return
	}
	j.transfer(c, c.operands, "copy")
	if slices.ContainsFunc(c.options, func(o option) bool { return strings.HasPrefix(o.name, "--del") }) {
		j.remove(at(c.operands, len(c.operands)-1), true)
	}
	if c.has("--remove-source-files") {
		j.transfer(c, c.operands, "move")
	}
}

func (j *judge) robocopy(c *call) {
	source, target := at(c.operands, 0), at(c.operands, 1)
	j.read(source)
	if j.write(target); c.has("/mir /purge") {
		j.remove(target, true)
	}
	if c.has("/mov /move") {
		j.remove(source, true)
	}
}
