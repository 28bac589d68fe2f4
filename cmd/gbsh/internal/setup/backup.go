package setup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"gbsh/cmd/gbsh/internal/config"
)

// backup is what GBSH_HOME keeps about one file. It is there, and not beside the file,
// because clients' files hold keys and often live in a repository of dotfiles.
type backup struct {
	home, dir string
	copy      string // the file as it was before gbsh last changed it
	undo      string
}

// undo is how things were before init added the entry.
type undo struct {
	Original   content  `json:"original"`
	NewFolders []string `json:"new_folders"`
}

func backupOf(c Client, path string) (backup, error) {
	home, err := config.Home()
	hash := sha256.Sum256([]byte(path))
	dir := filepath.Join(home, "backups", fmt.Sprintf("%s-%x", c.Name, hash[:4]))
	return backup{home, dir, filepath.Join(dir, filepath.Base(path)), filepath.Join(dir, "undo.json")}, err
}

func (b backup) exists() bool { return !missing(b.dir) }

func (b backup) save(file content) error {
	for _, dir := range []string{b.home, b.dir} {
		if err := config.MakePrivate(dir); err != nil {
			return err
		}
	}
	if !file.Exists {
		return nil
	}
	return writeAtomic(b.copy, file.Data)
}

func (b backup) saveUndo(u undo) error {
	data, err := json.Marshal(u)
	if err != nil {
		return err
	}
	return writeAtomic(b.undo, data)
}

// loadUndo returns nil if init has left no usable note, as when the entry was written by hand.
func (b backup) loadUndo() *undo {
	var u undo
	if data, err := os.ReadFile(b.undo); err != nil || json.Unmarshal(data, &u) != nil {
		return nil
	}
	return &u
}

func (b backup) discardUndo() { _ = os.Remove(b.undo) }

func (b backup) discard() {
	_ = os.RemoveAll(b.dir)
	removeEmpty(filepath.Dir(b.dir))
}
