//go:build unix

package config

import "os"

func mkdirPrivate(dir string) error { return os.Mkdir(dir, 0o700) }
