package syntax

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

const maxScript = 256 << 10

// disk is the file system as the command will find it: the real one, under what the command does first.
type disk struct {
	changes
	places *places
	infos  map[string]fs.FileInfo // nil for a missing file
	repos  map[string]*repository
}

type changes struct {
	written map[string]string // a file's new content
	links   map[string]string
	dirs    map[string]bool
	moved   bool // files have new names, so what a path holds now says little
	removed bool
}

func (c changes) clone() changes {
	c.written, c.links, c.dirs = maps.Clone(c.written), maps.Clone(c.links), maps.Clone(c.dirs)
	return c
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// native returns p as this system opens it, or "" for what must not be touched:
// looking at a share would reach over the network, and a device may block.
func (j *judge) native(p string) string {
	if !known(p) || !strings.HasPrefix(p, "/") || hasPrefix(p, "// /dev/") || len(p) > 4096 {
		return ""
	}
	if runtime.GOOS != "windows" {
		return p
	}
	if drive, rest, ok := cutDrive(p); ok {
		return drive[1:] + `:\` + filepath.FromSlash(strings.TrimPrefix(rest, "/"))
	}
	if j.shell.Root == "" {
		return ""
	}
	return filepath.Join(j.shell.Root, p)
}

func (j *judge) lstat(p string) fs.FileInfo {
	info, ok := j.disk.infos[p]
	if name := j.native(p); !ok && name != "" {
		j.spend(4)
		info, _ = os.Lstat(name)
		put(&j.disk.infos, p, info)
	}
	return info
}

func (j *judge) exists(p string) bool {
	_, written := j.disk.written[p]
	return written || j.disk.dirs[p] || j.lstat(p) != nil
}

func (j *judge) isDir(p string) bool {
	info := j.lstat(p)
	if info != nil && !info.IsDir() && !info.Mode().IsRegular() {
		info = j.lstat(j.resolve(p, true))
	}
	return j.disk.dirs[p] || info != nil && info.IsDir()
}

func (j *judge) list(dir string) []fs.DirEntry {
	if !j.isDir(tidy(dir)) {
		return nil
	}
	entries, _ := os.ReadDir(j.native(dir))
	j.spend(16 + len(entries))
	return entries
}

// resolve follows the links in p, the last one only if asked to.
func (j *judge) resolve(p string, last bool) string {
	if !strings.HasPrefix(p, "/") {
		return p
	} else if strings.HasPrefix(p, "//") {
		return "/" + path.Clean(p)
	}
	done, rest := "/", p[1:]
	for hops := 0; rest != ""; {
		j.spend(1 + len(done)/64)
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if j.shell.Windows && name != ".." { // Windows drops these
			name, _, _ = strings.Cut(name, ":")
			name = strings.TrimRight(name, ". ")
		}
		if _, tail, _ := cutDrive(done); name == ".." && j.shell.Windows && tail == "" {
			continue
		}
		next := path.Join(done, name)
		target := ""
		if hops < 40 && (last || rest != "") {
			target = j.link(next)
		}
		if hops++; target == "" {
			done, hops = next, hops-1
		} else if strings.HasPrefix(target, "/") && !strings.HasPrefix(target, "//") {
			done, rest = "/", strings.Trim(target+"/"+rest, "/")
		} else {
			return target + "/" + rest
		}
	}
	return done
}

// link returns the absolute path that p is another name for, or "".
func (j *judge) link(p string) string {
	if target, ok := j.disk.links[p]; ok {
		return target
	}
	info := j.lstat(p)
	if info == nil || strings.HasPrefix(p, "/proc/") {
		return ""
	}
	st := j.st
	defer func() { j.st = st }()
	j.st.dir = path.Dir(p)
	if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // a junction is irregular
		target, _ := os.Readlink(j.native(p))
		return j.abs(target)
	}
	if runtime.GOOS == "windows" && strings.Contains(path.Base(p), "~") { // a short name, like RUNNER~1
		if long, err := filepath.EvalSymlinks(j.native(p)); err == nil && !j.same(j.abs(long), p) {
			return j.abs(long)
		}
	}
	return ""
}

// content returns the text of a small file.
func (j *judge) content(p string) (text string, ok bool) {
	p = j.resolve(p, true)
	if text, ok := j.disk.written[p]; ok {
		return text, true
	}
	data, ok := j.load(p, maxScript)
	return strings.TrimPrefix(string(data), "\ufeff"), ok
}

func (j *judge) load(p string, limit int64) (data []byte, ok bool) {
	info := j.lstat(p)
	if info == nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, false
	}
	j.spend(16 + int(info.Size()>>16))
	data, err := os.ReadFile(j.native(p))
	return data, err == nil
}

// store notes what the command puts in a file, in case it goes on to run it.
func (j *judge) store(name, text string, appending bool) {
	if j.discards(name) {
		return
	}
	p := j.resolve(j.abs(name), true)
	if appending && text != fetched {
		old, _ := j.content(p)
		if j.spend(len(old) / 256); len(old) > maxScript {
			old = anything
		}
		text = old + text
	}
	put(&j.disk.written, p, text)
}

// findUp returns the nearest file with one of the names, from the working directory up to the project's root.
func (j *judge) findUp(names ...string) string {
	for dir := j.resolve(j.st.dir, true); strings.HasPrefix(dir, "/"); dir = path.Dir(dir) {
		for _, name := range names {
			if j.exists(dir + "/" + name) {
				return dir + "/" + name
			}
		}
		if j.zone(path.Dir(dir)) != inProject {
			break
		}
	}
	return ""
}

// made reports whether a file was created since the session began.
func (j *judge) made(p string) bool {
	info := j.lstat(p)
	if info == nil || j.shell.Started.IsZero() {
		return false
	}
	return born(j.native(p), info).After(j.shell.Started)
}
