//go:build unix

package setup

import (
	"os"
	"syscall"
)

// copyAccess gives f the owner, group and mode of the file at path.
func copyAccess(path string, f *os.File) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	_ = f.Chown(int(owner.Uid), int(owner.Gid)) // matters under sudo, and may be refused otherwise
	return f.Chmod(info.Mode())
}
