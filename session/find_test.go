package session

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// installFiles makes a folder that holds these executable files.
func installFiles(t *testing.T, files ...string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "张 三's Git")
	for _, file := range files {
		installFile(t, filepath.Join(root, file), "")
	}
	return root
}

func installFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestFindBashAgreesWithCandidates(t *testing.T) {
	bash, err := FindBash("", os.Environ())
	if err != nil {
		t.Fatal(err)
	}
	var chosen []string
	for _, c := range Candidates("", os.Environ()) {
		if c.Chosen {
			chosen = append(chosen, c.Path)
		}
	}
	if len(chosen) != 1 || chosen[0] != bash.Path {
		t.Errorf("FindBash chose %s, and Candidates %q", bash.Path, chosen)
	}
}

func TestNamedBashIsTheOnlyChoice(t *testing.T) {
	dir := t.TempDir()
	for named, reason := range map[string]string{filepath.Join(dir, "bash.exe"): "no such file", dir: "a folder"} {
		_, err := FindBash(named, os.Environ())
		if err == nil || !strings.Contains(err.Error(), reason) || !strings.Contains(err.Error(), "GBSH_BASH") {
			t.Errorf("FindBash(%q): %v, want %q and the setting's name", named, err, reason)
		}
		for _, c := range Candidates(named, os.Environ()) {
			if c.Chosen {
				t.Errorf("%s was chosen in place of %s", c.Path, named)
			}
		}
	}
}
