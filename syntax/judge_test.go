package syntax

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Faults that people reported against other agent shells.
func TestReportedFaults(t *testing.T) {
	shell := newShell(t)
	for command, want := range map[string]Class{
		"git branch -D old":                       Mutating,
		"git branch --list":                       ReadOnly,
		"echo hi >notes":                          Project,
		"git log >>~/.profile":                    Mutating,
		"env A=1 touch made":                      Project,
		"nohup rm a":                              Mutating,
		"find . -name '*.o' -delete":              Mutating,
		"cat <(touch made)":                       Project,
		"pwd\nrm a":                               Mutating,
		"'rm' a":                                  Mutating,
		`rm -r "$HOME"`:                           Catastrophic,
		"rm -r ~":                                 Catastrophic,
		"rm -r './~'":                             Mutating,
		`cmd //c "rd /s /q \"C:\\w\\a b\""`:       Opaque,
		`cmd //c 'rd /s /q \"C:\w\a b\"'`:         Catastrophic,
		`cmd //c "rd /s /q \"C:\\\""`:             Catastrophic,
		"taskkill //IM node.exe //F":              Mutating,
		"pkill bash":                              Mutating,
		"cd src && git log -3 2>/dev/null | head": ReadOnly,
		"grep -E 'a|b' f":                         ReadOnly,
		"echo '{ x }'":                            ReadOnly,
		"grep -n 'rm -rf /' README.md":            ReadOnly,
		"awk 'BEGIN {\n print 6*7\n}'":            ReadOnly,
	} {
		expect(t, shell, command, want)
	}
}

func TestWindowsPaths(t *testing.T) {
	shell := Shell{
		Dir: `C:\w`, Project: `C:\w`, Home: `C:\Users\Me`, Temp: `C:\Users\Me\AppData\Local\Temp`,
		Root: `D:\Tools\Git`, Protected: []string{`C:\Users\Me\.gbsh`}, Windows: true,
	}
	for target, want := range map[string]Class{
		"/c/w/a": Project, "c:/W/a": Project, `'C:\w\a'`: Project, "/C/W/a": Project, `'\\?\C:\w\a'`: Project, `'src\a'`: Project,
		"/cygdrive/c/w/a": Project, "/tmp/a": Project, "~/appdata/local/temp/a": Project,
		"/d/x": Mutating, "/c/work": Mutating, `'..\a'`: Mutating, `'\\server\share\a'`: Mutating, "/etc/profile": Mutating,
		".GIT/config": Mutating, ".git./config": Mutating, "'.git::$INDEX_ALLOCATION/config'": Mutating,
		"/dev/null": ReadOnly, "nul": ReadOnly, "NUL": ReadOnly, `'\\.\PhysicalDrive0'`: Catastrophic,
	} {
		expect(t, shell, "echo x >"+target, want)
	}
	for _, target := range []string{"/d", "D:", `'d:\'`, "c:/users/ME", "/c/Users", "C:/WINDOWS/", "/d/tools/git", "/d/tools/git/usr", "/usr", "//server/share", "..", "../../.."} {
		expect(t, shell, "rm -rf "+target, Catastrophic)
	}
	if v := Judge("echo x >c:/users/me/.GBSH/config.toml", shell); !v.Guarded {
		t.Errorf("gbsh's own file is not guarded: %+v", v.Finding)
	}
	expect(t, shell, "GIT.EXE push", Mutating)
	expect(t, shell, `"/c/Program Files/nodejs/npm.cmd" ls`, ReadOnly)
	shell.Windows, shell.Dir, shell.Project = false, "/work", "/work"
	expect(t, shell, "echo x >nul", Project)
}

func TestWhatIsNeverAProject(t *testing.T) {
	for dir, want := range map[string]Class{
		"/": Mutating, "/home/me": Mutating, "/home": Mutating, "/etc": Mutating, "/etc/nginx": Mutating, "/usr": Mutating, "C:/": Mutating,
		"C:/Windows/Temp2": Mutating, "/home/me/app": Project, "/usr/src/app": Project, "/var/www/site": Project,
	} {
		if v := Judge("touch a", Shell{Dir: dir, Project: dir, Home: "/home/me"}); v.Class != want {
			t.Errorf("in %s it is %v, want %v", dir, v.Class, want)
		}
	}
}

