package policy

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gbsh/syntax"
)

var shell = syntax.Shell{Dir: "/d/work", Project: "/d/work", Home: "/d/me", Protected: []string{"/d/me/.gbsh"}}

func request(command string) Request {
	return Request{Command: command, Dir: shell.Dir, Project: shell.Project, Session: "s", Verdict: syntax.Judge(command, shell)}
}

func expect(t *testing.T, p Policy, r Request, want Action) Decision {
	t.Helper()
	d := p.Decide(r)
	if d.Action != want || d.Reason == "" {
		t.Errorf("stance %q, %q: got %+v, want %s", p.Stance, r.Command, d, want)
	}
	return d
}

func approve(t *testing.T, p Policy, r Request, scope Scope) {
	t.Helper()
	expect(t, p, r, Ask)
	if err := p.Grants.Add(r, scope, "test"); err != nil {
		t.Fatal(err)
	}
	if d := expect(t, p, r, Allow); !strings.HasPrefix(d.By, "test") {
		t.Errorf("approved by %q", d.By)
	}
}

func TestStances(t *testing.T) {
	commands := []string{"ls", "touch a", "git push", "frobnicate", "eval $(cat a)", "touch ~/.gbsh/a", "rm -rf /"}
	for stance, want := range map[Stance][]Action{
		StanceAsk:      {Allow, Allow, Ask, Ask, Ask, Ask, Deny},
		"misspelt":     {Allow, Allow, Ask, Ask, Ask, Ask, Deny},
		StanceAllow:    {Allow, Allow, Allow, Allow, Allow, Ask, Deny},
		StanceOff:      {Allow, Allow, Allow, Allow, Allow, Allow, Allow},
		StanceReadOnly: {Allow, Deny, Deny, Deny, Deny, Deny, Deny},
	} {
		for i, command := range commands {
			expect(t, Policy{Stance: stance}, request(command), want[i])
		}
	}
}

func TestRules(t *testing.T) {
	p := Policy{Allow: []string{"git push", "npm install", "docker compose *", "echo", "rm", "touch"}, Deny: []string{"git push --force*", "curl", "cat *.secret"}}
	for command, want := range map[string]Action{
		"git push origin main":           Allow,
		"timeout 9 npm install && ls":    Allow,
		"docker compose up":              Allow,
		"docker rm a":                    Ask,
		"npm install; npm publish":       Ask,
		"echo a >/etc/a":                 Ask,
		"echo $(npm publish)":            Ask,
		"LD_PRELOAD=a git push":          Ask,
		"sudo npm install":               Ask,
		"touch ~/.gbsh/a":                Ask,
		"rm -rf /":                       Deny,
		"git -C a push origin --force":   Deny,
		"git push --force-with-lease":    Deny,
		"bash -c 'ls | /usr/bin/curl a'": Deny,
		"CURL.EXE a":                     Deny,
		"cat a b.secret":                 Deny,
		"echo curl":                      Allow,
	} {
		expect(t, p, request(command), want)
	}
	p.Stance = StanceAllow
	expect(t, p, request("curl a"), Deny)
	p.Stance = StanceReadOnly
	expect(t, p, request("git push"), Deny)
}

func TestOnce(t *testing.T) {
	p := Policy{Grants: NewGrants(t.TempDir())}
	r := request("rm -r $D/old")
	if err := p.Grants.Add(r, Once, "test"); err != nil {
		t.Fatal(err)
	}
	elsewhere, changed, other := r, r, shell
	elsewhere.Dir += "/sub"
	other.Lookup = func(name string) syntax.Binding {
		return map[string]syntax.Binding{"D": {Value: "/srv", Set: true}}[name]
	}
	changed.Verdict = syntax.Judge(r.Command, other)
	for _, r := range []Request{elsewhere, changed, request("rm  -r $D/old")} {
		expect(t, p, r, Ask)
	}
	expect(t, p, r, Allow)
	expect(t, p, r, Ask)
}

