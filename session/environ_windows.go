package session

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// windowsBasics are what Windows programs take for granted, and MCP clients often leave out.
var windowsBasics = []string{
	"PATH", "PATHEXT", "ComSpec", "SystemRoot", "SystemDrive", "windir", "OS", "TEMP", "TMP",
	"USERNAME", "USERDOMAIN", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA", "COMPUTERNAME",
	"ProgramData", "ALLUSERSPROFILE", "PUBLIC", "PSModulePath", "NUMBER_OF_PROCESSORS", "PROCESSOR_ARCHITECTURE",
	"ProgramFiles", "ProgramFiles(x86)", "ProgramW6432", "CommonProgramFiles", "CommonProgramFiles(x86)", "CommonProgramW6432",
}

// completeEnv adds the Windows basics, and what Git's bin\bash.exe sets before it starts the real bash.
func (b Bash) completeEnv(e *environment) {
	home := b.home(*e)
	e.set("HOME", home)
	e.fill("TMP", e.get("TEMP"))
	e.fill("TEMP", e.get("TMP"))
	logon := logonEnv()
	for _, name := range windowsBasics {
		e.fill(name, logon.get(name))
	}

	system := b.msystem(*e)
	path := []string{filepath.Join(b.Root, `usr\bin`), filepath.Join(home, "bin"), e.get("PATH")}
	if system != "MSYS" {
		path = append([]string{filepath.Join(b.Root, strings.ToLower(system), "bin")}, path...)
	}
	e.set("PATH", strings.Join(path, ";"))
	e.set("MSYSTEM", system)
	e.set("EXEPATH", b.Root)
	e.fill("PLINK_PROTOCOL", "ssh")
	if options := b.runtimeOptions(); options != "" {
		e.set("MSYS", strings.TrimSpace(options+" "+e.get("MSYS")))
	}
	e.fill("MSYS2_PATH_TYPE", "inherit") // MSYS2's profile would drop the Windows PATH
	e.set("CHERE_INVOKING", "1")         // and go to the home folder
	e.fill("PYTHONIOENCODING", "utf-8")  // on a pipe Python ignores the console's code page
}

// logonEnv is the environment that Windows gives this user at logon, whoever started this process.
func logonEnv() environment {
	var token windows.Token
	if windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_QUERY|windows.TOKEN_DUPLICATE, &token) != nil {
		return nil
	}
	defer token.Close()
	env, _ := token.Environ(false)
	return env
}

// home is the folder that ~ stands for.
func (b Bash) home(env environment) string {
	if home := env.get("HOME"); home != "" {
		return home
	}
	if home := filepath.Join(b.Root, "home", env.get("USERNAME")); b.has("msys2_shell.cmd") && env.get("USERNAME") != "" && isFolder(home) {
		return home
	}
	// The home drive may be a share that is offline, or System32 in an elevated process.
	home := env.get("HOMEDRIVE") + env.get("HOMEPATH")
	if filepath.IsAbs(home) && !sameName(filepath.Base(home), "system32") && isFolder(home) {
		return home
	}
	if home := env.get("USERPROFILE"); home != "" {
		return home
	}
	return logonEnv().get("USERPROFILE")
}

// msystem names the toolchain whose programs go first on PATH: Git's own, or in MSYS2 the client's or the default.
func (b Bash) msystem(env environment) string {
	for _, system := range []string{"CLANGARM64", "UCRT64", "MINGW64", "MINGW32"} {
		if !b.has("msys2_shell.cmd") && b.has(system+`\bin\git.exe`) {
			return system
		}
	}
	if system := cmp.Or(env.get("MSYSTEM"), "UCRT64"); b.has(system + `\bin`) {
		return strings.ToUpper(system)
	}
	return "MSYS"
}

// runtimeOptions returns what Git's installer chose for the MSYS variable.
func (b Bash) runtimeOptions() string {
	config, _ := os.ReadFile(filepath.Join(b.Root, `etc\git-bash.config`))
	for line := range strings.Lines(string(config)) {
		if options, ok := strings.CutPrefix(line, "MSYS="); ok {
			return strings.TrimSpace(options)
		}
	}
	return ""
}

func (b Bash) has(path string) bool {
	_, err := os.Stat(filepath.Join(b.Root, path))
	return b.Root != "" && err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
