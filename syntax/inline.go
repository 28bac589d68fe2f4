package syntax

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// What inline Python and JavaScript may use and still count as a quick look.
const (
	plainModules = `sys json re math cmath datetime time collections itertools functools operator string textwrap random statistics decimal fractions
		typing dataclasses enum ast inspect pprint platform hashlib base64 binascii struct uuid csv tomllib toml yaml unicodedata keyword heapq bisect
		copy warnings traceback sysconfig site glob fnmatch difflib calendar zoneinfo secrets pathlib os io __future__
		py_compile importlib.metadata xml html configparser urllib.parse ipaddress codecs locale shlex abc contextlib packaging
		numpy scipy pandas sympy mpmath torch sklearn fs path util url crypto assert`
	// Words in a name that suggest an effect.
	activeWords = `write writelines save savez savetxt savefig dump remove removedirs rm rmdir rmtree unlink delete del drop truncate ftruncate rename renames move
		mkdir makedirs touch chmod chown symlink link hardlink copyfile copytree cp system popen spawn fork kill killpg startfile
		exec execute eval compile run call main connect send post put request fetch urlopen download upload install
		commit flush migrate create update destroy clear reset purge getattr setattr builtins globals subclasses modules binding dlopen constructor
		pickle unsafe ctypes ctypeslib memmap tofile breakpoint chdir fdopen vars locals methodcaller attrgetter`
	plainCalls = "print len str repr type dir int float list sorted hasattr isinstance require log stringify keys"
)

// inline judges code that is given as an argument or as input. It cannot be followed, so all but
// a plain look at something is opaque, and even that is not read-only.
func (j *judge) inline(c *call, language, code string) {
	plain := false
	switch {
	case unreadable(code) || len(code) > 16<<10:
	case language == "perl":
		plain = plainPerl(code) || !c.has("-M -m") && quietPerl(code)
	case among(language, "python node nodejs bun tsx ts-node"):
		plain = j.plainCode(code, language == "python")
	}
	switch {
	case code == fetched:
		j.add(Opaque, "runs code that it downloads", "")
	case plain:
		j.add(Project, "runs inline code that only seems to compute and print", "")
		for _, name := range c.operands {
			j.read(name)
		}
	default:
		j.add(Opaque, "runs inline code", "any inline "+language+" code")
		j.plainHarm(code)
	}
}

// literals calls visit with each quoted string in code, and with the code since the one before. It returns the rest.
func literals(code string, visit func(before, text string)) string {
	for {
		i := strings.IndexAny(code, `'"`)
		if i < 0 {
			return code
		}
		quote := code[i : i+1]
		rest, ok := skipDelimited(code[i+1:], code[i], false)
		if triple := strings.Repeat(quote, 3); strings.HasPrefix(code[i:], triple) {
			quote = triple
			_, rest, ok = strings.Cut(code[i+3:], triple)
		}
		if !ok {
			return code
		}
		visit(code[:i], code[i+len(quote):len(code)-len(rest)-len(quote)])
		code = rest
	}
}

// plainHarm looks in code that cannot be followed for a catastrophic command or path that is passed as a whole literal.
func (j *judge) plainHarm(code string) {
	var walk func() // on the literal before, once it is known not to be the start of a longer string
	check := func(after string) {
		if walk != nil && hasPrefix(strings.TrimSpace(after), ") ,") {
			if v := j.aside(walk); v.Class == Catastrophic {
				j.add(Catastrophic, v.Rule, "")
			}
		}
		walk = nil
	}
	check(literals(code, func(before, text string) {
		j.spend(1)
		check(before)
		call, ok := strings.CutSuffix(strings.TrimSpace(before), "(")
		line := call[strings.LastIndex(call, "\n")+1:]
		switch name := call[len(strings.TrimRightFunc(call, isWord)):]; {
		case !ok || strings.Contains(line, "#") || strings.Contains(line, "//"):
		case among(name, "system popen Popen execSync shell_exec check_call check_output") || strings.HasSuffix(call, "subprocess."+name):
			walk = func() { j.child(text, nil) }
		case among(name, "rmtree rmSync rm_rf rm_r remove_tree"):
			walk = func() { j.remove(text, true) }
		}
	}))
}

// withoutProse drops the strings of Python code that are only keys or messages.
func withoutProse(code string) string {
	var b strings.Builder
	rest := literals(code, func(before, text string) {
		// A quote in a comment would turn the code after it into a string.
		if b.WriteString(before + " "); strings.ContainsAny(text, "({\n") || strings.Contains(before, "#") {
			b.WriteString(text + " ")
		}
	})
	return b.String() + rest
}

// quietPerl reports whether code names none of Perl's ways to run or change something.
func quietPerl(code string) bool {
	return !strings.Contains(code, "`") && !strings.Contains(code, "::") && !anyAmong(words(code), `system exec qx readpipe open sysopen dbmopen unlink
		rename mkdir rmdir chmod chown utime link symlink truncate kill fork eval evalbytes do require use no syscall socket argv ee gee eeg ege`)
}

