package session

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
)

// Bash is an installed bash.
type Bash struct {
	Path string // the real bash: usr\bin\bash.exe on Windows, also when bin\bash.exe was named
	Root string // the MSYS root; "" on Unix
}

// Candidate is one place where bash was looked for.
type Candidate struct {
	Path   string `json:"path"`
	Source string `json:"source"` // what pointed at it
	Chosen bool   `json:"chosen"`
	Reason string `json:"reason"` // why it won or lost
}

const namedSource = "GBSH_BASH or config.toml"

// FindBash returns the bash that a client with this environment should get. It starts no process.
// If named is not empty, it is the only choice: a path, or a file name to look for on PATH.
func FindBash(named string, env []string) (Bash, error) {
	if named != "" {
		bash, err := inspect(namedPath(named, env))
		if err != nil {
			return Bash{}, fmt.Errorf("cannot use the bash named by %s, %s: %w; name one like %s, or remove the setting to let gbsh find one",
				namedSource, named, err, exampleBash)
		}
		return bash, nil
	}
	for path := range bashPlaces(env) {
		if bash, err := inspect(path); err == nil {
			return bash, nil
		}
	}
	return Bash{}, fmt.Errorf("bash was not found; %s, or set GBSH_BASH to a bash like %s ('gbsh doctor' lists where gbsh looked)",
		installBash, exampleBash)
}

// Candidates lists, best first, every place that FindBash knows, and what it makes of each.
func Candidates(named string, env []string) []Candidate {
	var list []Candidate
	var lost string // why a bash that works is passed over
	add := func(path, source string) {
		if slices.ContainsFunc(list, func(c Candidate) bool { return sameName(c.Path, path) }) {
			return
		}
		c := Candidate{Path: path, Source: source, Reason: lost}
		if _, err := inspect(path); err != nil {
			c.Reason = err.Error()
		} else if lost == "" {
			c.Chosen, c.Reason = true, "the first that is usable"
			lost = "usable, but an earlier one was chosen"
		}
		list = append(list, c)
	}
	if named != "" {
		add(namedPath(named, env), namedSource)
		lost = "usable, but " + namedSource + " names another"
	}
	for path, source := range bashPlaces(env) {
		add(path, source)
	}
	return list
}

// namedPath reads a path as people write it in a setting.
func namedPath(named string, env environment) string {
	path := Bash{}.NativePath(unquotePath(named), env)
	if filepath.Base(path) == path {
		for found := range onPath(withExe(path), env) {
			return found
		}
	}
	return path
}

// onPath yields the files of this name on PATH. Relative entries are skipped, so that a project cannot supply its own bash.
func onPath(name string, env environment) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, dir := range filepath.SplitList(env.get("PATH")) {
			path := filepath.Join(dir, name)
			if filepath.IsAbs(dir) && checkProgram(path) == nil && !yield(path) {
				return
			}
		}
	}
}

// checkProgram says why path is not a program's file.
func checkProgram(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("no such file")
	case err != nil:
		return errors.Unwrap(err)
	case !filepath.IsAbs(path):
		return errors.New("not an absolute path")
	case info.IsDir():
		return errors.New("a folder, not a program")
	case !mayExecute(path):
		return errors.New("not executable")
	}
	return nil
}
