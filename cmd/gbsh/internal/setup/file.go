package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const utf8BOM = "\uFEFF"

// content is what a file holds, if it exists.
type content struct {
	Exists bool   `json:"exists"`
	Data   []byte `json:"data"`
}

func readFile(path string) (content, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, nil
	}
	return content{Exists: true, Data: data}, err
}

func (c content) equal(other content) bool {
	return c.Exists == other.Exists && bytes.Equal(c.Data, other.Data)
}

// utf16 returns the file's encoding if it is UTF-16, as Windows PowerShell writes it.
func (c content) utf16() encoding.Encoding {
	switch {
	case bytes.HasPrefix(c.Data, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(c.Data, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// text is the content without its byte-order mark. Bytes that are not UTF-8 are kept.
func (c content) text() string {
	if enc := c.utf16(); enc != nil {
		text, _ := enc.NewDecoder().Bytes(c.Data)
		return string(text)
	}
	return string(bytes.TrimPrefix(c.Data, []byte(utf8BOM)))
}

// withText returns another text in the same encoding.
func (c content) withText(text string) content {
	if enc := c.utf16(); enc != nil {
		text, _ = enc.NewEncoder().String(text)
	} else if bytes.HasPrefix(c.Data, []byte(utf8BOM)) {
		text = utf8BOM + text
	}
	return content{Exists: c.Exists || text != "", Data: []byte(text)}
}

// replace changes the file that path leads to from before to after.
func replace(path string, before, after content) error {
	path, err := followLinks(path)
	if err != nil {
		return err
	}
	if now, err := readFile(path); err != nil || !now.equal(before) {
		return errors.New("another program has just changed it; try again")
	}
	if before.Exists {
		// A rename would go past a file's own protection.
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return fmt.Errorf("%w; make it writable, or close the program that holds it, and try again", errors.Unwrap(err))
		}
		f.Close()
	}
	if !after.Exists {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return writeAtomic(path, after.Data)
}

// followLinks is filepath.EvalSymlinks for a file that need not exist yet.
func followLinks(path string) (string, error) {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return "", errors.New("too many links")
}

// writeAtomic leaves either the old content or the new, with the old file's permissions.
func writeAtomic(path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".gbsh-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if !missing(path) {
		err = copyAccess(path, f)
	}
	if err == nil {
		_, err = f.Write(data)
	}
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// missingFolders lists dir and its parents as far as they do not exist.
func missingFolders(dir string) (dirs []string) {
	for ; missing(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// removeEmpty removes an empty folder, but not a link to one.
func removeEmpty(dir string) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		_ = os.Remove(dir)
	}
}
