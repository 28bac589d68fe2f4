package conpty

// Input says what a process is doing about the terminal's input.
type Input int

const (
	Unknown   Input = iota // the system does not show it
	Elsewhere              // it is not waiting for the terminal
	Listening              // it waits for the terminal among other things, as an event loop does
	Reading                // it waits for the terminal alone
)

// Identity is the terminal's answer to a program that asks what it is: a VT220 with colour.
const Identity = "\x1b[?62;22c"
