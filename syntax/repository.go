package syntax

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A repository is what git's files say about a work tree. The nil one tracks and ignores nothing.
type repository struct {
	root, gitDir string
	entries      []indexEntry // sorted by name
	fold         bool
	unread       bool // the index is in a form that is not read here, so anything may be tracked
}

type indexEntry struct {
	name string
	hash []byte
}

// repository returns the repository that holds p, and p's name in it.
func (j *judge) repository(p string) (*repository, string) {
	for root := path.Dir(p); len(root) > 1; root = path.Dir(root) {
		if j.lstat(root+"/.git") == nil {
			continue
		}
		if j.disk.repos[root] == nil {
			put(&j.disk.repos, root, j.openRepository(root))
		}
		return j.disk.repos[root], p[len(root)+1:]
	}
	return nil, ""
}

func (j *judge) openRepository(root string) *repository {
	r := &repository{root: root, gitDir: root + "/.git", fold: j.shell.Windows}
	if data, ok := j.load(r.gitDir, 4096); ok { // a linked work tree or a submodule
		st := j.st
		j.st.dir = root
		r.gitDir = j.logical(strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:")))
		j.st = st
	}
	data, ok := j.load(r.gitDir+"/index", 64<<20)
	if !ok {
		r.unread = j.exists(r.gitDir + "/index")
		return r
	}
	if r.entries, ok = parseIndex(data, sha1.Size); !ok {
		r.entries, ok = parseIndex(data, sha256.Size)
	}
	if r.unread = !ok; r.fold {
		for i := range r.entries {
			r.entries[i].name = strings.ToLower(r.entries[i].name)
		}
		slices.SortFunc(r.entries, func(a, b indexEntry) int { return strings.Compare(a.name, b.name) })
	}
	return r
}

// parseIndex reads versions 2 to 4 of git's index, as gitformat-index(5) describes them.
func parseIndex(data []byte, hashSize int) (entries []indexEntry, ok bool) {
	if len(data) < 12 || string(data[:4]) != "DIRC" {
		return nil, false
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	data, name := data[12:], ""
	for range count {
		start := 40 + hashSize + 2
		if version < 2 || version > 4 || len(data) < start+4 {
			return nil, false
		}
		flags, hash := binary.BigEndian.Uint16(data[start-2:]), data[40:40+hashSize]
		if flags&0x4000 != 0 {
			start += 2
		}
		prefix := ""
		if version == 4 { // how much of the last name to drop, in git's own varint
			drop := int(data[start] & 0x7f)
			if data[start]&0x80 != 0 {
				start++
				drop = (drop+1)<<7 | int(data[start])
			}
			if start++; drop > len(name) {
				return nil, false
			}
			prefix = name[:len(name)-drop]
		}
		length := bytes.IndexByte(data[start:], 0)
		if length < 0 {
			return nil, false
		}
		if name = prefix + string(data[start:start+length]); name == "" || min(len(name), 0xfff) != int(flags&0xfff) {
			return nil, false
		}
		size := start + length + 1
		if version < 4 {
			size = (size + 7) &^ 7
		}
		if flags&0x3000 != 0 { // in conflict
			hash = nil
		}
		entries, data = append(entries, indexEntry{name, hash}), data[min(size, len(data)):]
	}
	return entries, !bytes.HasPrefix(data, []byte("link")) // a split index has its entries elsewhere
}

// next returns the first entry at or after a name.
func (r *repository) next(name string) (indexEntry, string) {
	if r.fold {
		name = strings.ToLower(name)
	}
	i, _ := slices.BinarySearchFunc(r.entries, name, func(e indexEntry, name string) int { return strings.Compare(e.name, name) })
	if i == len(r.entries) {
		return indexEntry{}, name
	}
	return r.entries[i], name
}

func (r *repository) tracked(name string) (indexEntry, bool) {
	if r == nil {
		return indexEntry{}, false
	}
	entry, name := r.next(name)
	return entry, entry.name == name
}

func (r *repository) tracksUnder(dir string) bool {
	if r == nil {
		return false
	}
	entry, prefix := r.next(dir + "/")
	return r.unread || strings.HasPrefix(entry.name, prefix)
}

// unmodified reports whether a file holds what the index does, line ends aside.
func (j *judge) unmodified(p string, entry indexEntry) bool {
	data, ok := j.load(p, 16<<20)
	if !ok {
		return !j.exists(p)
	}
	fits := func(data []byte) bool {
		h := sha1.New()
		if len(entry.hash) == sha256.Size {
			h = sha256.New()
		}
		_, _ = fmt.Fprintf(h, "blob %d\x00%s", len(data), data)
		return bytes.Equal(h.Sum(nil), entry.hash)
	}
	return fits(data) || fits(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
}

// ignored reports whether the repository's ignore files cover a name.
func (j *judge) ignored(r *repository, name string, isDir bool) bool {
	if r == nil {
		return false
	}
	read := func(p string) string {
		data, _ := j.load(p, maxScript)
		if r.fold {
			return strings.ToLower(string(data))
		}
		return string(data)
	}
	parts := strings.Split(name, "/")
	var lists []string
	for i := range parts {
		lists = append(lists, read(path.Join(r.root, path.Join(parts[:i]...), ".gitignore")))
	}
	lists[0] = read(r.gitDir+"/info/exclude") + "\n" + lists[0]
	if r.fold {
		parts = strings.Split(strings.ToLower(name), "/")
	}
	for end := 1; end <= len(parts); end++ { // what is in an ignored folder is ignored
		ignored := false
		for depth, list := range lists[:end] {
			for line := range strings.Lines(list) {
				j.spend(1)
				pattern, negated := strings.CutPrefix(strings.TrimRight(line, " \r\n"), "!")
				if ignores(pattern, parts[depth:end], isDir || end < len(parts)) {
					ignored = !negated
				}
			}
		}
		if ignored {
			return true
		}
	}
	return false
}

func ignores(pattern string, parts []string, isDir bool) bool {
	pattern, dirOnly := strings.CutSuffix(pattern, "/")
	switch {
	case pattern == "" || pattern[0] == '#' || dirOnly && !isDir || strings.Count(pattern, "**") > 3:
		return false
	case !strings.Contains(pattern, "/"):
		return match(pattern, parts[len(parts)-1])
	}
	return matchParts(strings.Split(strings.TrimPrefix(pattern, "/"), "/"), parts)
}

func matchParts(pattern, parts []string) bool {
	switch {
	case len(pattern) == 0 || len(parts) == 0:
		return len(pattern) == len(parts)
	case pattern[0] == "**":
		return len(pattern) == 1 || matchParts(pattern[1:], parts) || matchParts(pattern, parts[1:])
	}
	return match(pattern[0], parts[0]) && matchParts(pattern[1:], parts[1:])
}
