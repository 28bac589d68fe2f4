// Package setup adds gbsh to the configuration of agent clients, and takes it out again.
//
// Libraries parse each file and say where things are. Changes are then spliced into the
// original text, so that every other byte stays as it was.
package setup

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Client is a program that gbsh can be added to.
type Client struct {
	Name  string // as typed on the command line
	Title string

	format  format
	files   []string // where it may keep its servers; a new file goes to the first
	folder  string   // exists once the client has run; by default, the folder of its file
	program string   // its command, if it has one
}

// Clients returns the clients with these names, or all of them.
func Clients(names ...string) ([]Client, error) {
	all, err := knownClients()
	if err != nil || len(names) == 0 {
		return all, err
	}
	var known []string
	for _, c := range all {
		known = append(known, c.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown client %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(all, func(c Client) bool { return !slices.Contains(names, c.Name) }), nil
}

func knownClients() ([]Client, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("cannot find the clients' files: %w", err)
	}
	apps, err := os.UserConfigDir()
	if err != nil {
		return nil, fmt.Errorf("cannot find the clients' files: %w", err)
	}
	// folder is the one that a variable names, or else the one of this name in home.
	folder := func(variable, name string) string {
		dir := cmp.Or(strings.TrimSpace(os.Getenv(variable)), filepath.Join(home, name))
		if slashed := filepath.ToSlash(dir) + "/"; strings.HasPrefix(slashed, "~/") {
			dir = home + dir[1:]
		}
		abs, _ := filepath.Abs(dir)
		return cmp.Or(abs, dir)
	}
	in := func(parts ...string) []string { return []string{filepath.Join(parts...)} }
	servers := jsonFormat{key: "mcpServers"}
	return []Client{
		{Name: "dsh", Title: "DeepSeek Harness", program: "dsh", format: dshFormat{plugin: filepath.Join(folder("DSH_HOME", ".dsh"), "gbsh")},
			files: in(folder("DSH_HOME", ".dsh"), "cordis.patch.yml")},
		{Name: "claude-code", Title: "Claude Code", program: "claude", format: jsonFormat{key: "mcpServers", typed: true},
			files: in(folder("CLAUDE_CONFIG_DIR", ""), ".claude.json"), folder: folder("CLAUDE_CONFIG_DIR", ".claude")},
		claudeDesktop(apps),
		{Name: "codex", Title: "Codex", program: "codex", format: tomlFormat{}, files: in(folder("CODEX_HOME", ".codex"), "config.toml")},
		{Name: "cursor", Title: "Cursor", program: "cursor", format: servers, files: in(home, ".cursor", "mcp.json")},
		{Name: "vscode", Title: "VS Code", program: "code", format: jsonFormat{key: "servers", typed: true}, files: in(apps, "Code", "User", "mcp.json")},
		{Name: "gemini", Title: "Gemini CLI", program: "gemini", format: servers, files: in(folder("GEMINI_CLI_HOME", ""), ".gemini", "settings.json")},
	}, nil
}

// claudeDesktop finds both kinds of installation. An MSIX package sees its private AppData laid over the real one.
func claudeDesktop(apps string) Client {
	const file = "claude_desktop_config.json"
	c := Client{Name: "claude-desktop", Title: "Claude Desktop", format: jsonFormat{key: "mcpServers"}}
	if local := os.Getenv("LOCALAPPDATA"); local != "" {
		packages, _ := os.ReadDir(filepath.Join(local, "Packages"))
		for _, p := range packages {
			if strings.HasPrefix(p.Name(), "Claude_") {
				c.folder = filepath.Join(local, "Packages", p.Name())
				c.files = append(c.files, filepath.Join(c.folder, "LocalCache", "Roaming", "Claude", file))
			}
		}
	}
	c.files = append(c.files, filepath.Join(apps, "Claude", file))
	return c
}

// Files returns the client's configuration files that exist, or else the one to create.
func (c Client) Files() []string {
	if found := slices.DeleteFunc(slices.Clone(c.files), missing); len(found) > 0 {
		return found
	}
	return c.files[:1]
}

// Installed reports whether this user seems to have the client.
func (c Client) Installed() bool {
	signs := []string{c.folder}
	for _, file := range c.files {
		if signs = append(signs, file); c.folder == "" {
			signs = append(signs, filepath.Dir(file))
		}
	}
	if slices.ContainsFunc(signs, func(path string) bool { return !missing(path) }) {
		return true
	}
	_, err := exec.LookPath(c.program)
	return err == nil
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return err != nil
}
