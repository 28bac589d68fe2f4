package syntax

import (
	"path"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"
)

// Variables that change what other commands do. A * stands for any text.
const (
	// Their value is a command that something will run.
	commandVariables = `PAGER GIT_PAGER MANPAGER GH_PAGER SYSTEMD_PAGER BAT_PAGER PSQL_PAGER AWS_PAGER EDITOR VISUAL GIT_EDITOR
		GIT_SEQUENCE_EDITOR GH_EDITOR KUBE_EDITOR BROWSER GIT_EXTERNAL_DIFF KUBECTL_EXTERNAL_DIFF GIT_ASKPASS SSH_ASKPASS SUDO_ASKPASS
		GIT_SSH GIT_SSH_COMMAND GIT_PROXY_COMMAND RSYNC_RSH PROMPT_COMMAND CC CXX RUSTC RUSTC_WRAPPER SHELL`
	// They make programs load code or settings from elsewhere.
	loaderVariables = `LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV ZDOTDIR BASH_FUNC_* BASH_ALIASES BASH_CMDS BASH_LOADABLES_PATH
		SHELLOPTS BASHOPTS EXECIGNORE GCONV_PATH GIT_CONFIG GIT_CONFIG_* GIT_EXEC_PATH GIT_TEMPLATE_DIR GIT_ALLOW_PROTOCOL LESSOPEN LESSCLOSE
		PYTHONSTARTUP PYTHONINSPECT PERL5OPT PERL5DB TAR_OPTIONS RIPGREP_CONFIG_PATH CURL_HOME WGETRC DOTNET_STARTUP_HOOKS COMSPEC
		npm_config_script_shell NPM_CONFIG_SCRIPT_SHELL CARGO_TARGET_*_RUNNER MAKEFILES`
	// They name a place that programs write to.
	placeVariables = `GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_TRACE* CARGO_TARGET_DIR GOBIN DESTDIR HISTFILE`
	// They list folders that code is loaded from.
	searchVariables = `PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH`
	// They hold options, some of which load code.
	optionVariables = `NODE_OPTIONS JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS RUBYOPT GOFLAGS MAKEFLAGS`
	loaderOptions   = `-r --require --import --loader --experimental-loader -javaagent -agent -XX:On -toolexec -exec --eval`
)

func listed(name, list string) bool {
	for pattern := range strings.FieldsSeq(list) {
		if pattern == name || strings.Contains(pattern, "*") && match(pattern, name) {
			return true
		}
	}
	return false
}

// assign judges and makes an assignment.
func (j *judge) assign(name string, v variable) {
	if !sh.ValidName(name) {
		j.subscript(name)
		if name, _, _ = strings.Cut(name, "["); !sh.ValidName(name) {
			if strings.HasPrefix(j.part, "export $(") && strings.Contains(j.part, " .env") { // as good as source .env
				j.sourceFile(".env", nil)
			} else {
				j.doubt(Opaque, "sets a variable whose name cannot be read", "")
			}
			j.bind(keyForget, scalar(""))
			return
		}
		v = scalar(anything)
	}
	if name[0] <= 'Z' || name[0] == '_' || strings.HasPrefix(name, "npm_") {
		j.influence(name, v.value())
	}
	if old, _ := j.bound(j.st, name); old != nil {
		v.exported = v.exported || old.exported && v.values != nil
	} else if b := j.lookup(name); b.Set && !b.Unexported {
		v.exported = true
	}
	j.bind(name, v)
}

// influence judges what a variable's new value would make other commands do.
func (j *judge) influence(name, value string) {
	outer, st := j.enter(), j.st
	defer func() { j.st = st; j.leave(outer) }()
	j.args, j.out, j.exits = nil, nil, nil
	if j.shell.Windows && !strings.HasPrefix(name, "npm_") {
		name = strings.ToUpper(name)
	}
	kind := "set " + name + "=" + value
	switch {
	case strings.HasPrefix(name, "GBSH_") || strings.HasPrefix(name, "__gbsh") || strings.HasPrefix(name, "__GBSH"):
		j.record(Finding{Class: Mutating, Rule: "changes a setting of gbsh itself", Guarded: true})
	case value == "" || name == "GIT_CONFIG_NOSYSTEM" || value == "/dev/null":
	case among(name, commandVariables):
		if !among(programName(value), "less more cat vi vim nano emacs code notepad bash sh zsh ssh gcc g++ cc c++ clang clang++ sccache") || strings.ContainsAny(value, " ;|&$`") {
			j.in = stream{anything, true}
			j.eval(value)
		}
	case listed(name, loaderVariables), name == "ENV" && strings.ContainsAny(value, "/$`"):
		j.add(Opaque, "sets "+name+", which makes programs load other code", kind)
	case among(name, "PS0 PS1 PS2 PS4") && (strings.Contains(value, "$(") || strings.ContainsAny(value, "`"+anything)):
		j.add(Opaque, "puts a command in a prompt", "")
	case among(name, optionVariables):
		if slices.ContainsFunc(strings.Fields(value), func(o string) bool {
			return unreadable(o) || hasPrefix(o, loaderOptions) && o != "-race"
		}) {
			j.add(Opaque, "sets "+name+", which makes programs load other code", kind)
		}
	case listed(name, placeVariables) && !number(value) && value != "true", among(name, "HOME XDG_CONFIG_HOME"):
		if z := j.zone(j.resolve(j.abs(value), true)); z != inProject && z != inTemp && z != inGit && value != j.variable(name).value() {
			j.add(Mutating, "points "+name+" outside the project", kind)
		} else if name != "HISTFILE" {
			j.add(Project, "points "+name+" into the project", "")
		}
	case among(name, searchVariables):
		j.searchPath(name, value)
	}
}

