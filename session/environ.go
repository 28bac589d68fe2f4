package session

import (
	"runtime"
	"slices"
	"strings"
)

// quietEnv keeps programs from waiting on a pager, an editor or a window that the agent cannot see.
var quietEnv = []string{
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "PSQL_PAGER=cat", "AWS_PAGER=",
	// An editor that changes nothing: git commit --amend keeps its message, and a commit without one aborts.
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
	"NO_COLOR=1", "CLICOLOR=0",
	// Passwords are asked for on the terminal. An empty GIT_ASKPASS also overrides core.askPass.
	"GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
}

// noisyEnv names the variables that would undo quietEnv.
var noisyEnv = []string{"SSH_ASKPASS", "SUDO_ASKPASS", "FORCE_COLOR", "CLICOLOR_FORCE", "COLORTERM", "GH_FORCE_TTY"}

// parentShellEnv names what describes the client's own shell, or would change how a new bash starts and reads commands.
var parentShellEnv = []string{
	"BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "BASH_COMPAT", "BASH_XTRACEFD", "BASH_ARGV0", "POSIXLY_CORRECT", "POSIX_PEDANTIC",
	"PROMPT_COMMAND", "PS0", "PS1", "PS2", "PS4", "TMOUT", "IGNOREEOF", "FUNCNEST", "GLOBIGNORE", "EXECIGNORE", "HISTFILE",
	"MAILPATH", "COLUMNS", "LINES", "OLDPWD", "SHLVL", "_",
	"ORIGINAL_PATH", // Git Bash's profile would take it in place of PATH
}

// Environ returns the environment that a shell starts with, given its client's,
// and the sorted names of the secrets that were left out. Those in pass are let through.
func (b Bash) Environ(client, pass []string) (env, withheld []string) {
	var e environment
	for _, entry := range client {
		name, value, ok := strings.Cut(entry, "=")
		switch {
		case !ok || name == "" || strings.HasPrefix(name, "BASH_FUNC_"):
		case name == "ENV" && !strings.ContainsAny(value, `/\`): // ENV=production is no start-up file
			e.set(name, value)
		case hasName(parentShellEnv, name):
		case Secret(name, value) && !hasName(pass, name):
			withheld = append(withheld, name)
		default:
			e.set(name, value)
		}
	}
	b.completeEnv(&e)
	if e.get("LC_ALL")+e.get("LC_CTYPE")+e.get("LANG") == "" {
		e.set("LANG", utf8Locale())
	}
	slices.Sort(withheld)
	return e, slices.Compact(withheld)
}

func utf8Locale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8" // older releases have no C.UTF-8
	}
	return "C.UTF-8"
}

// Getenv returns a variable's value from a list of NAME=value entries, as the system would.
func Getenv(env []string, name string) string { return environment(env).get(name) }

// environment is a list of NAME=value entries, in which the last of a name counts.
type environment []string

func (e environment) index(name string) int {
	for i, entry := range slices.Backward(e) {
		if n, _, ok := strings.Cut(entry, "="); ok && sameName(n, name) {
			return i
		}
	}
	return -1
}

func (e environment) get(name string) string {
	i := e.index(name)
	if i < 0 {
		return ""
	}
	_, value, _ := strings.Cut(e[i], "=")
	return value
}

func (e *environment) set(name, value string) {
	if i := e.index(name); i >= 0 {
		(*e)[i] = name + "=" + value
	} else {
		*e = append(*e, name+"="+value)
	}
}

// fill sets a variable that has no value yet.
func (e *environment) fill(name, value string) {
	if value != "" && e.get(name) == "" {
		e.set(name, value)
	}
}

// sameName compares the names of variables or files as the system does.
func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return sameName(n, name) })
}
