package setup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Entry is what gbsh sets in a client's configuration.
type Entry struct {
	Binary     string
	Unconfined bool // for DSH: run where its sandbox cannot hold bash, without asking. False leaves the setting as it is.
}

// A format finds and changes gbsh's entry in one kind of file.
// The text given to add and remove is one that read accepts.
type format interface {
	// read returns nil if there is no entry. Its errors name the line.
	read(text string) (*Entry, error)
	// add creates the entry, or corrects the one that is there.
	add(text string, e Entry) (string, error)
	// remove takes the entry out, and what held it if that is left empty and was not in the original, the text before init.
	remove(text string, original *string) (string, error)
}

var errLayout = errors.New("gbsh cannot edit this layout safely")

// Binary returns the path by which clients should start this program.
// A link on PATH is preferred, as package managers keep that one across upgrades.
func Binary() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if link, err := exec.LookPath("gbsh"); err == nil && filepath.IsAbs(link) {
		a, _ := os.Stat(link)
		b, _ := os.Stat(self)
		if os.SameFile(a, b) {
			return link, nil
		}
	}
	return self, nil
}

// Change is a planned change to one file.
type Change struct {
	Path    string
	Backup  string // where Apply copies the file first; "" if it makes no copy
	Warning string
	Ours    bool // the whole file is gbsh's own

	before, after content
	prepare       func() error // runs before the file is changed
	finish        func()       // and this afterwards
	tidy          []string     // folders to remove at the end, if they are empty
}

// Diff shows the change. It has little context, as other servers' entries hold keys.
func (c Change) Diff() string {
	label := func(file content) string {
		if !file.Exists {
			return "/dev/null"
		}
		return c.Path
	}
	before, after := c.before.text(), c.after.text()
	diff, _ := udiff.ToUnified(label(c.before), label(c.after), before, udiff.Lines(before, after), 1)
	return diff
}

// Apply makes the change, unless the file is no longer what it was planned for.
func (c Change) Apply() error {
	if c.prepare != nil {
		if err := c.prepare(); err != nil {
			return fmt.Errorf("%s was left alone, as its backup failed: %w; check GBSH_HOME", c.Path, err)
		}
	}
	if err := replace(c.Path, c.before, c.after); err != nil {
		return fmt.Errorf("cannot change %s: %w", c.Path, err)
	}
	if c.finish != nil {
		c.finish()
	}
	for _, dir := range c.tidy {
		removeEmpty(dir)
	}
	return nil
}

// Install plans the changes that give the client this entry. There are none if it has it already.
func (c Client) Install(e Entry) ([]Change, error) {
	changes, err := c.pluginChanges(true) // first, as a running DSH loads a new row at once
	if err != nil {
		return nil, err
	}
	for _, path := range c.Files() {
		file, had, err := c.open(path)
		if err != nil {
			return nil, err
		}
		text, err := c.format.add(file.text(), e)
		if err == nil {
			err = c.verify(text, &e)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w; it was left alone (docs/clients.md shows how to add gbsh by hand)", path, err)
		}
		if text == file.text() {
			continue
		}
		b, err := backupOf(c, path)
		if err != nil {
			return nil, err
		}
		change := Change{Path: path, before: file, after: file.withText(text)}
		u := undo{Original: file, NewFolders: missingFolders(filepath.Dir(path))}
		change.prepare = func() error {
			if err := b.save(file); err != nil || had != nil {
				return err
			}
			return b.saveUndo(u)
		}
		if file.Exists {
			change.Backup = b.copy
		}
		if file.utf16() != nil {
			change.Warning = fmt.Sprintf("%s is in UTF-16; if %s does not read it, save it as UTF-8", path, c.Title)
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// Uninstall plans the changes that take gbsh's entry out. There are none if it is not there.
func (c Client) Uninstall() ([]Change, error) {
	var changes []Change
	for _, path := range c.Files() {
		file, had, err := c.open(path)
		if err != nil {
			return nil, err
		}
		if had == nil {
			continue
		}
		change, err := c.removal(path, file, *had)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; it was left alone, so delete the gbsh entry by hand", path, err)
		}
		changes = append(changes, change)
	}
	plugin, err := c.pluginChanges(false) // last, as DSH does not start with a row whose plugin is gone
	if len(changes) > 0 && len(plugin) > 0 {
		plugin[len(plugin)-1].tidy = append(plugin[len(plugin)-1].tidy, changes[0].tidy...)
	}
	return append(changes, plugin...), err
}

func (c Client) removal(path string, file content, had Entry) (Change, error) {
	b, err := backupOf(c, path)
	if err != nil {
		return Change{}, err
	}
	u := b.loadUndo()
	var original *string
	if u != nil {
		original = new(u.Original.text())
	}
	text, err := c.format.remove(file.text(), original)
	if err == nil {
		err = c.verify(text, nil)
	}
	if err != nil {
		return Change{}, err
	}
	change := Change{Path: path, before: file, after: file.withText(text)}
	switch {
	case u != nil && c.leaves(*original, had, text):
		// Nothing else has changed since init, so what no edit can tell is restored too: was the file missing, empty or {}?
		change.after = u.Original
		change.finish, change.tidy = b.discard, u.NewFolders
	case b.exists():
		change.Backup = b.copy
		change.prepare = func() error { return b.save(file) }
		change.finish = b.discardUndo
	}
	return change, nil
}

// leaves reports whether adding the entry to original and removing it again gives text.
func (c Client) leaves(original string, e Entry, text string) bool {
	added, err := c.format.add(original, e)
	if err != nil {
		return false
	}
	removed, err := c.format.remove(added, &original)
	return err == nil && removed == text
}

// open reads one of the client's files, and gbsh's entry in it.
func (c Client) open(path string) (content, *Entry, error) {
	file, err := readFile(path)
	if err != nil {
		return file, nil, err
	}
	if !file.withText(file.text()).equal(file) {
		return file, nil, fmt.Errorf("%s is not valid UTF-16; save it as UTF-8 and try again", path)
	}
	entry, err := c.format.read(file.text())
	if err != nil {
		return file, nil, fmt.Errorf("%s: %s; it was left alone, so correct it and try again", path, strings.TrimSpace(err.Error()))
	}
	return file, entry, nil
}

// verify reads an edited text back, so that a layout which the edit did not foresee is refused and not damaged.
func (c Client) verify(text string, want *Entry) error {
	got, err := c.format.read(text)
	if err != nil || (got == nil) != (want == nil) || want != nil && (got.Binary != want.Binary || want.Unconfined && !got.Unconfined) {
		return errLayout
	}
	return nil
}