func TestAKindIsNarrow(t *testing.T) {
	for _, c := range []struct{ approved, covered, other string }{
		{"ls && rm -r build", "rm -rf ./build/", "rm -r src"},
		{"git push origin main", "git push -u origin topic", "git push --force origin main"},
		{"git push", "git push origin", "git push origin :main"},
		{"npm install a", "npm install b", "npm -g install a"},
		{"frobnicate list", "frobnicate list -v", "frobnicate erase"},
		{"echo a >/etc/a", "date >>/etc/a", "echo a >/etc/b"},
		{"sudo ls", "sudo ls", "sudo ls; sudo id"},
		{"docker run a", "docker run a", "docker run --privileged a"},
		{"pkill node", "pkill node", "pkill bash"},
		{"eval $(cat a)", "eval $(cat a)", "eval $(cat b)"},
	} {
		for _, scope := range []Scope{Session, Always} {
			p := Policy{Grants: NewGrants(t.TempDir())}
			approve(t, p, request(c.approved), scope)
			expect(t, p, request(c.covered), Allow)
			expect(t, p, request(c.other), Ask)
		}
	}
}

func TestHowLongGrantsLast(t *testing.T) {
	home := t.TempDir()
	p := Policy{Grants: NewGrants(home)}
	push, install := request("git push"), request("npm install")
	approve(t, p, push, Session)
	approve(t, p, install, Always)
	otherSession, otherProject := push, install
	otherSession.Session, otherProject.Project = "other", "/d/other"
	expect(t, p, otherSession, Ask)
	expect(t, p, otherProject, Ask)
	p.Grants.EndSession("s")
	expect(t, p, push, Ask)

	daemon := Policy{Grants: NewGrants(home)}
	expect(t, daemon, install, Allow)
	stored, err := daemon.Grants.Stored()
	if err != nil || len(stored) != 1 || stored[0].Kind != "npm install" {
		t.Fatalf("stored: %+v, %v", stored, err)
	}
	if info, err := os.Stat(p.Grants.path(stored[0].ID)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the grant's file: %v, %v", info, err)
	}
	if _, err := daemon.Grants.Revoke(stored[0].ID[:8]); err != nil {
		t.Fatal(err)
	}
	expect(t, p, install, Ask)
}

func TestWhatNoGrantCovers(t *testing.T) {
	p := Policy{Grants: NewGrants(t.TempDir())}
	guarded, wipe := request("touch ~/.gbsh/a"), request("rm -rf /")
	approve(t, p, guarded, Always)
	expect(t, p, guarded, Ask)
	if err := p.Grants.Add(wipe, Always, "test"); err != nil {
		t.Fatal(err)
	}
	expect(t, p, wipe, Deny)
}

func TestAGrantInALaterFormatIsIgnored(t *testing.T) {
	p, r := Policy{Grants: NewGrants(t.TempDir())}, request("git push")
	approve(t, p, r, Always)
	name := p.Grants.path(grantID(r, r.Verdict.Finding))
	data, err := os.ReadFile(name)
	if err == nil {
		err = os.WriteFile(name, bytes.Replace(data, []byte(`"v":1`), []byte(`"v":2`), 1), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	expect(t, p, r, Ask)
}

func TestDaemonsStoreGrantsAtOnce(t *testing.T) {
	home := t.TempDir()
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			if err := NewGrants(home).Add(request("git push; rm -r "+string(rune('a'+i))), Always, "test"); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if files, _ := filepath.Glob(filepath.Join(home, "grants", "*")); len(files) != 9 {
		t.Errorf("want 9 grants: %q", files)
	}
}

func TestShow(t *testing.T) {
	for text, want := range map[string]string{
		`ls 'a b' "汉字" é \x`:         `ls 'a b' "汉字" é \x`,
		"rm a\rls\x1b[2K\n":          `rm a\rls\x1b[2K\n`,
		"a\u202eb\u200b\u2066\u3164": `a\u202eb\u200b\u2066\u3164`,
		"\xff\u009b\u00a0\x7f":       `\xff\u009b\u00a0\x7f`,
	} {
		if got := Show(text); got != want {
			t.Errorf("Show(%q) = %s, want %s", text, got, want)
		}
	}
	if got := ShowLines("a\r\nb", "| "); got != "| a\\r\n| b" {
		t.Errorf("ShowLines gave %q", got)
	}
}

func TestCovers(t *testing.T) {
	for command, want := range map[string]string{
		"ls && rm -r build && git push": "delete /d/work/build; git push origin",
		"pkill node":                    "this exact command",
		"git push; touch ~/.gbsh/a":     "",
	} {
		if got := Covers(request(command)); got != want {
			t.Errorf("%q covers %q, want %q", command, got, want)
		}
	}
}
