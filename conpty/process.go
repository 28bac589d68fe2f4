package conpty

import (
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Process is a member of a tree.
type Process struct {
	PID, Parent int
	Name        string        // the program's file name, in lower case and without .exe on Windows
	Desktop     bool          // it is, or belongs to, a program with a window, such as an editor
	Yields      bool          // it is known to die of an interrupt, rather than catch or ignore it
	Born        int64         // tells it from an earlier process with the same pid
	CPU         time.Duration // how long it has computed, where that is known
	Inner       int           // its pid as it sees it, where that differs
	ignored     uint64
}

// Ignores reports whether the process is known to ignore a signal.
func (p Process) Ignores(signal syscall.Signal) bool { return p.ignored>>(signal-1)&1 != 0 }

// Processes lists the living members of the tree, parents first, without the keeper.
func (t *Tree) Processes() []Process { return members(t.family) }

func members(f family) []Process {
	all := f.list()
	byPID := make(map[int]Process, len(all))
	for _, p := range all {
		byPID[p.PID] = p
	}
	depth := make(map[int]int, len(all))
	for i, p := range all {
		// The bound is for Windows, where a reused pid can close a circle.
		for up, ok := byPID[p.Parent]; ok && depth[p.PID] < len(all); up, ok = byPID[up.Parent] {
			depth[p.PID]++
			all[i].Desktop = all[i].Desktop || up.Desktop
		}
	}
	slices.SortStableFunc(all, func(a, b Process) int { return depth[a.PID] - depth[b.PID] })
	return all
}

// sweep ends a tree's processes, politely at first, and returns those that it spared.
func sweep(f family) (spared []Process) {
	const grace, limit = 500 * time.Millisecond, 3 * time.Second
	asked := map[int]bool{}
	for start, pause := time.Now(), time.Millisecond/2; time.Since(start) < limit; pause = min(2*pause, 50*time.Millisecond) {
		all := members(f)
		spared = slices.DeleteFunc(slices.Clone(all), func(p Process) bool { return !p.Desktop })
		if len(spared) == len(all) {
			break
		}
		for _, p := range all {
			switch {
			case p.Desktop:
			case time.Since(start) > grace:
				Kill(p.PID)
			case !asked[p.PID]:
				asked[p.PID] = true
				terminate(p.PID)
			}
		}
		time.Sleep(pause)
	}
	return spared
}

func variableIn(block, name string) string {
	_, rest, _ := strings.Cut("\x00"+block, "\x00"+name+"=")
	value, _, _ := strings.Cut(rest, "\x00")
	return value
}
