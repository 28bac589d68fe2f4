package session

import (
	"slices"
	"strings"
	"testing"
)

func installGit(t *testing.T) string {
	return installFiles(t, `usr\bin\bash.exe`, `usr\bin\msys-2.0.dll`, `bin\bash.exe`, `git-bash.exe`, `cmd\git.exe`, `clangarm64\bin\git.exe`)
}

func TestNamedBashLeadsToTheRealOne(t *testing.T) {
	root := installGit(t)
	want := Bash{Path: root + `\usr\bin\bash.exe`, Root: root}
	posix := "/" + strings.ToLower(root[:1]) + strings.ReplaceAll(root[2:], `\`, "/")
	for _, named := range []string{want.Path, root + `\bin\bash.exe`, `"` + root + `\git-bash.exe"`, posix + "/bin/bash", "bash"} {
		if bash, err := FindBash(named, []string{"Path=" + root + `\bin`}); err != nil || bash != want {
			t.Errorf("FindBash(%q) = %v, %v", named, bash, err)
		}
	}
}

func TestOtherProgramsAreRefused(t *testing.T) {
	for file, reason := range map[string]string{
		`System32\bash.exe`: "WSL", `WindowsApps\bash.exe`: "WSL", `cygwin\bin\bash.exe`: "msys-2.0.dll", `pwsh.exe`: "not bash",
	} {
		if _, err := FindBash(installFiles(t, file)+`\`+file, nil); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: %v, want %q", file, err, reason)
		}
	}
}

func TestCandidatesOfEachKind(t *testing.T) {
	portable, wsl := installGit(t), installFiles(t, `System32\bash.exe`)
	minGit := installFiles(t, `cmd\git.exe`, `usr\bin\msys-2.0.dll`)
	profile := installFiles(t, `scoop\apps\git\current\usr\bin\bash.exe`, `scoop\apps\git\current\usr\bin\msys-2.0.dll`)
	list := Candidates("", []string{"USERPROFILE=" + profile, "PATH=" + wsl + `\System32;` + minGit + `\cmd;` + portable + `\cmd`})
	for _, want := range []Candidate{
		{Path: profile + `\scoop\apps\git\current\usr\bin\bash.exe`, Source: "Scoop", Reason: "usable"},
		{Path: portable + `\usr\bin\bash.exe`, Source: "git.exe on PATH", Reason: "usable"},
		{Path: minGit + `\usr\bin\bash.exe`, Source: "git.exe on PATH", Reason: "no such file"},
		{Path: wsl + `\System32\bash.exe`, Source: "PATH", Reason: "WSL"},
	} {
		if !slices.ContainsFunc(list, func(c Candidate) bool {
			return c.Path == want.Path && c.Source == want.Source && strings.Contains(c.Reason, want.Reason)
		}) {
			t.Errorf("%v is not among %v", want, list)
		}
	}
}
