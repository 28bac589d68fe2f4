package session

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const pathSeparators = `/\`

// unmount resolves a POSIX path as the MSYS runtime does, without the cost of starting cygpath.
func (b Bash) unmount(name string, env environment) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	if !strings.HasPrefix(name, "/") {
		return name
	}
	name = path.Clean(filepath.ToSlash(name))
	mounts, drives := b.mounts(env)
	for dir := name; ; dir = path.Dir(dir) {
		if target := mounts[strings.ToLower(dir)]; target != "" {
			return filepath.Join(target, name[len(dir):])
		}
		if dir == "/" {
			return name
		}
		letter := strings.ToUpper(path.Base(dir))
		if parent := path.Dir(dir); (parent == drives || parent == "/proc/cygdrive") && len(letter) == 1 && "A" <= letter && letter <= "Z" {
			return filepath.Join(letter+`:\`, name[len(dir):])
		}
	}
}

// mounts reads /etc/fstab. It returns the Windows folder of each mount point, and the folder that holds the drives.
func (b Bash) mounts(env environment) (mounts map[string]string, drives string) {
	if b.Root == "" {
		return nil, "/"
	}
	mounts, drives = map[string]string{"/": b.Root, "/bin": filepath.Join(b.Root, `usr\bin`)}, "/"
	fstab, _ := os.ReadFile(filepath.Join(b.Root, `etc\fstab`))
	for line := range strings.Lines(string(fstab)) {
		fields := strings.Fields(line)
		if len(fields) < 3 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		target := strings.ReplaceAll(fields[0], `\040`, " ")
		point := strings.ToLower(path.Clean(strings.ReplaceAll(fields[1], `\040`, " ")))
		switch {
		case fields[2] == "cygdrive":
			drives = point
		case fields[2] == "usertemp":
			mounts[point] = cmp.Or(env.get("TMP"), env.get("TEMP"), os.TempDir())
		case filepath.IsAbs(target + `\`):
			mounts[point] = target + `\`
		}
	}
	return mounts, drives
}
