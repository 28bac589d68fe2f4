package policy

import (
	"os"
	"runtime"
	"sync"

	"gbsh/syntax"
)

// executable is asked for with every command.
var executable = sync.OnceValues(os.Executable)

// NewShell returns what is the same for every command of a session in project: the user's
// folders and gbsh's own files. The caller adds what it knows of the living shell.
func NewShell(gbshHome, project string) syntax.Shell {
	shell := syntax.Shell{
		Dir:       project,
		Project:   project,
		Temp:      os.TempDir(),
		Windows:   runtime.GOOS == "windows",
		Protected: []string{gbshHome},
	}
	shell.Home, _ = os.UserHomeDir() // without one, no folder is taken for it
	if self, err := executable(); err == nil {
		shell.Protected = append(shell.Protected, self)
	}
	return shell
}
