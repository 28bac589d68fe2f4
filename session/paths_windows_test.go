package session

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestNativePath(t *testing.T) {
	root := installGit(t)
	installFile(t, root+`\etc\fstab`, "# C:/no /usr ntfs\nnone / cygdrive binary 0 0\nnone /tmp usertemp binary 0 0\nD:/My\\040Data /data ntfs binary\n")
	for path, want := range map[string]string{
		`C:\x`: `C:\x`, "C:/x/汉 字": `C:\x\汉 字`, "/c/x": `C:\x`, "/c": `C:\`, "/c/../d/x/": `D:\x`, "//host/share/x": `\\host\share\x`,
		"/tmp/x": `E:\t\x`, "/tmpx": root + `\tmpx`, "/usr/x": root + `\usr\x`, "/bin/x": root + `\usr\bin\x`, "/": root,
		"/data/x": `D:\My Data\x`, "~": `C:\me`, "~/x": `C:\me\x`, `~\x`: `C:\me\x`, "~x": "~x", "a/b": "a/b", "": "",
	} {
		if got := (Bash{Root: root}).NativePath(path, []string{"HOME=/c/me", `TEMP=E:\t`}); got != want {
			t.Errorf("NativePath(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestNativePathAgreesWithCygpath(t *testing.T) {
	bash, err := FindBash("", os.Environ())
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"/c/x", "/usr/x", "/bin/x", "/etc", "/proc/cygdrive/c/x"} {
		want, err := exec.CommandContext(t.Context(), bash.Root+`\usr\bin\cygpath.exe`, "-w", path).Output()
		if got := bash.NativePath(path, os.Environ()); err != nil || !sameName(got, strings.TrimSpace(string(want))) {
			t.Errorf("NativePath(%q) = %q; cygpath gives %q, %v", path, got, want, err)
		}
	}
}
