package cli

import (
	"bytes"
	"os"
	"sync"

	"golang.org/x/term"
)

// keyboard lends this process's terminal to a command, which then does its own echoing, or hides a password.
type keyboard struct {
	mu       sync.Mutex
	saved    *term.State
	released bool
}

func (k *keyboard) take() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.released || k.saved != nil {
		return false
	}
	k.saved, _ = term.MakeRaw(int(os.Stdin.Fd()))
	return k.saved != nil
}

func (k *keyboard) release() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.released = true; k.saved != nil {
		_ = term.Restore(int(os.Stdin.Fd()), k.saved)
		k.saved = nil
	}
}

// write passes output on. A raw terminal no longer returns the carriage by itself.
func (k *keyboard) write(to *os.File, output []byte) {
	k.mu.Lock()
	raw := k.saved != nil
	k.mu.Unlock()
	if raw && term.IsTerminal(int(to.Fd())) {
		output = bytes.ReplaceAll(output, []byte("\n"), []byte("\r\n"))
	}
	if _, err := to.Write(output); err != nil {
		k.release()
		os.Exit(128 + 13) // as a broken pipe would; the daemon then stops the command
	}
}
