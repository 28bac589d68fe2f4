package tests

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gbsh/tests/tools"
)

type finding struct {
	Section, Name, Status, Detail, Fix string
	MS                                 float64
}

type diagnosis struct {
	*world
	Failures int
	Findings []finding
}

// diagnose runs `gbsh doctor --json`, and checks what holds for any report.
func (w *world) diagnose(cmd *exec.Cmd) diagnosis {
	w.Helper()
	// The clients' files are looked for there too, so it must be a scratch folder.
	cmd.Env = append([]string{"APPDATA=" + filepath.Join(w.home, "AppData")}, cmd.Env...)
	o, d := w.finish(cmd), diagnosis{world: w}
	if err := json.Unmarshal([]byte(o.stdout), &d); err != nil {
		w.Fatalf("%v: %+v", err, o)
	}
	failures := 0
	for _, f := range d.Findings {
		if (f.Status == "fail" || f.Status == "warn") != (f.Fix != "") {
			w.Errorf("what is wrong has a fix, and nothing else: %+v", f)
		}
		if f.Status == "fail" {
			failures++
		}
	}
	if d.Failures != failures || o.code != min(failures, 1) {
		w.Errorf("%d failures, of which it counts %d; exit code %d", failures, d.Failures, o.code)
	}
	return d
}

func (w *world) doctor() diagnosis {
	w.Helper()
	return w.diagnose(w.command("doctor", "--json"))
}

// finds checks that a finding has this name and status, and all the parts in its detail or fix.
func (d diagnosis) finds(name, status string, parts ...string) {
	d.Helper()
	if !slices.ContainsFunc(d.Findings, func(f finding) bool {
		lacks := func(part string) bool { return !strings.Contains(f.Detail+"\n"+f.Fix, part) }
		return f.Name == name && f.Status == status && !slices.ContainsFunc(parts, lacks)
	}) {
		d.Errorf("no %q is %s with %q in %+v", name, status, parts, d.Findings)
	}
}

// failsOnly checks that no finding but these has failed.
func (d diagnosis) failsOnly(names ...string) {
	d.Helper()
	for _, f := range d.Findings {
		if f.Status == "fail" && !slices.Contains(names, f.Name) {
			d.Errorf("%+v", f)
		}
	}
}

// contents returns all that is under a folder: each file's bytes, and "/" for a folder.
func (w *world) contents(dir string) map[string]string {
	w.Helper()
	all := map[string]string{}
	w.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		data := []byte("/")
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(path)
		}
		all[path] = string(data)
		return err
	}))
	return all
}

func TestDoctorPassesAndLeavesNothing(t *testing.T) {
	temp := t.TempDir()
	w := newWorld(t, "TMPDIR="+temp, "TEMP="+temp, "TMP="+temp, "MY_API_KEY=from-the-client")
	w.write(filepath.Join(w.home, ".bashrc"), "export DEPLOY_TOKEN=from-the-profile\nif then swordfish\n")
	before := w.contents(w.home)
	d := w.doctor()
	d.failsOnly()
	for _, name := range []string{
		"all 256 bytes", "a long line", "CJK", "/dev/stderr", "a prompt", "a native prompt", "Ctrl-C", "a native Ctrl-C",
		"a native child", "killing a tree", "background output", "recovery after exec", "starting one",
	} {
		if i := slices.IndexFunc(d.Findings, func(f finding) bool { return f.Name == name }); i < 0 || d.Findings[i].MS <= 0 {
			t.Errorf("%q did not run, or has no time", name)
		}
	}
	d.finds("gbsh", "info", strings.Fields(w.cli("--version").stdout)[2])
	d.finds("GBSH_HOME", "ok", w.gbshHome)
	d.finds("stance", "info", "allow (from GBSH_POLICY)")
	d.finds("bash", "info", "-release")
	d.finds("secrets withheld", "info", "environment: MY_API_KEY")
	d.finds("secrets withheld", "info", "profile: DEPLOY_TOKEN")
	d.finds("profile", "warn", ".bashrc line 2", "bash -n")
	if report := fmt.Sprint(d.Findings); strings.Contains(report, "from-the-") || strings.Contains(report, "swordfish") {
		t.Errorf("a secret, or a line of the profile, is in %s", report)
	}
	d.finds("running", "info", "none")
	d.finds("clients", "warn", "gbsh init")
	if runtime.GOOS == "windows" {
		d.finds("MSYS runtime", "info", "_NT-")
	}
	if after, left := w.contents(w.home), w.contents(temp); !maps.Equal(before, after) || len(left) != 1 {
		t.Errorf("it left %q and %q", slices.Collect(maps.Keys(after)), slices.Collect(maps.Keys(left)))
	}
}

