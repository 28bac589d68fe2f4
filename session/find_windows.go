package session

import (
	"cmp"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows/registry"
)

const (
	exampleBash = `C:\Program Files\Git\bin\bash.exe`
	installBash = "install Git for Windows (winget install Git.Git)"
	bashInRoot  = `usr\bin\bash.exe`
)

// bashPlaces yields paths where bash may be, best first, each with its source.
func bashPlaces(env environment) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		more := true
		root := func(source, base, folder string) {
			more = more && (base == "" || yield(filepath.Join(base, folder, bashInRoot), source))
		}
		drive := cmp.Or(env.get("SystemDrive"), "C:") + `\`
		scoop := env.get("SCOOP")
		if profile := env.get("USERPROFILE"); scoop == "" && profile != "" {
			scoop = filepath.Join(profile, "scoop")
		}
		globalScoop := cmp.Or(env.get("SCOOP_GLOBAL"), cmp.Or(env.get("ProgramData"), drive+"ProgramData")+`\scoop`)

		root("registry (HKCU)", registeredGit(registry.CURRENT_USER), "")
		root("registry (HKLM)", registeredGit(registry.LOCAL_MACHINE), "")
		root("usual folder", cmp.Or(env.get("ProgramFiles"), drive+"Program Files"), "Git")
		root("usual folder", cmp.Or(env.get("ProgramFiles(x86)"), drive+"Program Files (x86)"), "Git")
		root("usual folder", env.get("LOCALAPPDATA"), `Programs\Git`)
		root("Scoop", env.get("GIT_INSTALL_ROOT"), "")
		root("Scoop", scoop, `apps\git\current`)
		root("Scoop", globalScoop, `apps\git\current`)
		if !more {
			return // PATH may hold slow network folders
		}
		for git := range onPath("git.exe", env) {
			root("git.exe on PATH", msysRoot(git), "")
		}
		for bash := range onPath("bash.exe", env) {
			more = more && yield(bash, "PATH")
		}
		root("MSYS2", drive, "msys64")
		root("MSYS2", drive, `tools\msys64`)
		root("MSYS2", scoop, `apps\msys2\current`)
	}
}

func registeredGit(hive registry.Key) string {
	key, err := registry.OpenKey(hive, `Software\GitForWindows`, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	path, _, _ := key.GetStringValue("InstallPath")
	return path
}

// inspect returns the real bash of the installation that path belongs to.
func inspect(path string) (Bash, error) {
	path = withExe(path)
	switch strings.ToLower(filepath.Base(filepath.Dir(path))) {
	case "system32", "sysnative", "windowsapps":
		return Bash{}, errors.New("this is WSL's launcher, not Git Bash")
	}
	if err := checkProgram(path); err != nil {
		return Bash{}, err
	}
	if name := filepath.Base(path); !sameName(name, "bash.exe") && !sameName(name, "git-bash.exe") {
		return Bash{}, errors.New("not bash.exe")
	}
	root := msysRoot(path)
	if root == "" {
		return Bash{}, errors.New(`not part of Git for Windows or MSYS2, as usr\bin\msys-2.0.dll is missing`)
	}
	bash := Bash{Path: filepath.Join(root, bashInRoot), Root: root}
	if checkProgram(bash.Path) != nil {
		return Bash{}, errors.New(bash.Path + " is missing")
	}
	return bash, nil
}

// msysRoot returns the installation that holds a program such as cmd\git.exe or mingw64\bin\git.exe, or "".
func msysRoot(program string) string {
	dir := program
	for range 3 {
		dir = filepath.Dir(dir)
		if checkProgram(filepath.Join(dir, `usr\bin\msys-2.0.dll`)) == nil {
			return dir
		}
	}
	return ""
}

func mayExecute(string) bool { return true }

// withExe adds the extension that Git Bash leaves out.
func withExe(name string) string {
	if info, err := os.Stat(name); filepath.Ext(name) != "" || err == nil && info.IsDir() {
		return name
	}
	return name + ".exe"
}

// unquotePath drops the quotes that cmd's set and Explorer's "Copy as path" leave in a value.
func unquotePath(path string) string { return strings.Trim(path, ` "`) }