// searchPath judges the folders that are new in a variable such as PATH.
func (j *judge) searchPath(name, value string) {
	old := strings.Split(j.variable(name).value(), ":")
	separator := ":"
	if strings.Contains(value, ";") {
		separator = ";"
	}
	appended := len(old) > 1 && strings.HasPrefix(value, j.variable(name).value()+":") // so it hides no program
	for entry := range strings.SplitSeq(value, separator) {
		j.spend(1 + len(old)/16)
		if entry == "" || slices.Contains(old, entry) {
			continue
		}
		dir := j.logical(j.tilde(entry))
		switch z := j.zone(dir); {
		case z == inProject && entry != ".":
			j.add(Project, "puts a folder of the project in "+name, "")
		case z == outside && appended:
		case z == outside && known(dir) && (j.toolDir(dir) || j.within(dir, j.places().home) && among(path.Base(dir), "bin shims lib Scripts")):
		default:
			j.doubt(Unknown, "puts "+entry+" in "+name+", which changes what names run", "add "+dir+" to "+name)
		}
	}
}

func (j *judge) assignNode(a *sh.Assign, export bool) {
	name := a.Name.Value
	v := scalar(j.text(a.Value))
	if a.Array != nil {
		v.values = []string{}
		for _, elem := range a.Array.Elems {
			if elem.Value != nil {
				v.values = append(v.values, j.fields([]*sh.Word{elem.Value})...)
			}
			if j.arithmetic(elem.Index); elem.Index != nil {
				v.values = []string{anything}
			}
		}
	}
	switch j.arithmetic(a.Index); {
	case a.Index != nil:
		v = scalar(anything)
	case a.Append && a.Array != nil:
		v.values = slices.Concat(j.variable(name).values, v.values)
	case a.Append:
		v = scalar(j.variable(name).value() + v.value())
	}
	if j.spend(len(v.values)/16 + len(v.value())/256); len(v.value()) > maxText || len(v.values) > maxText/16 {
		panic(tooMuch{})
	}
	v.exported = export
	j.assign(name, v)
}

// assignText makes an assignment that is given as one expanded word.
func (j *judge) assignText(word string, export bool) {
	if name, value, ok := strings.Cut(word, "="); ok || !known(name) {
		j.assign(name, variable{values: []string{value}, exported: export})
	} else {
		j.subscript(name)
	}
}

// declare follows declare, export, local and their kin.
func (j *judge) declare(c *sh.DeclClause) {
	j.add(ReadOnly, "changes only the shell's own state", "")
	variant, flags := c.Variant.Value, ""
	for _, a := range c.Args {
		export := variant == "export" || strings.Contains(flags, "x")
		if a.Name == nil {
			for _, word := range j.fields([]*sh.Word{a.Value}) {
				if hasPrefix(word, "- +") {
					flags += word
				} else {
					j.assignText(word, export)
				}
			}
			continue
		}
		name := a.Name.Value
		local := j.exits != nil && variant != "export" && variant != "readonly" && !strings.Contains(flags, "g")
		switch {
		case strings.ContainsAny(flags, "fFp"):
			continue
		case !a.Naked:
			j.assignNode(a, export)
		case local:
			j.bind(name, variable{})
		case export:
			j.bind(name, variable{values: j.variable(name).values, exported: true})
		}
		if j.arithmetic(a.Index); local {
			j.exits.locals = append(j.exits.locals, name)
		}
		if strings.Contains(flags, "n") && variant != "export" {
			j.doubt(Opaque, "makes one variable stand for another", "")
		}
		if strings.ContainsAny(flags, "nilu") { // these change the value
			j.subscript(j.variable(name).value())
			j.bind(name, scalar(anything))
		}
	}
	if len(c.Args) == 0 || strings.ContainsAny(flags, "fFp") {
		j.print(anything)
	}
}
