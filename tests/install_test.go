package tests

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"gbsh/tests/tools"
)

// program is [world.command] for another program than the tests' gbsh.
func (w *world) program(path string, args ...string) *exec.Cmd {
	cmd := w.command(args...)
	cmd.Path, cmd.Args[0] = path, path
	return cmd
}

// agentOf connects to the MCP server that a command starts.
func (w *world) agentOf(front *exec.Cmd) *agent {
	w.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test-client"}, nil).Connect(ctx, &mcp.CommandTransport{Command: front}, nil)
	w.must(err)
	a := &agent{w, session, front}
	w.Cleanup(a.close)
	return a
}

// entryIn reads gbsh's command line from a client's file, as the client would.
func (w *world) entryIn(path string) (command string, arguments []string) {
	w.Helper()
	type servers map[string]struct {
		Command string
		Args    []string
	}
	var file struct {
		MCPServers servers `toml:"mcp_servers"`
		Servers    servers
	}
	data, err := os.ReadFile(path)
	w.must(err)
	if filepath.Ext(path) == ".toml" {
		w.must(toml.Unmarshal(data, &file))
	} else {
		data, err = hujson.Standardize(bytes.TrimPrefix(data, []byte("\ufeff")))
		w.must(errors.Join(err, json.Unmarshal(data, &file)))
	}
	entry, ok := file.MCPServers["gbsh"]
	if !ok {
		entry = file.Servers["gbsh"]
	}
	return entry.Command, entry.Args
}

func TestInitCallAndUninstall(t *testing.T) {
	w := newWorld(t, "GBSH_POLICY=ask")
	user := filepath.Join(t.TempDir(), "王 o'Hara") // apart from GBSH_HOME, which does change
	apps := filepath.Join(user, "Library", "Application Support")
	w.env = append(w.env, "HOME="+user, "USERPROFILE="+user, "APPDATA="+apps, "XDG_CONFIG_HOME="+apps)
	files := map[string]string{
		filepath.Join(user, ".claude.json"):                         "{\n\t\"id\": 12345678901234567890,\n\t\"projects\": {}\n}",
		filepath.Join(apps, "Claude", "claude_desktop_config.json"): "\ufeff{\r\n  \"mcpServers\": {\r\n    \"other\": {\"command\": \"x\"}\r\n  }\r\n}\r\n",
		filepath.Join(user, ".codex", "config.toml"):                "# mine\r\nmodel = 'm'\r\n\r\n[mcp_servers.other]\r\ncommand = 'x' # kept",
		filepath.Join(user, ".cursor", "mcp.json"):                  "",
		filepath.Join(apps, "Code", "User", "mcp.json"):             "// mine\n{\"servers\": {/* none */}, \"inputs\": [],}\n",
	}
	for path, text := range files {
		w.write(path, text)
	}
	w.write(filepath.Join(user, ".dsh", "cordis.patch.yml"), "# mine\n- id: other\n  disabled: true\n")
	w.must(os.Mkdir(filepath.Join(user, ".gemini"), 0o700))
	files[filepath.Join(user, ".gemini", "settings.json")] = "" // init makes it
	before := w.contents(user)

	if o := w.cli("init", "--yes"); o.code != 0 {
		t.Fatalf("%+v", o)
	}
	for path := range files {
		command, arguments := w.entryIn(path)
		if !filepath.IsAbs(command) {
			t.Fatalf("%s starts %q", path, command)
		}
		a := w.agentOf(w.program(command, arguments...))
		w.has(a.bash("echo hi"), "exited", "hi")
		a.close()
	}
	d := w.doctor()
	for _, client := range strings.Fields("dsh claude-code claude-desktop codex cursor vscode gemini") {
		d.finds(client, "ok", "set up")
	}
	if o, after := w.cli("uninstall"), w.contents(user); o.code != 0 || !maps.Equal(before, after) {
		t.Errorf("%+v\nbefore: %q\nafter:  %q", o, before, after)
	}
}

