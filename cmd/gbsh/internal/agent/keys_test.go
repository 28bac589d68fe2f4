package agent

import (
	"strings"
	"testing"
)

func TestKeys(t *testing.T) {
	for arguments, want := range map[string]string{
		`"text":"a\r\nb\n","keys":["Ctrl+C","up","q"]`: "a\rb\r\x03\x1b[Aq",
		`"keys":"esc Page_Down ctrl-d"`:                "\x1b\x1b[6~\x04",
	} {
		if c, err := Parse("bash_input", []byte(`{"job":"j",`+arguments+`}`)); err != nil || string(c.Keys) != want {
			t.Errorf("%s: got %q, %v", arguments, c.Keys, err)
		}
	}
	for arguments, want := range map[string]string{
		`"keys":["hyper-x"]`: "hyper-x", `"text":""`: "give text", `"text":"` + strings.Repeat("x", 5000) + `"`: "4095",
	} {
		if _, err := Parse("bash_input", []byte(`{"job":"j",`+arguments+`}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v", arguments, err)
		}
	}
}
