package audit

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// appendLine takes a lock, as not every file system appends atomically; Wine's does not.
// The locked byte is far past the end, so that readers never meet it.
func appendLine(file *os.File, line []byte) error {
	handle, place := windows.Handle(file.Fd()), &windows.Overlapped{OffsetHigh: 1 << 30}
	if err := windows.LockFileEx(handle, windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, place); err != nil {
		return err
	}
	_, err := file.Write(line)
	return errors.Join(err, windows.UnlockFileEx(handle, 0, 1, 0, place))
}
