//go:build !linux

package cli

import "os"

// oneThread does nothing where a read from a pipe holds its thread.
func oneThread() {}

func pollableStdin() *os.File { return os.Stdin }
