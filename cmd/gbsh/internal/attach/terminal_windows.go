package attach

import (
	"io"
	"os"

	"golang.org/x/sys/windows"
)

// useCodes has a console take escape codes, and reports whether the file is one that does.
func useCodes(file *os.File) (restore func(), ok bool) {
	var mode uint32
	console := windows.Handle(file.Fd())
	if windows.GetConsoleMode(console, &mode) != nil ||
		windows.SetConsoleMode(console, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) != nil {
		return func() {}, false
	}
	return func() { _ = windows.SetConsoleMode(console, mode) }, true
}

func readKeys(buffer []byte) (int, error) {
	n, err := os.Stdin.Read(buffer)
	if err == io.EOF { // how Go reports Ctrl-Z on a console
		return copy(buffer, "\x1a"), nil
	}
	return n, err
}

// notifyDisturbed has no signal to wait for. A new size is noticed by looking.
func notifyDisturbed(chan<- os.Signal) {}
