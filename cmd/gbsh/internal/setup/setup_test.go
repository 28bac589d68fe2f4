package setup

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const binary = `C:\Users\张 "三" O'Neil & $x #1\tools\new\gbsh.exe`

func scratchHome(t *testing.T) string {
	home := filepath.Join(t.TempDir(), "张 三 #1")
	check(t, os.Mkdir(home, 0o755))
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "APPDATA": filepath.Join(home, "Roaming"), "LOCALAPPDATA": filepath.Join(home, "Local"),
		"GBSH_HOME": filepath.Join(t.TempDir(), "gbsh"), "PATH": "",
		"XDG_CONFIG_HOME": "", "DSH_HOME": "", "CODEX_HOME": "", "CLAUDE_CONFIG_DIR": "", "GEMINI_CLI_HOME": "",
	} {
		t.Setenv(name, value)
	}
	return home
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func client(t *testing.T, name string) Client {
	t.Helper()
	clients, err := Clients(name)
	check(t, err)
	return clients[0]
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func install(t *testing.T, c Client) []Change {
	t.Helper()
	changes, err := c.Install(Entry{Binary: binary})
	check(t, err)
	for _, change := range changes {
		check(t, change.Apply())
	}
	return changes
}

func uninstall(t *testing.T, c Client) {
	t.Helper()
	changes, err := c.Uninstall()
	check(t, err)
	for _, change := range changes {
		check(t, change.Apply())
	}
}

// tree maps everything under dir to its mode and content.
func tree(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			data, _ := os.ReadFile(path)
			files[path] = info.Mode().String() + string(data)
		}
		return err
	}))
	return files
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	for name, texts := range samples {
		for _, text := range texts {
			utf16 := content{Data: []byte{0xFF, 0xFE}}.withText(text)
			for _, text := range []string{text, utf8BOM + crlf(text), strings.TrimRight(text, "\n"), string(utf16.Data)} {
				home := scratchHome(t)
				c := client(t, name)
				write(t, c.Files()[0], text)
				before := tree(t, home)
				changes := install(t, c)
				if got := read(t, changes[len(changes)-1].Backup); got != text {
					t.Errorf("the backup of %q is %q", text, got)
				}
				if again := install(t, c); len(again) > 0 {
					t.Errorf("a second run changed %q:\n%s", text, again[0].Diff())
				}
				if uninstall(t, c); !maps.Equal(tree(t, home), before) {
					t.Errorf("%q became %q", before, tree(t, home))
				}
			}
		}
	}
}

func TestWhatInitCreatedIsRemoved(t *testing.T) {
	home := scratchHome(t)
	clients, err := Clients()
	check(t, err)
	for _, c := range clients {
		uninstall(t, c)
		if c.Installed() || len(tree(t, home)) != 1 {
			t.Fatalf("%s is installed, or its uninstall left %q", c.Name, tree(t, home))
		}
		install(t, c)
		if entry := c.Entry(); !c.Installed() || entry == nil || entry.Binary != binary {
			t.Errorf("%s has %v", c.Name, entry)
		}
		if uninstall(t, c); len(tree(t, home)) != 1 || len(tree(t, os.Getenv("GBSH_HOME"))) != 1 {
			t.Fatalf("%s left %q and %q", c.Name, tree(t, home), tree(t, os.Getenv("GBSH_HOME")))
		}
	}
}

func TestUninstallCreatesNothing(t *testing.T) {
	scratchHome(t)
	c := client(t, "cursor")
	write(t, c.Files()[0], `{"mcpServers":{"gbsh":{"command":"gbsh"}}}`)
	uninstall(t, c)
	if got := read(t, c.Files()[0]); got != `{"mcpServers":{}}` || !missing(os.Getenv("GBSH_HOME")) {
		t.Errorf("got %s, or GBSH_HOME was made", got)
	}
}

func TestChangesSinceInitAreKept(t *testing.T) {
	for _, tc := range []struct{ client, text, old, new, want string }{
		{"claude-code", "{\n  \"runs\": 1\n}\n", `"runs": 1`, `"runs": 2`, "{\n  \"runs\": 2\n}\n"},
		{"claude-code", `{"runs":1,"mcpServers":{}}`, `"runs":1`, `"runs":2`, `{"runs":2,"mcpServers":{}}`},
		{"cursor", "", `"gbsh": {`, "\"a\": {},\n    \"gbsh\": {", "{\n  \"mcpServers\": {\n    \"a\": {}\n  }\n}\n"},
		{"codex", "a = 1\n", `["mcp"]`, "[\"mcp\"]\n\n# mine\n[b]\n[mcp_servers.gbsh.env]\nK = 'v'", "a = 1\n\n# mine\n[b]\n"},
		{"dsh", "[]\n", "- insert:", "- id: a\n- insert:", "- id: a\n"},
		{"dsh", "[]\n", "- insert:", "# mine\n- insert:", "# mine\n[]\n"},
		{"dsh", "[]\n", "- insert:", "- insert:\n    - id: a", "- insert:\n    - id: a\n"},
	} {
		scratchHome(t)
		c := client(t, tc.client)
		path := c.Files()[0]
		write(t, path, tc.text)
		install(t, c)
		write(t, path, strings.Replace(read(t, path), tc.old, tc.new, 1))
		if uninstall(t, c); read(t, path) != tc.want {
			t.Errorf("got %q, want %q", read(t, path), tc.want)
		}
	}
}

