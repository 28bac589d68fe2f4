//go:build unix

package tools

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
)

// Alive reports whether a process runs.
func Alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}
