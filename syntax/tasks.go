package syntax

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// riskyWord returns a word in names that speaks of more than building and testing, or "".
func riskyWord(names ...string) string {
	for _, name := range names {
		if strings.HasPrefix(name, "-") && !among(name, "--prod --production --drop --drop-all --drop-db --drop-tables") &&
			!hasPrefix(name, "--deploy --publish --delete --purge --wipe --destroy --truncate") {
			continue
		}
		all := words(name[:min(len(name), 256)])
		if anyAmong(all, "test tests build assemble compile lint check bundle") && !anyAmong(all, "deploy publish push") {
			continue
		}
		for _, word := range all {
			if among(word, `deploy undeploy publish release push upload install uninstall destroy drop wipe purge nuke reset migrate rollback
				flush seed truncate prune delete teardown provision prod production flyway liquibase`) {
				return word
			}
		}
	}
	return ""
}

// goals judges tasks that cannot be read, by their names.
func (j *judge) goals(tool string, names []string) {
	for _, name := range names {
		if word := riskyWord(name); word != "" && (word != "install" || !among(tool, "mvn mvnw")) {
			j.add(Mutating, "runs a task that says \""+word+"\"", tool+" "+name)
		} else if unreadable(name) {
			j.doubt(Opaque, "runs a task whose name is only known when it runs", "")
		}
	}
}

// packageScript follows a script of package.json. Its name is the first operand, or with
// npm-named the subcommand; with npm-any it may also be a tool.
func (j *judge) packageScript(c *call, effect string) {
	name, args := at(c.operands, 0), from(c.operands, 1)
	if effect == "npm-named" {
		name, args = c.name[strings.LastIndex(c.name, " ")+1:], c.operands
		if among(name, "t tst") {
			name = "test"
		}
	}
	if name == "" {
		j.add(ReadOnly, "only reads", "")
		return
	}
	if !j.here(c, "runs a declared script") {
		return
	}
	file := j.findUp("package.json")
	var manifest struct{ Scripts map[string]string }
	text, _ := j.content(file)
	if unreadable(text) {
		j.doubt(Opaque, "runs a script that is only known when it runs", "")
	}
	_ = json.Unmarshal([]byte(text), &manifest) // what is broken declares nothing
	if _, declared := manifest.Scripts[name]; !declared || c.has("-w --workspace --workspaces -ws --filter -F -r --recursive") {
		switch {
		case among(path.Ext(name), ".js .mjs .ts .tsx .jsx"):
			j.runScript(name, args, "other")
		case effect == "npm-any" && findRule(name) != nil && !among(name, "test watch format start"):
			j.tool(c, false)
		default:
			j.goals(c.args[0]+" run", []string{name})
		}
		if !declared {
			return
		}
	}
	dir := j.st.dir
	defer func() { j.st.dir = dir }()
	j.st.dir = path.Dir(file)
	for _, step := range []string{"pre" + name, name, "post" + name} {
		body := manifest.Scripts[step]
		if step == name && len(args) > 0 {
			body += ` "$@"`
		}
		j.task(file, step, body, args)
	}
}

// task follows the body of a task that a file declares.
func (j *judge) task(file, name, body string, args []string) {
	if body == "" || slices.Contains(j.active, file+":"+name) {
		return
	}
	defer j.leave(j.enterScript(file))
	j.active = append(j.active, file+":"+name)
	j.child(body, slices.Concat([]string{"sh"}, args))
	if j.script != nil && !strings.HasSuffix(file, ".json") || len(strings.Fields(body)) == 0 {
		return
	}
	if first := strings.Fields(body)[0]; !hasRule(first) || among(first, "node tsx ts-node python python3") {
		j.goals("task", []string{name}) // the body hides what it does, so the name must tell
	}
}

// A recipeBook is a Makefile or a justfile, as far as it can be read without running anything.
type recipeBook struct {
	first     string
	needs     map[string][]string
	recipes   map[string][]string
	variables map[string]string
}

