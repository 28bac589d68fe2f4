package tests

import (
	"fmt"
	"os"
	"strings"

	"gbsh/tests/tools"
)

// procField reads a number from a file about a process on Linux, and gives 0 elsewhere.
func procField(pid int, file, field string) (n int) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	_, _ = fmt.Sscan(rest, &n)
	return n
}

// descendants returns a process and all below it, on Linux.
func descendants(root int) []int {
	children := map[int][]int{}
	for _, pid := range tools.PIDs() {
		parent := procField(pid, "status", "PPid")
		children[parent] = append(children[parent], pid)
	}
	found := []int{root}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}
