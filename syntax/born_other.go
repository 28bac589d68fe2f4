//go:build !linux && !windows && !darwin

package syntax

import (
	"io/fs"
	"time"
)

func born(string, fs.FileInfo) time.Time { return time.Time{} }
