//go:build unix

package session

import (
	"os"
	"testing"
)

func TestFindBashOnTheClientsPath(t *testing.T) {
	root := installFiles(t, "project/bash", "text/bash", "bin/bash")
	if err := os.Chmod(root+"/text/bash", 0o644); err != nil {
		t.Fatal(err)
	}
	t.Chdir(root)
	env := []string{"HOME=" + root, "PATH=project:" + root + "/text:" + root + "/bin:/bin"}
	for _, named := range []string{"", "bash", "~/bin/bash"} {
		if bash, err := FindBash(named, env); err != nil || bash != (Bash{Path: root + "/bin/bash"}) {
			t.Errorf("FindBash(%q) = %v, %v", named, bash, err)
		}
	}
	if _, err := FindBash("", nil); err != nil {
		t.Errorf("without PATH: %v", err)
	}
}
