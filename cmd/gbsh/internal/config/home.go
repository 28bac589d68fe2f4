package config

import (
	"fmt"
	"os"
	"path/filepath"
)

// Home returns the absolute path of GBSH_HOME, which may not exist yet.
// The default is not under AppData, where Windows gives packaged clients a private view.
func Home() (string, error) {
	if dir := os.Getenv("GBSH_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; set GBSH_HOME to a folder for gbsh's files", err)
	}
	return filepath.Join(user, ".gbsh"), nil
}

// MakeHome returns GBSH_HOME, and creates it for its owner alone if it is missing.
func MakeHome() (string, error) {
	home, err := Home()
	if err != nil {
		return "", err
	}
	return home, MakePrivate(home)
}

// MakePrivate creates dir, if it is missing, so that only its owner can read what it will hold.
func MakePrivate(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	if err := mkdirPrivate(dir); err != nil && !os.IsExist(err) {
		return fmt.Errorf("cannot create %s: %w", dir, err)
	}
	return nil
}
