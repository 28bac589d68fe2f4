//go:build unix

package session

import "os/user"

// completeEnv adds what login would have set.
func (b Bash) completeEnv(e *environment) {
	e.fill("HOME", b.home(*e))
	e.fill("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin")
}

// home is the folder that ~ stands for.
func (Bash) home(env environment) string {
	if home := env.get("HOME"); home != "" {
		return home
	}
	if u, err := user.Current(); err == nil {
		return u.HomeDir
	}
	return ""
}
