package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// homeWithClients makes a scratch home in which Codex and Cursor are installed.
func homeWithClients(t *testing.T) (home, codex, cursor string) {
	home = t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "PATH"} {
		t.Setenv(name, home)
	}
	for _, name := range []string{"GBSH_HOME", "DSH_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME"} {
		t.Setenv(name, "")
	}
	codex, cursor = filepath.Join(home, ".codex", "config.toml"), filepath.Join(home, ".cursor", "mcp.json")
	for _, file := range []string{codex, cursor} {
		if err := os.Mkdir(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return home, codex, cursor
}

// answering runs the command line with this input.
func answering(input string, args ...string) (string, error) {
	var out strings.Builder
	root.SetIn(strings.NewReader(input))
	root.SetOut(&out)
	root.SetErr(&out)
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	_, _ = cmd.Flags().Set("yes", "false"), cmd.Flags().Set("dry-run", "false")
	root.SetIn(nil)
	root.SetOut(nil)
	root.SetErr(nil)
	return out.String(), err
}

func fileHas(path, text string) bool {
	data, _ := os.ReadFile(path)
	return strings.Contains(string(data), text)
}

func TestInitChoosesClients(t *testing.T) {
	for _, tc := range []struct {
		args, input, says    string
		codex, cursor, fails bool
	}{
		{args: "--yes", codex: true, cursor: true, says: "Cursor: set up"},
		{args: "codex", codex: true, says: "Restart"},
		{input: "\r\n", codex: true, cursor: true, says: "4 [x] Codex"},
		{input: "4\n\n", cursor: true, says: "4 [ ] Codex"},
		{input: "4, cursor 9\n4\n\n", codex: true, says: `"9" is not on the list`},
		{input: "q\n", says: "Nothing was changed"},
		{args: "--dry-run", says: "+[mcp_servers.gbsh]"},
		{fails: true, says: "gbsh init --yes"},
		{args: "codex emacs", fails: true, says: `unknown client "emacs"; choose from dsh,`},
	} {
		t.Run(tc.says, func(t *testing.T) {
			home, codex, cursor := homeWithClients(t)
			out, err := answering(tc.input, strings.Fields("init "+tc.args)...)
			if err != nil {
				out += err.Error()
			}
			if (err != nil) != tc.fails || !strings.Contains(out, tc.says) || fileHas(codex, "gbsh") != tc.codex || fileHas(cursor, "gbsh") != tc.cursor {
				t.Errorf("got %v after:\n%s", err, out)
			}
			if entries, _ := os.ReadDir(home); !tc.codex && !tc.cursor && len(entries) != 2 {
				t.Errorf("home now holds %v", entries)
			}
		})
	}
}

func TestInitGoesOnAfterABrokenFile(t *testing.T) {
	_, codex, cursor := homeWithClients(t)
	if err := os.WriteFile(codex, []byte("a = 1\nb = \n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"init", "uninstall"} {
		out, err := answering("", command, "--yes")
		if err != exitCode(1) || !strings.Contains(out, codex+": line 2") || fileHas(cursor, "gbsh") != (command == "init") {
			t.Errorf("%s: %v after:\n%s", command, err, out)
		}
	}
}

func TestOnlyAYesLiftsTheSandbox(t *testing.T) {
	home, _, _ := homeWithClients(t)
	for i, step := range []struct {
		input, args string
		asks, want  bool
	}{
		{"y\n", "--yes", false, false}, {"", "", true, false}, {"\n", "", true, false}, {"Y\n", "", true, true},
		{"n\n", "", false, true}, {"", "--yes", false, true},
	} {
		out, err := answering(step.input, strings.Fields("init dsh "+step.args)...)
		got := fileHas(filepath.Join(home, ".dsh", "cordis.patch.yml"), "unconfinedInSandboxedModes: true")
		if err != nil || got != step.want || strings.Contains(out, "[y/N]") != step.asks {
			t.Errorf("step %d: unconfined is %v, error %v, after:\n%s", i, got, err, out)
		}
	}
}
