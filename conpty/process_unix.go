//go:build unix

package conpty

import (
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// family finds the processes under a keeper.
type family struct{ keeper int }

// entry is a row of the system's process table.
type entry struct {
	Process
	session int
}

// withSignals fills in what a process does with signals, from its masks.
func (p Process) withSignals(ignored, caught uint64) Process {
	p.Yields, p.ignored = (ignored|caught)>>(syscall.SIGINT-1)&1 == 0, ignored
	return p
}

// Variable returns a variable that a process started with, if the system shows it.
func Variable(pid int, name string) string { return variableIn(startEnvironment(pid), name) }

func (f family) list() (found []Process) {
	pids, lookup := processTable()
	foreign := map[int]bool{0: true} // a session lies wholly inside the tree or outside, and is cheap to ask for
	for _, pid := range pids {
		session, err := unix.Getsid(pid)
		if err != nil || foreign[session] {
			continue
		}
		switch e, alive := lookup(pid); {
		case !alive:
		case f.has(pid, lookup):
			e.Desktop = slices.Contains(desktopPrograms, e.Name) && !strings.Contains(commandLine(pid), "-headless")
			e.Inner = innerPID(pid)
			found = append(found, e.Process)
		case e.session != f.keeper:
			foreign[e.session] = true
		}
	}
	return found
}

// has reports whether pid or one of its ancestors is in the keeper's session.
func (f family) has(pid int, lookup func(int) (entry, bool)) bool {
	if pid == f.keeper {
		return false
	}
	for e, ok := lookup(pid); ok; e, ok = lookup(e.Parent) {
		if e.session == f.keeper {
			return true
		}
		if e.Parent <= 1 {
			break
		}
	}
	return false
}

// desktopPrograms are editors and browsers, as the process table names them. Unix cannot say who has a window.
var desktopPrograms = []string{
	"code", "code-insiders", "code-oss", "codium", "cursor", "windsurf", "zed-editor", "sublime_text", "gedit",
	"gnome-text-edit", "kate", "kwrite", "mousepad", "geany", "xed", "pluma", "gvim", "emacs-gtk", "idea", "pycharm",
	"goland", "webstorm", "clion", "rider", "soffice.bin", "firefox", "firefox-bin", "firefox-esr", "chrome", "chromium",
	"chromium-browse", "brave", "msedge", "vivaldi-bin", "opera", "epiphany",
}

// Kill ends a process at once.
func Kill(pid int) { _ = syscall.Kill(pid, syscall.SIGKILL) }

func terminate(pid int) { _ = syscall.Kill(pid, syscall.SIGTERM) }