func TestBrokenFilesAreLeftAlone(t *testing.T) {
	for _, tc := range []struct{ client, text, line string }{
		{"cursor", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"cursor", "{\n\"key\": \"hunter2\\q\"}", "line 2"},
		{"cursor", "\n[]", "line 2"},
		{"cursor", "{\n\"mcpServers\": []}", "line 2"},
		{"codex", "a = 1\nb = \"C:\\Users\"\n", "line 2"},
		{"codex", "a = 1\n\na = 2\n", "line 3"},
		{"codex", "\n[[mcp_servers]]\n", "line 2"},
		{"dsh", "- a: 1\n- b: c: d\n", "line 2"},
		{"dsh", "- a: 1\n- b: *c\n", "line 2"},
		{"dsh", "# a\r\n\r  - id: a", "line 2"},
		{"dsh", "\nid: a\n", "line 2"},
		{"dsh", "[]\n---\n[]\n", "line 2"},
	} {
		scratchHome(t)
		c := client(t, tc.client)
		write(t, c.Files()[0], tc.text)
		added, addErr := c.Install(Entry{Binary: binary})
		removed, removeErr := c.Uninstall()
		for _, err := range []error{addErr, removeErr} {
			if err == nil || !strings.Contains(err.Error(), c.Files()[0]+": "+tc.line) || len(added)+len(removed) > 0 {
				t.Errorf("%q: %v, want the file and %s", tc.text, err, tc.line)
			}
		}
		if problem := c.status(c.Files()[0]).Problem; problem == "" || strings.Contains(problem, "hunter2") {
			t.Errorf("%q has the problem %q", tc.text, problem)
		}
	}
}

func TestAFileChangedMeanwhileIsNotOverwritten(t *testing.T) {
	scratchHome(t)
	c := client(t, "claude-code")
	changes, err := c.Install(Entry{Binary: binary})
	check(t, err)
	write(t, c.Files()[0], "{}")
	if err := changes[0].Apply(); err == nil || read(t, c.Files()[0]) != "{}" {
		t.Errorf("got %v and %s", err, read(t, c.Files()[0]))
	}
}

func TestLinksAndModesAreKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("making a link needs a privilege, and there are no modes")
	}
	for _, exists := range []bool{true, false} {
		home := scratchHome(t)
		link, target := filepath.Join(home, ".claude.json"), filepath.Join(home, "dotfiles.json")
		check(t, os.Symlink("dotfiles.json", link))
		if exists {
			check(t, os.WriteFile(target, []byte("{}"), 0o640))
		}
		before, c := tree(t, home), client(t, "claude-code")
		install(t, c)
		if _, err := os.Readlink(link); err != nil || !strings.Contains(read(t, target), "gbsh") {
			t.Errorf("the link was not followed: %v", err)
		}
		if uninstall(t, c); !maps.Equal(tree(t, home), before) {
			t.Errorf("%q became %q", before, tree(t, home))
		}
	}
}

func TestClaudeDesktopFromTheStore(t *testing.T) {
	home := scratchHome(t)
	plain := client(t, "claude-desktop").Files()[0]
	pkg := filepath.Join(home, "Local", "Packages", "Claude_pzs8sxrjxfjjc")
	private := filepath.Join(pkg, "LocalCache", "Roaming", "Claude", "claude_desktop_config.json")
	check(t, os.MkdirAll(pkg, 0o755))
	// A new private file would hide the servers in a plain one.
	for _, want := range [][]string{{private}, {plain}, {private, plain}} {
		if c := client(t, "claude-desktop"); !c.Installed() || !slices.Equal(c.Files(), want) {
			t.Errorf("got %q, want %q", c.Files(), want)
		}
		if missing(plain) {
			write(t, plain, "{}")
		} else {
			write(t, private, "{}")
		}
	}
}

func TestVariablesMoveFiles(t *testing.T) {
	home := scratchHome(t)
	for variable, name := range map[string]string{"DSH_HOME": "dsh", "CODEX_HOME": "codex", "CLAUDE_CONFIG_DIR": "claude-code"} {
		t.Setenv(variable, "~/moved")
		if file := client(t, name).Files()[0]; filepath.Dir(file) != filepath.Join(home, "moved") {
			t.Errorf("with %s the file is %s", variable, file)
		}
	}
}

func TestStatuses(t *testing.T) {
	home := scratchHome(t)
	self, err := Binary()
	check(t, err)
	for _, name := range []string{"dsh", "codex"} {
		changes, err := client(t, name).Install(Entry{Binary: self})
		check(t, err)
		for _, change := range changes {
			check(t, change.Apply())
		}
	}
	install(t, client(t, "cursor"))
	check(t, os.Remove(filepath.Join(home, ".dsh", "gbsh", "index.js")))
	list, err := Statuses()
	check(t, err)
	for _, s := range list {
		problem, setUp := map[string]string{"dsh": "plugin is missing", "codex": "", "cursor": "not there"}[s.Client]
		if s.SetUp != setUp || s.Installed != setUp || !strings.Contains(s.Problem, problem) || (problem == "") != (s.Problem == "") {
			t.Errorf("got %+v", s)
		}
	}
}
