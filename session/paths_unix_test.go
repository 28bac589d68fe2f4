//go:build unix

package session

import "testing"

func TestNativePath(t *testing.T) {
	for path, want := range map[string]string{"~": "/me", "~/x": "/me/x", "~x": "~x", "/c/x": "/c/x", `C:\x`: `C:\x`, "a/../b": "a/../b", "": ""} {
		if got := (Bash{}).NativePath(path, []string{"HOME=/me"}); got != want {
			t.Errorf("NativePath(%q) = %q, want %q", path, got, want)
		}
	}
}