// plainCode reports whether code names nothing that suggests an effect. It reads a string that
// could hold a call as if it were code, which errs on the safe side.
func (j *judge) plainCode(code string, python bool) bool {
	active := code
	if python {
		active = withoutProse(code)
	}
	if strings.ContainsFunc(active, func(r rune) bool { return r > 127 && unicode.IsLetter(r) }) && python || strings.Contains(code, `\x`) || strings.Contains(code, `\u`) ||
		strings.Contains(code, "](") || strings.Contains(code, "__import__") || strings.Contains(code, "__dict__") {
		return false
	}
	harmless := strings.NewReplacer("stdout.write", "", "stderr.write", "", "re.compile", "", "__main__", "", "py_compile.compile", "", "py_compile", "").Replace(active)
	if anyAmong(words(harmless), activeWords) || python && !plainOS(code) {
		return false
	}
	for piece := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == '"' || r == '\'' }) {
		if (secretFile(path.Clean("/"+piece)) || secretName(piece) && piece == strings.ToUpper(piece)) && !strings.ContainsAny(piece, " (") {
			return false
		}
	}
	onlyLooks := true // it calls nothing of what it imports
	var modules []string
	for i := range len(code) {
		if code[i] != '(' {
			continue
		}
		before := strings.TrimRight(code[:i], " ")
		name := before[len(strings.TrimRightFunc(before, isWord)):]
		args, _, _ := strings.Cut(code[i+1:], ")")
		onlyLooks = onlyLooks && (name == "" || among(name, plainCalls))
		switch {
		case strings.Contains(strings.ToLower(name), "open") || name == "FileIO":
			_, mode, _ := strings.Cut(args, ",")
			if mode = strings.Trim(mode, ` '"`); strings.Contains(args, "(") || strings.HasSuffix(before, "."+name) || mode != "" && !among(mode, "r rb rt") && (!strings.HasPrefix(mode, "encoding") || strings.Contains(mode, ",")) {
				return false
			}
		case name == "replace" && python && (strings.Contains(code, "pathlib") || slices.Contains(words(code), "os")),
			strings.HasPrefix(name, "to_") && args != "", hasPrefix(name, "append copy") && !python, name == "Function":
			return false
		case !python && (name == "require" || name == "import"):
			modules = append(modules, strings.TrimPrefix(strings.Trim(args, ` '"`), "node:"))
		}
	}
	for statement := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == '\n' || r == ';' || r == ':' && python }) {
		fields := strings.Fields(statement)
		switch {
		case !python && at(fields, 0) == "import":
			modules = append(modules, strings.TrimPrefix(strings.Trim(fields[len(fields)-1], `'"`), "node:"))
		case python && at(fields, 0) == "from":
			modules = append(modules, at(fields, 1))
		case python && at(fields, 0) == "import":
			for item := range strings.SplitSeq(strings.Join(fields[1:], " "), ",") {
				modules = append(modules, at(strings.Fields(item), 0))
			}
		}
	}
	return !slices.ContainsFunc(modules, func(name string) bool {
		top, _, _ := strings.Cut(name, ".")
		own := strings.HasPrefix(name, "./") || top != "" && (j.exists(j.abs(top)) || j.exists(j.abs(top+".py")) || j.exists(j.abs("src/"+top)))
		return !among(top, plainModules) && !among(name, plainModules) && !own && !onlyLooks || riskyWord(name) != ""
	})
}

// plainOS reports whether Python code uses only the reading parts of os, and keeps os and open under their own names.
func plainOS(code string) bool {
	for rest, before := code, ""; rest != ""; {
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return !isWord(r) })
		after := strings.TrimLeftFunc(rest, isWord)
		name := rest[:len(rest)-len(after)]
		attribute, dotted := strings.CutPrefix(after, ".")
		switch {
		case name == "open" && !strings.HasPrefix(after, "("),
			name == "os" && dotted && !hasPrefix(attribute, "path environ get listdir scandir walk stat name sep linesep uname cpu_count access"),
			name == "os" && !dotted && (before == "from" || strings.HasPrefix(after, " as ") || strings.HasSuffix(strings.TrimRight(code[:len(code)-len(rest)], " "), "=")):
			return false
		}
		rest, before = after, name
	}
	return true
}

// plainPerl reports whether code is only substitutions, or a print of matching lines.
func plainPerl(code string) bool {
	if strings.Contains(code, "{[") || strings.Contains(code, "(?{") || strings.Contains(code, "(??{") || strings.Contains(code, `${\`) {
		return false
	}
	for code = strings.TrimSpace(code); code != ""; code = strings.TrimLeft(code, "; \n") {
		var ok bool
		if rest, prints := strings.CutPrefix(code, "print if /"); prints {
			code, ok = skipDelimited(rest, '/', false)
		} else if len(code) > 2 && code[0] == 's' && strings.Contains("/|#!,@~", code[1:2]) {
			delimiter := code[1]
			if code, ok = skipDelimited(code[2:], delimiter, false); ok {
				code, ok = skipDelimited(code, delimiter, false)
			}
		}
		if !ok {
			return false
		}
		code = strings.TrimLeft(code, "gimsx")
	}
	return true
}