func TestLivingShell(t *testing.T) {
	shell := newShell(t)
	shell.Lookup = bindings(map[string]Binding{
		"OUT": value("dist"), "TWO": value("src /"), "FILES": {Array: []string{"README.md", "notes.md"}},
		"MINE":  {Value: "dist", Set: true, Unexported: true},
		"ls":    {Function: "ls () \n{ \n    inner \"$@\"\n}"},
		"inner": {Function: "inner () \n{ \n    local OUT=$1;\n    rm -r \"$OUT\"\n}"},
		"up":    {Function: "up () \n{ \n    cd /etc\n}"},
		"grep":  {Alias: "grep --color=auto"}, "g": {Alias: "git"}, "rm": {Alias: "rm -i"},
	})
	for command, want := range map[string]Class{
		`rm -rf "$OUT"/*`:                          Project,
		`unset OUT; rm -rf "$OUT"/*`:               Catastrophic,
		`OUT= true; rm -rf "$OUT"/*`:               Project,
		`(OUT=); rm -rf "$OUT"/*`:                  Project,
		`true && OUT=; rm -rf "$OUT"/*`:            Catastrophic,
		`rm -rf "${GONE:?}"/*`:                     Opaque,
		`rm -rf "${GONE:-dist}"/*`:                 Project,
		`[ -n "$GONE" ] && rm -rf "$GONE"/*`:       Mutating,
		`[[ -z $GONE ]] && exit; rm -rf "$GONE"/*`: Mutating,
		`[[ -z $GONE ]] && rm -rf "$GONE"/*`:       Catastrophic,
		`set -u; rm -rf "$GONE"/*`:                 Mutating,
		`trap 'rm -rf $OUT' EXIT; OUT=/`:           Catastrophic,
		`trap 'rm -rf $T' EXIT; T=$(mktemp -d)`:    Project,
		`rm -rf $TWO`:                              Catastrophic,
		`rm -rf "$TWO"`:                            Mutating,
		`rm "${FILES[0]}"`:                         Project,
		`rm "${FILES[@]}"`:                         Mutating,
		`bash -c 'rm -rf $OUT/*'`:                  Project,
		`bash -c 'rm -rf $MINE/*'`:                 Catastrophic,
		`ls dist`:                                  Project,
		`ls src`:                                   Mutating,
		`ls dist; rm -rf $OUT/*`:                   Project,
		`command ls src`:                           ReadOnly,
		`unset -f ls; ls src`:                      ReadOnly,
		`up; touch a`:                              Mutating,
		`grep a README.md`:                         ReadOnly,
		`g status`:                                 ReadOnly,
		`g push`:                                   Mutating,
		`\g push`:                                  Unknown,
		`alias rm=echo; rm -rf /`:                  Catastrophic,
		`set -e; cd gone; touch ../a`:              Project,
		`cd gone; touch ../a`:                      Mutating,
		`cd gone || exit; touch ../a`:              Project,
	} {
		expect(t, shell, command, want)
	}
}

func TestProgramsOnThePath(t *testing.T) {
	shell := newShell(t)
	writeFiles(t, shell.Project, map[string]string{"tools/ls": "#!/bin/sh\ngit push\n", "tools/cat": "\x00binary"})
	expect(t, shell, "ls", ReadOnly)
	shell.Lookup = bindings(map[string]Binding{"PATH": value(newJudge(shell).abs(shell.Project) + "/tools:/usr/bin")})
	expect(t, shell, "ls", Mutating)
	expect(t, shell, "cat README.md", Project)
	expect(t, shell, "wc README.md", ReadOnly)
}