func readRecipes(text string, indents string) recipeBook {
	book := recipeBook{needs: map[string][]string{}, recipes: map[string][]string{}, variables: map[string]string{}}
	var targets []string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && strings.ContainsAny(line[:1], indents) {
			for _, target := range targets {
				book.recipes[target] = append(book.recipes[target], line)
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		colon, equals := strings.Index(line, ":"), strings.Index(line, "=")
		parameters := indents != "\t" && colon > equals && !strings.Contains(line, ":=")
		switch {
		case equals > 0 && (colon < 0 || equals <= colon+2 && strings.Trim(line[min(colon, equals):equals], ":") == "") && !parameters:
			fields := strings.Fields(strings.TrimRight(line[:equals], ":?+! "))
			name, value := at(fields, len(fields)-1), strings.TrimSpace(line[equals+1:])
			if old, ok := book.variables[name]; line[equals-1] == '!' {
				value = "$(shell " + value + ")"
			} else if ok { // added to, or set under a condition: either may apply
				value = old + " " + value
			}
			book.variables[name], targets = value, nil
		case colon > 0:
			if targets = strings.Fields(strings.TrimPrefix(line[:colon], "@")); indents != "\t" {
				targets = targets[:min(1, len(targets))]
			}
			targets = targets[:min(len(targets), 32)]
			needs, recipe, inline := strings.Cut(strings.TrimLeft(line[colon:], ":"), ";")
			for _, target := range targets {
				if book.needs[target] = append(book.needs[target], needs); inline {
					book.recipes[target] = append(book.recipes[target], recipe)
				}
				if book.first == "" && !strings.ContainsAny(target[:1], ".%") {
					book.first = target
				}
			}
		}
	}
	return book
}

// expandMake replaces make's variables. What make would compute becomes a shell word that is not known.
func (j *judge) expandMake(book recipeBook, text string) string {
	defer j.leave(j.enter())
	var b strings.Builder
	for {
		before, rest, ok := strings.Cut(text, "$")
		if b.WriteString(before); !ok || rest == "" {
			return b.String()
		}
		name, end := rest[:1], 1
		if name == "(" || name == "{" {
			for depth := 1; end < len(rest) && depth > 0; end++ {
				depth += strings.Count("({", rest[end:end+1]) - strings.Count(")}", rest[end:end+1])
			}
			name = rest[1:max(1, end-1)]
		}
		text = rest[end:]
		value, defined := book.variables[name]
		if j.spend(4); b.Len() > maxScript {
			panic(tooMuch{})
		}
		switch command, shell := strings.CutPrefix(name, "shell "); {
		case name == "$":
			b.WriteString("$")
		case defined && !slices.Contains(j.active, name):
			active := j.active
			j.active = append(slices.Clip(active), name)
			b.WriteString(j.expandMake(book, value))
			j.active = active
		case shell:
			b.WriteString("$(" + j.expandMake(book, command) + ")")
		case name == "HOME":
			b.WriteString("${HOME}")
		case name == "@": // make can always make it again
			j.store(someName+"target", "", false)
			b.WriteString(someName + "target")
		case among(name, "< ^ * ? @D"):
			b.WriteString(someName)
		default:
			b.WriteString("${_}")
		}
	}
}

func (j *judge) make(c *call) {
	file := or(c.values("-f --file --makefile"), "")[0]
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if file == "" && j.exists(j.abs(name)) {
			file = name
		}
	}
	if !j.here(c, "runs a declared target") {
		return
	}
	file = j.abs(file)
	text, _ := j.content(file)
	if unreadable(text) {
		j.doubt(Opaque, "runs a Makefile that is only known when it runs", "")
	}
	book := readRecipes(text, "\t")
	for name, value := range map[string]string{"MAKE": "make", "RM": "rm -f", "CC": "cc", "CXX": "c++", "CURDIR": ".", "PWD": "."} {
		if _, ok := book.variables[name]; !ok {
			book.variables[name] = value
		}
	}
	var goals []string
	for _, operand := range c.operands {
		if name, value, ok := strings.Cut(operand, "="); ok {
			book.variables[name] = value
			j.influence(name, value)
		} else {
			goals = append(goals, operand)
		}
	}
	j.goals("make", goals)
	j.recipes(file, book, or(goals, or(strings.Fields(book.variables[".DEFAULT_GOAL"]), book.first)[0]), func(s string) string { return j.expandMake(book, s) })
}

func (j *judge) just(c *call) {
	if !j.here(c, "runs a declared recipe") {
		return
	}
	file := j.findUp(append(c.values("-f --justfile"), "justfile", "Justfile", ".justfile")...)
	text, _ := j.content(file)
	book := readRecipes(text, " \t")
	j.goals("just", c.operands)
	if file != "" {
		j.st.dir = path.Dir(file)
	}
	j.recipes(file, book, or(c.operands, book.first), func(s string) string {
		var b strings.Builder
		for {
			before, rest, ok := strings.Cut(s, "{{")
			if b.WriteString(before); !ok {
				return b.String()
			}
			name, rest, _ := strings.Cut(rest, "}}")
			value, text := book.variables[strings.TrimSpace(name)], "${_}"
			if len(value) > 1 && len(value) < 256 && strings.Count(value, value[:1]) == 2 && strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1] {
				text = value[1 : len(value)-1]
			}
			b.WriteString(text)
			s = rest
		}
	})
}

// recipes follows the recipes of goals and of all that they need.
func (j *judge) recipes(file string, book recipeBook, goals []string, expand func(string) string) {
	goals = slices.Clone(goals)
	seen := map[string]bool{}
	for len(goals) > 0 {
		goal := goals[0]
		if goals = goals[1:]; seen[goal] {
			continue
		}
		seen[goal] = true
		for _, needs := range book.needs[goal] {
			goals = append(goals, strings.Fields(expand(needs))...)
		}
		for _, line := range book.recipes[goal] {
			j.spend(1)
			j.task(file, goal, strings.TrimLeft(expand(line), "@-+ \t"), nil)
		}
	}
}
