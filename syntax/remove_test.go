package syntax

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestFilesThatTheSessionMade(t *testing.T) {
	shell := newShell(t)
	writeFiles(t, shell.Project, map[string]string{"scratch/a/b.txt": "x"})
	name := filepath.Join(shell.Project, "notes.md")
	info, err := os.Stat(name)
	must(t, err)
	if born(name, info).IsZero() {
		t.Skip("this file system does not record when files are created")
	}
	shell.Started = time.Now().Add(time.Hour)
	expect(t, shell, "rm notes.md", Mutating)
	expect(t, shell, "rm -r scratch", Mutating)
	expect(t, shell, "rm "+filepath.ToSlash(shell.Temp)+"/old.txt", Mutating)
	shell.Started = time.Now().Add(-time.Hour)
	expect(t, shell, "rm notes.md", Project)
	expect(t, shell, "rm -r scratch", Project)
	expect(t, shell, "rm "+filepath.ToSlash(shell.Temp)+"/old.txt", Project)
	for _, command := range []string{"rm .env", "rm changed.go", "rm -r src", "rm -r ."} {
		expect(t, shell, command, Mutating)
	}
}

func TestIgnoreFiles(t *testing.T) {
	shell := newShell(t)
	writeFiles(t, shell.Project, map[string]string{
		".gitignore":        "/build\n*.o\n!keep.o\n**/gen/\r\ndocs/*/out\nsrc\n",
		"pkg/.gitignore":    "target\n",
		".git/info/exclude": "obj\n",
	})
	for name, want := range map[string]Class{
		"build": Project, "build/x/y": Project, "pkg/build": Mutating, "a/b.o": Project, "keep.o": Mutating, "a/b/gen": Project,
		"docs/api/out": Project, "docs/out": Mutating, "pkg/a/target": Project, "target": Mutating, "obj": Project, "src": Mutating,
		"build/app.sqlite": Mutating, "build/.env": Mutating,
	} {
		expect(t, shell, "rm -rf "+name, want)
	}
}

func TestReadsTheIndexThatGitWrites(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	long := strings.Repeat("d", 130) + "/a.txt"
	for _, format := range []string{"sha1 2", "sha1 3", "sha1 4", "sha256 2", "sha256 4"} {
		shell := newShell(t)
		must(t, os.RemoveAll(filepath.Join(shell.Project, ".git")))
		writeFiles(t, shell.Project, map[string]string{long: "x", "crlf.txt": "a\r\n", "later.txt": "x"})
		hash, version, _ := strings.Cut(format, " ")
		steps := []string{"init --object-format=" + hash, "-c core.autocrlf=true -c core.longpaths=true add src README.md changed.go crlf.txt " + long}
		if version != "2" {
			steps = append(steps, "add --intent-to-add later.txt")
		}
		for _, args := range append(steps, "update-index --index-version "+version) {
			git := exec.Command("git", strings.Fields(args)...)
			git.Dir, git.Env = shell.Project, append(os.Environ(), "HOME="+shell.Home, "GIT_CONFIG_NOSYSTEM=1")
			if out, err := git.CombinedOutput(); err != nil {
				t.Fatalf("git %s: %v\n%s", args, err, out)
			}
		}
		writeFiles(t, shell.Project, map[string]string{"changed.go": "package again\n"})
		expect(t, shell, "rm README.md crlf.txt src/*.go "+long, Project)
		for _, name := range []string{"changed.go", "notes.md", "later.txt", "*.md"} {
			expect(t, shell, "rm "+name, Mutating)
		}
	}
}
