//go:build unix

package session

const pathSeparators = "/"

func (Bash) unmount(path string, _ environment) string { return path }
