package attach

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"gbsh/cmd/gbsh/internal/reply"
)

// IsTerminal reports whether a file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// terminal is the person's terminal, while gbsh has it.
type terminal struct {
	keys  chan string // nil if stdin is not a terminal; closed when it has gone
	ended chan os.Signal
	saved *term.State
}

// openTerminal takes the keyboard, if there is one, and the signals that would leave it in raw mode.
func openTerminal() (*terminal, error) {
	t := &terminal{ended: make(chan os.Signal, 1)}
	signal.Notify(t.ended, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	if !IsTerminal(os.Stdin) {
		return t, nil
	}
	var err error
	if t.saved, err = term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		return nil, fmt.Errorf("cannot read keys from this terminal: %w", err)
	}
	t.keys = make(chan string)
	go func() {
		defer close(t.keys)
		var runes reply.Runes
		for buffer := make([]byte, 4<<10); ; {
			n, err := readKeys(buffer)
			if err != nil {
				return
			}
			t.keys <- runes.Decode(buffer[:n])
		}
	}()
	return t, nil
}

// reclaim sets raw mode again, after the person's shell has had the terminal.
func (t *terminal) reclaim() {
	if t.saved != nil {
		_, _ = term.MakeRaw(int(os.Stdin.Fd()))
	}
}

func (t *terminal) close() {
	if t.saved != nil {
		_ = term.Restore(int(os.Stdin.Fd()), t.saved)
	}
	signal.Stop(t.ended)
}

func terminalSize() (cols, rows int) {
	cols, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || cols == 0 || rows == 0 {
		return 80, 24
	}
	return max(cols, 4), max(rows, 2)
}
