package marker

import (
	"fmt"
	"strconv"
	"strings"
)

// Command is a user's command, and how to run it.
type Command struct {
	ID       string // a plain word, as a marker may be read after the next command is sent
	Text     string
	Stdin    string // a redirection; the terminal if empty
	TTY      bool   // stdout and stderr are the terminal
	Plain    bool   // the shell has no jobs, whose notices would stray; it expands aliases, and has no TIMEFORMAT
	Inert    bool   // it starts no program and reads nothing, so it needs no stdin
	Untidy   bool   // it may set traps or options or open descriptors, so that [Tidy] must follow
	Traps    bool   // it may set an EXIT trap, which takes a fork to read
	Errexit  bool   // it uses set -e, and has no ERR trap of its own
	Watch    bool   // it uses exec or trap
	Xtrace   bool   // it may use set -x
	Untraced bool   // it has a DEBUG or RETURN trap, which functions must not inherit
	Whole    bool   // its text is complete, so that more can follow it
	After    *End   // it is the EXIT trap of a command that ended so
}

// firstLine expands to nothing, and restarts the count of lines.
const firstLine = `"${_gc[LINENO=1,9]-}"`

// code returns the operation's code, and the data that it reads.
func (c Command) code(direct bool) (code, data string) {
	const longText = 2 << 10
	if c.Watch && c.Whole && !c.Untraced && c.After == nil {
		c.Text += "\n\n{ __gbsh_finish \"$?\"" + orExit
	}
	var b strings.Builder
	text := `"${_gc[8]}"`
	if len(c.Text) > longText {
		data = c.Text + "\n"
		fmt.Fprintf(&b, `\__gbsh_text %d;`, len(data))
	} else {
		text = Quote(c.Text + "\n")
	}
	if c.Stdin == "" {
		c.Stdin = "<&3"
	}
	if direct {
		if c.Text == "" {
			return "", ""
		}
		if b.WriteString(`\__gbsh_start '' 1 2 ` + c.ID + `;\builtin eval -- ` + text + firstLine); !c.Inert {
			b.WriteString(" " + c.Stdin + ` 3>&-`)
		}
		return b.String(), data
	}
	if c.Errexit {
		b.WriteString(`\builtin set -E;\builtin trap '{ __gbsh_failed "$?"` + orExit + `' ERR;`)
	}
	if c.Watch {
		watch := `__gbsh_watch "$_"`
		if c.Xtrace { // else the redirection would slow every step for nothing
			watch = "{ " + watch + "; } 2>/dev/null"
		}
		b.WriteString(`\builtin trap '` + watch + `' DEBUG;`)
		if !c.Untraced {
			b.WriteString(`\builtin set -T;`)
		}
	}
	untidy, out, err := `''`, "4", "5"
	if c.TTY {
		out, err = "3", "3"
	}
	if c.Traps {
		untidy = "traps"
	} else if c.Untidy {
		untidy = "1"
	}
	fmt.Fprintf(&b, `\__gbsh_start %s %s %s %s;`, untidy, out, err, c.ID)
	if c.After != nil {
		b.WriteString(`\builtin trap ` + Quote(exitTrap) + ` EXIT;__gbsh[exiting]=` + strconv.Itoa(c.After.Status) + ";")
		for _, flag := range "eu" {
			if strings.ContainsRune(c.After.Flags, flag) {
				fmt.Fprintf(&b, `\builtin set -%c;`, flag)
			}
		}
		fmt.Fprintf(&b, `\__gbsh_return %d&&\builtin :;`, c.After.Status)
	}
	// `builtin eval` keeps set -e alive inside, while && keeps it from judging the eval itself.
	b.WriteString(`\builtin eval -- ` + text + firstLine)
	// Bash undoes these afterwards, and with them the command's own `exec` redirections.
	fmt.Fprintf(&b, ` %s >&%s 2>&%s 3>&- 4>&- 5>&-`, c.Stdin, out, err)
	if c.Untidy {
		b.WriteString(` 9>&27 27>&9 9>&-`)
	}
	b.WriteString(`&&\builtin :`)
	if c.Untidy && strings.Contains(c.Text, "builtin") {
		b.WriteString(`;_gc=("$?");\unset -f builtin;\command unset -f builtin;\__gbsh_return "$_gc"&&\builtin :`)
	}
	return b.String(), data
}

