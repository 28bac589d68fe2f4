package session

import "testing"

func TestEnvironOfGitBash(t *testing.T) {
	root := installGit(t)
	installFile(t, root+`\etc\git-bash.config`, "MSYS=enable_pcon\r\n")
	client := []string{`Path=C:\tools`, `USERPROFILE=C:\me`, `TEMP=C:\t`, "MSYS=winsymlinks", "MSYSTEM=MINGW32", "npm_token=n"}
	env, _ := Bash{Root: root}.Environ(client, []string{"NPM_TOKEN"})
	for name, want := range map[string]string{
		"PATH": root + `\clangarm64\bin;` + root + `\usr\bin;C:\me\bin;C:\tools`, "MSYSTEM": "CLANGARM64", "HOME": `C:\me`,
		"MSYS": "enable_pcon winsymlinks", "TMP": `C:\t`, "npm_token": "n",
	} {
		if got := environment(env).get(name); got != want {
			t.Errorf("%s=%s, want %s", name, got, want)
		}
	}
	for _, name := range []string{"ComSpec", "PATHEXT", "SystemRoot", "ProgramFiles"} {
		if environment(env).get(name) == "" {
			t.Errorf("%s was not filled in", name)
		}
	}
}

func TestEnvironOfMSYS2(t *testing.T) {
	root := installFiles(t, "msys2_shell.cmd", `ucrt64\bin\gcc.exe`, `mingw64\bin\git.exe`, `home\me\.bashrc`)
	for client, want := range map[string]string{"": "UCRT64", "MINGW64": "MINGW64", "CLANG64": "MSYS"} {
		env, _ := Bash{Root: root}.Environ([]string{"USERNAME=me", "MSYSTEM=" + client}, nil)
		if e := environment(env); e.get("MSYSTEM") != want || e.get("HOME") != root+`\home\me` {
			t.Errorf("for MSYSTEM=%s got %s and HOME=%s", client, e.get("MSYSTEM"), e.get("HOME"))
		}
	}
}
