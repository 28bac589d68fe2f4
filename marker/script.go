package marker

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
)

//go:embed shell.bash
var shellSide string

const (
	prompt = `_gb;"${_gc[@]}"` // the line that takes the next operation
	short  = "\x1f"            // an alias for it in direct mode
	head   = 192               // the size of an operation's first read

	enterDirect = `\command exec >&4 2>&5 4>&- 5>&-;__gbsh[direct]=1;\builtin alias $'\x1f='` + "'" + prompt + "'\n"
	leaveDirect = `\command exec 4>&1 5>&2 >&27 2>/dev/null;__gbsh[direct]=;\builtin unalias $'\x1f'` + "\n"
)

// A Script writes the script of one bash. Each part must be answered before the next is sent.
//
// Under MSYS every redirection and every byte of script costs several system calls. So through a run of
// commands that cannot tell the difference, bash stays in direct mode, with its output on the pipes.
type Script struct {
	Nonce  Nonce // of the markers on the status channel
	direct bool
}

// Boot is the script's start. It runs layOut, which must be ASCII and open the descriptors that shell.bash names.
// Bash answers with a marker that holds its pid and its version.
func (s *Script) Boot(layOut string) []byte {
	text := layOut + "\n" + strings.NewReplacer("@NONCE@", string(s.Nonce), "@EXIT@", exitTrap, "@HEAD@", strconv.Itoa(head)).Replace(shellSide)
	// This first line is all that bash 3 can run.
	return fmt.Appendf(nil, `printf '\036%s%%s\n' $$\ $BASH_VERSION;read -rN%d _gc;eval "$_gc"`+"\n%s%s\n", s.Nonce, len(text), text, prompt)
}

// Ask runs code, which must be ASCII: see [Quote]. Its output and then its marker come on the status channel.
func (s *Script) Ask(code string) []byte { return s.operation(code, "", s.Nonce, false) }

// Run runs a command. Markers with nonce end its output on both pipes. Before that output comes a [Started]
// marker with the script's nonce: on stdout if lead says so, as these very bytes, and else on the status channel.
func (s *Script) Run(c Command, nonce Nonce) (part, lead []byte) {
	direct := c.Plain && !c.Untidy && !c.TTY
	if direct && c.Text != "" {
		lead = s.Nonce.Marker(Started + c.ID)
	}
	code, data := c.code(direct)
	return s.operation(code, data, nonce, direct), lead
}

func (s *Script) operation(code, data string, nonce Nonce, direct bool) []byte {
	const end = "\n\\_ge \"$?\" 22"
	var change string
	if direct && !s.direct {
		change = enterDirect
	} else if !direct && s.direct {
		change = leaveDirect
	}
	s.direct = direct
	first, rest := change+code+end, ""
	if len(first) > head {
		first, rest = strconv.Itoa(len(first)), first
	}
	return fmt.Appendf(make([]byte, 0, head+len(rest)+len(data)+64), "%-*s%s%s%s", head, first, rest, data, s.guard(nonce))
}

func (s *Script) guard(nonce Nonce) string {
	next := prompt
	if s.direct {
		next = short
	}
	return "_ge\n)" + string(nonce) + "\n" + next + "\n"
}
