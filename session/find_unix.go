//go:build unix

package session

import (
	"iter"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	exampleBash = "/usr/local/bin/bash"
	installBash = "install bash 4.4 or newer (on macOS: brew install bash)"
)

// bashPlaces yields paths where bash may be, best first, each with its source.
func bashPlaces(env environment) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for path := range onPath("bash", env) {
			// macOS's own is bash 3.2, so it comes last wherever PATH has it.
			if (runtime.GOOS != "darwin" || path != "/bin/bash") && !yield(path, "PATH") {
				return
			}
		}
		for _, dir := range []string{"/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin", "/usr/bin", "/bin"} {
			if !yield(dir+"/bash", "usual folder") {
				return
			}
		}
	}
}

func inspect(path string) (Bash, error) { return Bash{Path: path}, checkProgram(path) }

func mayExecute(path string) bool { return unix.Access(path, unix.X_OK) == nil }

func withExe(name string) string { return name }

func unquotePath(path string) string { return strings.TrimSpace(path) }