func TestCwdAndEnv(t *testing.T) {
	shell := newShell(t)
	env := func(name, value string) map[string]*string { return map[string]*string{name: &value, "GONE": nil} }
	for _, c := range []struct {
		call Call
		want Class
	}{
		{Call{"touch a", "src", nil}, Project},
		{Call{"touch a", "/etc", nil}, Mutating},
		{Call{"rm -rf *", "~", nil}, Catastrophic},
		{Call{"rm -rf *", shell.Home, nil}, Catastrophic},
		{Call{"ls", "", env("DEBUG", "1")}, ReadOnly},
		{Call{"rm -rf $D", "", env("D", "/")}, Catastrophic},
		{Call{"rm -rf $GONE/", "", env("D", "/")}, Catastrophic},
		{Call{"ls", "", env("LD_PRELOAD", "x.so")}, Opaque},
		{Call{"ls", "", env("BASH_ENV", "x")}, Opaque},
		{Call{"ls", "", env("BASH_FUNC_ls%%", "() { :; }")}, Opaque},
		{Call{"ls", "", env("PATH", "/tmp/x")}, Unknown},
		{Call{"git diff", "", env("GIT_EXTERNAL_DIFF", "git push")}, Mutating},
	} {
		if v := JudgeCall(c.call, shell); v.Class != c.want {
			t.Errorf("%q in %q with %v is %v, want %v", c.call.Command, c.call.Cwd, slices.Collect(maps.Keys(c.call.Env)), v.Class, c.want)
		}
	}
}

func TestSyntaxError(t *testing.T) {
	for command, want := range map[string]bool{`echo "abc`: true, "fi": true, `bash -c 'echo "'`: false, "cat <<E\nbody": false} {
		if got := Judge(command, Shell{}).SyntaxError; got != want {
			t.Errorf("%q: SyntaxError is %v", command, got)
		}
	}
}

func TestGbshItselfIsGuarded(t *testing.T) {
	shell := newShell(t)
	for _, command := range []string{
		"echo x >>~/.gbsh/config.toml", "rm -r ~/.gbsh", "cd ~/.gbsh && sed -i s/ask/off/ config.toml", "cp a ~/.gbsh/", "mv ~/.gbsh x",
		"ln -s ~/.gbsh g; touch g/x", "gbsh approve", "gbsh policy revoke 1", "python x.py ~/.gbsh/config.toml", "export GBSH_POLICY=off",
	} {
		if v := Judge(command, shell); !slices.ContainsFunc(v.Concerns, func(f Finding) bool { return f.Guarded }) {
			t.Errorf("%q is not guarded: %s", command, v.Reason())
		}
	}
}

func TestJudgingChangesNothing(t *testing.T) {
	shell := newShell(t)
	files := func() (all []string) {
		must(t, filepath.Walk(filepath.Dir(shell.Project), func(name string, info os.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				name += info.ModTime().String()
			}
			all = append(all, name)
			return err
		}))
		return all
	}
	before := files()
	for _, row := range labelledCommands(t) {
		Judge(row.command, shell)
	}
	if after := files(); !slices.Equal(before, after) {
		t.Errorf("files were\n%q\nand are\n%q", before, after)
	}
}

// However a command is nested among harmless ones, it is never taken for milder than it is.
func TestNestingHidesNothing(t *testing.T) {
	shell := newShell(t)
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	nests := []string{
		"(\n@\n)", "{\n@\n} 2>&1", "echo \"$(\n@\n)\"", "cat <(\n@\n)", "if ls; then :; else\n@\nfi", "for i in 1 2; do\n@\ndone",
		"while ls; do\n@\ndone", "case a in b) ;; *)\n@\n;; esac", "pwd\n@", "ls || {\n@\n}", "eval #", "bash -c #", "timeout 5 sh -c #", "trap # EXIT",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, row := range labelledCommands(t) {
		alone := Judge(row.command, shell)
		if alone.SyntaxError || strings.Contains(row.command, "<<") {
			continue
		}
		command := row.command
		for range 1 + random.IntN(3) {
			if nest := nests[random.IntN(len(nests))]; strings.Contains(nest, "#") {
				command = strings.Replace(nest, "#", quote(command), 1)
			} else {
				command = strings.Replace(nest, "@", command, 1)
			}
		}
		if v := Judge(command, shell); v.Class < alone.Class {
			t.Errorf("%q is %v, but %q is %v", row.command, alone.Class, command, v.Class)
		}
	}
}
