package session

import "strings"

// NativePath turns a path in any form that this bash takes (C:\x, C:/x, /c/x, /tmp/x, ~/x)
// into one that native programs open. A relative path is returned as it is.
func (b Bash) NativePath(path string, env []string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || strings.ContainsAny(rest[:1], pathSeparators)) {
		if home := b.home(env); home != "" {
			path = home + rest
		}
	}
	return b.unmount(path, env)
}