// nextRelease returns gbsh as it would be with another version.
func (w *world) nextRelease() (program []byte, version string) {
	w.Helper()
	current := strings.Fields(w.cli("--version").stdout)[2]
	version = "9" + current[1:]
	if _, err := exec.LookPath("go"); err != nil { // as in the rig
		program, err = os.ReadFile(gbsh)
		w.must(err)
		return bytes.ReplaceAll(program, []byte(current), []byte(version)), version
	}
	path := filepath.Join(w.TempDir(), "next")
	if output, err := exec.Command("go", "build", "-ldflags=-X gbsh/cmd/gbsh/internal/cli.version="+version, "-o", path, "../cmd/gbsh").CombinedOutput(); err != nil {
		w.Fatalf("%v: %s", err, output)
	}
	program, err := os.ReadFile(path)
	w.must(err)
	return program, version
}

func TestAnUpgradeLeavesSessionsRunning(t *testing.T) {
	first, err := os.ReadFile(gbsh)
	if err != nil {
		t.Fatal(err)
	}
	next, version := newWorld(t).nextRelease()
	for name, clear := range map[string]func(path string) error{
		"moved aside": func(path string) error { return os.Rename(path, path+".old") },
		"deleted":     os.Remove,
	} {
		if name == "deleted" && runtime.GOOS == "windows" {
			continue // Windows does not delete a running program
		}
		t.Run(name, func(t *testing.T) {
			installed := filepath.Join(t.TempDir(), tools.Exe("gbsh"))
			w := newWorld(t)
			w.must(os.WriteFile(installed, first, 0o700))
			old := w.agentOf(w.program(installed, "mcp"))
			session := old.bash("x=kept").Session
			server := old.number(old.call("bash", args{"command": "t-wait", "run_in_background": true}), "pid")
			daemon := w.ls()[0].Daemon

			w.must(errors.Join(clear(installed), os.WriteFile(installed, next, 0o700)))
			for _, step := range [][]string{
				{"gbsh version " + version, "--version"},
				{"kept", "run", "-s", session, "echo $x"},
				{"fresh", "run", "-s", "new", "echo ${x-fresh}"},
			} {
				if o := w.finish(w.program(installed, step[1:]...)); o.stdout != step[0]+"\n" {
					t.Errorf("%q: %+v", step[1:], o)
				}
			}
			w.has(w.agentOf(w.program(installed, "mcp")).bash("echo hi"), "exited", "hi")
			old.bash("exec t-args")
			w.has(old.bash("echo $x"), "exited", "kept")
			w.diagnose(w.program(installed, "doctor", "--json")).finds("daemon", "warn", "3 sessions", "gbsh daemon stop")
			if daemons := w.daemons(); len(daemons) != 1 || daemons[0] != daemon || !tools.Alive(server) {
				t.Errorf("daemon %d became %v; its job lives: %v", daemon, daemons, tools.Alive(server))
			}
		})
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	w := newWorld(t)
	listed, seen := regexp.MustCompile(`(?m)^  ([a-z-]+) `), 0
	var visit func(path ...string)
	visit = func(path ...string) {
		help := w.cli(append(path, "--help")...).stdout
		if seen++; !strings.Contains(help, "\nExamples:\n") || strings.Contains(help, "\x1b") {
			t.Errorf("gbsh %s has no example, or has escape codes", strings.Join(path, " "))
		}
		_, commands, _ := strings.Cut(help, "Available Commands:\n")
		commands, _, _ = strings.Cut(commands, "\n\n")
		for _, match := range listed.FindAllStringSubmatch(commands, -1) {
			if match[1] != "help" && match[1] != "completion" { // cobra's own, with examples in their text
				visit(append(path[:len(path):len(path)], match[1])...)
			}
		}
	}
	if visit(); seen < 10 {
		t.Errorf("only %d commands were found", seen)
	}
}
