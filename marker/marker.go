// Package marker is the sentinel protocol between gbsh and a living bash. It does no I/O.
//
// Bash reads a script from a pipe. A [Script] writes it as a row of operations, each some
// code and a guard. The guard holds a nonce, which bash reads only after the code has run, and answers with a
// marker that a [Scanner] finds. The guard is also a syntax error: a bash too broken to consume it exits, and
// never hangs.
package marker

import (
	"crypto/rand"
	"strconv"
	"strings"
)

// AbortSignal names the signal that ends the running command and keeps the shell. It is not INT, which
// commands trap, and which bash blocks while it reads a command substitution.
const AbortSignal = "VTALRM"

// CtrlCSignal is like [AbortSignal], but ResumeSignal takes it back. Bash holds both until its foreground
// program ends, and then takes the one with the lower number, ResumeSignal, first.
const CtrlCSignal, ResumeSignal = "PROF", "XFSZ"

// Payloads of the markers that bash writes unasked.
const (
	Started = "started " // a command has begun, and its id follows; on the status channel or on its stdout
	Saved   = "saved"    // the text before is a dump, as the shell is about to end
)

const (
	nonceSize = 16
	exitTrap  = "{ __gbsh_exit && builtin :; } 2>/dev/null;__gbsh_streams && builtin :;"
	// The exit stands outside the braces so that the command's EXIT trap has its stderr.
	orExit = ` "$_"; } 2>/dev/null || __gbsh_quit`
)

// Nonce tells a marker from output.
type Nonce string

// NewNonce returns a random nonce.
func NewNonce() Nonce { return Nonce(rand.Text()[:nonceSize]) }

// Marker returns the marker that carries a payload.
func (n Nonce) Marker(payload string) []byte { return []byte("\x1e" + string(n) + payload + "\n") }

// Quote returns text as one bash word in ASCII.
func Quote(text string) string {
	const hex = "0123456789abcdef"
	word := append(make([]byte, 0, len(text)+len(text)/8+3), "$'"...)
	for _, c := range []byte(text) {
		switch {
		case c == '\'' || c == '\\':
			word = append(word, '\\', c)
		case c >= ' ' && c <= '~' || c == '\n':
			word = append(word, c)
		default:
			word = append(word, '\\', 'x', hex[c>>4], hex[c&15])
		}
	}
	return string(append(word, '\''))
}

// End is what an operation's marker says.
type End struct {
	Status  int
	Flags   string // $- as the code left it
	InTrap  bool   // bash unwound out of a trap, and needs [LeaveTrap]
	LastPID string // $!, after a command
}

// ParseEnd reads the payload of an operation's marker.
func ParseEnd(payload string) End {
	var f [4]string
	copy(f[:], strings.Split(payload, " "))
	status, _ := strconv.Atoi(f[0])
	return End{Status: status & 255, Flags: f[1], InTrap: f[2] != "-", LastPID: f[3]}
}
