package cli

import (
	"os"
	"runtime"
	"syscall"
)

// oneThread is for a process that mostly passes short messages on. Waking a second thread for each
// costs more than it gains: a quarter of a call's time.
func oneThread() { runtime.GOMAXPROCS(1) }

// pollableStdin returns stdin so that waiting on it holds no thread, unless a terminal's other users would notice.
func pollableStdin() *os.File {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 || syscall.SetNonblock(0, true) != nil {
		return os.Stdin
	}
	return os.NewFile(0, os.Stdin.Name())
}
