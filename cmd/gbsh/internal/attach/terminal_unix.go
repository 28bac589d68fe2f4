//go:build !windows

package attach

import (
	"os"
	"os/signal"
	"syscall"
)

// useCodes reports whether a file is a terminal that takes escape codes.
func useCodes(file *os.File) (restore func(), ok bool) {
	return func() {}, IsTerminal(file) && os.Getenv("TERM") != "dumb"
}

func readKeys(buffer []byte) (int, error) { return os.Stdin.Read(buffer) }

// notifyDisturbed tells when the screen must be drawn anew.
func notifyDisturbed(c chan<- os.Signal) { signal.Notify(c, syscall.SIGCONT, syscall.SIGWINCH) }