func TestDoctorHidesSecretsAndEscapesText(t *testing.T) {
	w := newWorld(t, "MY_API_KEY=hunter2-hunter2", "GBSH_BASH=hunter2-hunter2\x1b[2J\u202e\n  ok", "GBSH_POLICY=")
	w.configure(`allow = ["curl -H X-Private:swordfish *"]`)
	text, asJSON := w.cli("doctor"), w.cli("doctor", "--json")
	if both := text.stdout + asJSON.stdout; strings.Contains(both, "hunter2") || strings.Contains(both, "swordfish") {
		t.Errorf("a secret is in %s", both)
	}
	if strings.ContainsAny(text.stdout, "\x1b\u202e") || !strings.Contains(text.stdout, `[redacted]\x1b[2J\u202e\n  ok`) ||
		!strings.Contains(text.stdout, "1 allow rule ") || text.code != 1 {
		t.Errorf("got %+v", text)
	}
}

func TestDoctorFindsWhatIsBroken(t *testing.T) {
	t.Run("settings", func(t *testing.T) {
		w := newWorld(t, "GBSH_BASH="+filepath.Join(t.TempDir(), "bash"))
		w.configure("\npolcy = 'ask'")
		w.write(filepath.Join(w.home, ".cursor", "mcp.json"), `{"mcpServers": {"gbsh": {"command": "/moved/gbsh", "args": ["mcp"]}}}`)
		w.write(filepath.Join(w.home, ".codex", "config.toml"), "[unclosed")
		d := w.doctor()
		d.finds("config.toml", "fail", "line 2", "polcy")
		d.finds("GBSH_BASH or config.toml", "info", "no such file")
		d.finds("bash", "fail", "remove the setting")
		d.finds("cursor", "fail", "not there", "gbsh init cursor")
		d.finds("codex", "warn", "cannot be read")
	})
	t.Run("home", func(t *testing.T) {
		w := newWorld(t, "GBSH_BASH=none")
		w.write(w.gbshHome, "a file")
		w.doctor().finds("GBSH_HOME", "fail", "not a folder")
	})
	t.Run("profile", func(t *testing.T) {
		w := newWorld(t)
		w.write(filepath.Join(w.home, ".bashrc"), `exec "$BASH" -c :`)
		d := w.doctor()
		d.finds("profile", "fail", ".bashrc", "profile = false")
		d.finds("recovery after exec", "ok")
		d.failsOnly("profile")
	})
	t.Run("self-test", func(t *testing.T) {
		w := newWorld(t)
		w.write(filepath.Join(w.home, ".bashrc"), `printf() { [[ $1 == '\x00'* ]] && builtin printf "${1/x80/x3f}" || builtin printf "$@"; }`)
		d := w.doctor()
		d.finds("all 256 bytes", "fail", "at byte 128")
		d.failsOnly("all 256 bytes")
	})
	t.Run("bash", func(t *testing.T) {
		if runtime.GOOS == "windows" {
			t.Skip("the rig has one installation, which must stay whole")
		}
		newWorld(t, "GBSH_BASH="+filepath.Join(binDir, tools.Exe("t-args"))).doctor().finds("start", "fail", "did not start", "update bash")
	})
}

func TestDoctorOverMCP(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	a.want("x=kept", "")
	w.has(a.call("bash_info", args{"topic": "doctor"}), "", "killing a tree", "1 session", "\n0 failures")
	w.configure("reply_bytes = 1000\nbash = 'no-such-bash'")
	small := w.agent("GBSH_BASH=")
	if r := w.has(small.call("bash_info", args{"topic": "doctor"}), "", "FAIL", "no-such-bash", "fix: ", "cut to fit"); len(r.Text) > 1000 {
		t.Errorf("%d bytes", len(r.Text))
	}
	w.configure("")
	r := a.bash("echo $x; gbsh doctor")
	w.eventually("doctor's end", func() bool { // on Windows its own prompts may be taken for this job's
		r = a.call("bash_output", args{"job": r.Job, "offset": 0})
		return r.ExitCode != nil
	})
	w.has(r, "exited", "kept\n", "inside a gbsh shell", "\n0 failures")
}