// ShowExitTrap is the code that prints the EXIT trap, for [ExitTrap].
const ShowExitTrap = `\builtin trap - DEBUG;\builtin printf '\0';\builtin trap -p EXIT`

// ExitTrap returns the command's own part of the EXIT trap that [ShowExitTrap] printed.
func ExitTrap(output string) string {
	_, code, _ := strings.Cut(output, "\x00trap -- '")
	code = strings.ReplaceAll(strings.TrimSuffix(code, "' EXIT\n"), `'\''`, `'`)
	return strings.TrimPrefix(code, exitTrap)
}

// Tidy is the code that ends what lasts for one command only, traps and descriptors, and sets our traps.
var Tidy = func() string {
	code := `\builtin set +m;\builtin trap - DEBUG ERR RETURN`
	for signal := range 64 {
		code += " " + strconv.Itoa(signal+1)
	}
	return code + `
\builtin trap ` + Quote(exitTrap) + ` EXIT
\builtin trap '{ __gbsh_stop "$?"` + orExit + `' ` + AbortSignal + `
\builtin trap '{ __gbsh_ctrl_c "$?"` + orExit + `' ` + CtrlCSignal + `
\builtin trap '{ __gbsh[resumed]=1; } 2>/dev/null' ` + ResumeSignal + `
\builtin trap '{ __gbsh_stop 130` + orExit + `' INT
\__gbsh_close`
}()

// LeaveTrap is the code that clears bash's belief that it is in a trap. Only a real interrupt does that,
// and a script takes one only from a foreground job that dies of it. [Tidy] must follow.
const LeaveTrap = `\builtin trap : INT;\builtin set -m;(\builtin kill -INT "$BASHPID";\builtin :);\builtin shift 1 2`

// NoteJobs is the code that takes the shell's present jobs out of a later bare `wait`.
const NoteJobs = `__gbsh[jobs]=$(\builtin jobs -p)`

// LastPID is the word that stands for $! once [KeepLastPID] has run.
const LastPID = `${__gbsh_last[$!+0]-$!}`

// KeepLastPID is the code that makes [LastPID] give pid until $! next changes. A process substitution of
// ours changes $!, and nothing can assign to it.
func KeepLastPID(pid string) string { return `__gbsh_last=([$!+0]=` + Quote(pid) + `)` }

// Keep is the code that keeps a process substitution, such as >(:), open as a descriptor.
func Keep(fd int, substitution string) string {
	return fmt.Sprintf(`\__gbsh_keep %d %s`, fd, substitution)
}

// Where is the code that prints the first fields of a dump: nothing, the directory, and on MSYS its Windows form.
const Where = `\__gbsh_where`

// DumpAll is the code that prints the whole state. After the fields of [Where] come the list of functions,
// their bodies, the aliases and directory stack, the umask, the limits and the variables.
const DumpAll = `\__gbsh_dump -f builtin declare -p`

// DumpBrief is [DumpAll] without the bodies. The protocol's own are most of a dump, and MSYS writes each line apart.
const DumpBrief = `\__gbsh_dump '' builtin declare -p`

// Dump is the code that prints the fields of [DumpAll] for just these variables and functions.
func Dump(names []string) string {
	var list strings.Builder
	for _, name := range names {
		list.WriteString(" " + Quote(name))
	}
	return fmt.Sprintf(`%s;\builtin declare -F --%[2]s;\builtin printf '\0';\builtin declare -f --%[2]s;`+
		`\builtin printf '\0\0\0\0';\builtin declare -p --%[2]s`, Where, &list)
}
