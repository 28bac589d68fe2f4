package dsh

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkShells times a call from the model's side: from sending it until DSH comes back with its result.
// Three DSH processes take turns, in the web profile and the mode workspace-write. Run it with -benchtime 1x.
func BenchmarkShells(b *testing.B) {
	shells := []struct {
		name string
		*agent
	}{
		{"gbsh", newWorld(b).web().open("standard")},
		{"fresh", bareWorld(b).web().open("standard")},
		{"persistent", bareWorld(b).web().open("minimal")},
	}
	has(b, shells[0].tool("bash"), ours)
	has(b, shells[1].tool("bash"), "fresh shell")
	has(b, shells[2].tool("bash"), "State is persistent")
	for _, shell := range shells {
		has(b, shell.bash("echo warm"), "warm")
	}
	flood := func(bytes int) string {
		return fmt.Sprintf("yes %s | head -c %d; echo the $((6*7)) end", strings.Repeat("x", 78), bytes)
	}
	for _, load := range []struct {
		name, command, last string
		rounds              int
	}{{"echo hi", "echo hi", "hi", 200}, {"5 MB", flood(5e6), "the 42 end", 9}, {"50 MB", flood(50e6), "the 42 end", 9}} {
		times, whole := make([][]time.Duration, len(shells)), make([]int, len(shells))
		for range load.rounds {
			for i, shell := range shells {
				if len(times[i]) > 0 && times[i][0] > 10*time.Second { // once is enough
					continue
				}
				start := time.Now()
				result := shell.bash(load.command)
				if times[i] = append(times[i], time.Since(start)); strings.Contains(result, load.last) {
					whole[i]++
				}
			}
		}
		for i, shell := range shells {
			slices.Sort(times[i])
			n := len(times[i])
			fmt.Printf("%-8s %-11s median %9.1f ms, 95th percentile %9.1f ms; %d of %d results had the last line\n",
				load.name, shell.name, times[i][n/2].Seconds()*1000, times[i][n*95/100].Seconds()*1000, whole[i], n)
		}
		if whole[0] != load.rounds {
			b.Errorf("gbsh lost the end of %s", load.name)
		}
	}
}
