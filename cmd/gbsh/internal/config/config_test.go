package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func homeWith(t *testing.T, text string) string {
	t.Setenv("GBSH_BASH", "")
	t.Setenv("GBSH_POLICY", "")
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestLoadReadsWhatNotepadSaves(t *testing.T) {
	const text = "bash = 'C:\\Git\\bin\\bash.exe'\r\npass_env = [\"NPM_TOKEN\"]\r\nreply_bytes = 20_000"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	want := Default
	want.Bash, want.PassEnv, want.ReplyBytes = `C:\Git\bin\bash.exe`, []string{"NPM_TOKEN"}, 20_000
	for _, text := range []string{text, "\uFEFF" + text, little, big, "# \xD6\xD0\xCE\xC4\r\n" + text} {
		if got, err := Load(homeWith(t, text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestLoadNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		"\npolcy = 'off'":            `line 2: unknown setting "polcy"`,
		"policy = 'yes'":             "must be ask, allow or off",
		"policy = true":              "line 1: expected text in quotes",
		"reply_bytes = '2000'":       "line 1: expected a whole number",
		"pass_env = 'NPM_TOKEN'":     "line 1: expected a list",
		"timeout_ms = -1":            "timeout_ms must not be negative",
		`bash = "C:\Git\bash.exe"`:   "single quotes",
		`bash = "C:\Users\bash.exe"`: "single quotes",
		`bash = "C:\usr"`:            "single quotes",
		`bash = "C:\tools\bash.exe"`: "single quotes",
		"bash = 'C:\\\xD6\xD0\\b'":   "UTF-8",
	} {
		if _, err := Load(homeWith(t, text)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "config.toml") {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestVariablesOverrideTheFile(t *testing.T) {
	home := homeWith(t, "bash = 'a'\npolicy = 'off'")
	t.Setenv("GBSH_BASH", "b")
	t.Setenv("GBSH_POLICY", "allow")
	for _, home := range []string{home, filepath.Join(home, "missing")} {
		if got, err := Load(home); err != nil || got.Bash != "b" || got.Policy != "allow" {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	t.Setenv("GBSH_POLICY", "never")
	if _, err := Load(home); err == nil || !strings.Contains(err.Error(), "GBSH_POLICY") {
		t.Errorf("got %v", err)
	}
}
