package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gbsh/cmd/gbsh/internal/config"
)

// readSettings leaves the exam with the defaults if the user's settings cannot be read.
func (e *exam) readSettings(s *section) {
	const fixHome = "set GBSH_HOME to a folder that you can write to"
	e.settings = config.Default
	e.settings.Bash = os.Getenv("GBSH_BASH")
	var err error
	if e.home, err = config.Home(); err != nil {
		s.failWith("GBSH_HOME", err, fixHome)
		return
	}
	if err := checkWritable(e.home); err != nil {
		s.fail("GBSH_HOME", fmt.Sprintf("%s cannot be written to: %v", e.home, err), fixHome)
	} else {
		s.ok("GBSH_HOME", e.home)
	}

	settings, err := config.Load(e.home)
	if err != nil {
		s.failWith("config.toml", err, "correct it, as no command runs until then")
		return
	}
	e.settings = settings
	if _, err := os.Stat(filepath.Join(e.home, "config.toml")); err != nil {
		s.ok("config.toml", "there is none, so the defaults apply")
	} else {
		s.ok("config.toml", "it reads")
	}
	stance := settings.Policy
	if os.Getenv("GBSH_POLICY") != "" {
		stance += " (from GBSH_POLICY)"
	}
	// Only counted: a rule may quote a command line.
	s.info("stance", fmt.Sprintf("%s, with %s and %s", stance, count(len(settings.Allow), "allow rule"), count(len(settings.Deny), "deny rule")))
}

// checkWritable tries dir or, if gbsh has yet to create it, the nearest folder above it.
func checkWritable(dir string) error {
	probe, err := os.MkdirTemp(dir, ".gbsh-doctor")
	if err == nil {
		return os.Remove(probe)
	}
	if info, failed := os.Stat(dir); failed == nil && !info.IsDir() {
		return errors.New(dir + " is not a folder")
	} else if parent := filepath.Dir(dir); errors.Is(failed, fs.ErrNotExist) && parent != dir {
		return checkWritable(parent)
	}
	return cmp.Or(errors.Unwrap(err), err)
}
