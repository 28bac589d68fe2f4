package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gbsh/cmd/gbsh/internal/audit"
	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/syntax"
)

// scratchUser gives the test its own home, GBSH_HOME and project, and returns GBSH_HOME.
func scratchUser(t *testing.T, settings string) string {
	user, home := t.TempDir(), t.TempDir()
	for name, value := range map[string]string{"HOME": user, "USERPROFILE": user, "GBSH_HOME": home, "GBSH_POLICY": ""} {
		t.Setenv(name, value)
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestPolicyCheckLines(t *testing.T) {
	scratchUser(t, `allow = ["npm install"]`)
	check, err := newPolicyChecker()
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	in := "\ufeff\"ls >a\"\r\n\n\"npm install\"\n\"pkill node\"\n\"rm -rf ~\""
	if err := check.lines(strings.NewReader(in), &out); err != nil {
		t.Fatal(err)
	}
	want := []string{`"project","decision":"allow","reason":"` + "`>a`", `"mutating","decision":"allow"`, `"mutating","decision":"ask"`, `"catastrophic","decision":"deny"`}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	for i := range want {
		if len(lines) != len(want) || !strings.HasPrefix(lines[i], `{"class":`+want[i]) {
			t.Fatalf("got\n%s", &out)
		}
	}
	if err := check.lines(strings.NewReader("\"ls\"\nls\n"), &out); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("a bare line gave %v", err)
	}
}

func TestPolicyShowsRulesAndGrants(t *testing.T) {
	home := scratchUser(t, "policy = 'allow'\ndeny = ['terraform destroy']")
	r := policy.Request{Command: "git push", Project: "app", Verdict: syntax.Judge("git push", syntax.Shell{})}
	if err := policy.NewGrants(home).Add(r, policy.Always, "test"); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := showPolicy(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Stance: allow", `Deny rules: "terraform destroy"`, "app  git push origin"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestAuditFilters(t *testing.T) {
	log := audit.New(scratchUser(t, ""))
	defer log.Close()
	for _, e := range []audit.Entry{
		{Event: audit.Decision, Job: "1", Session: "a", Command: "first\x1b[2J", Class: "project", Decision: "allow", Time: time.Now().AddDate(0, 0, -9)},
		{Event: audit.End, Job: "1", Session: "a", ExitCode: new(2)},
		{Event: audit.Decision, Job: "2", Session: "b", Command: "second", Class: "catastrophic", Decision: "deny"},
	} {
		if err := log.Write(e); err != nil {
			t.Fatal(err)
		}
	}
	for q, want := range map[auditQuery]string{
		{failed: true}: `exit 2  first\x1b[2J`, {session: "b"}: "second", {decision: "deny"}: "second", {class: "project"}: "first", {since: "7d"}: "second",
		{last: 1}: "The last 1 of 2", {text: "third"}: "No commands", {job: "1", json: true}: `"exit_code":2`,
	} {
		var out strings.Builder
		err := q.run(&out)
		if got := out.String(); err != nil || !strings.Contains(got, want) || strings.Contains(got, "first") && strings.Contains(got, "second") {
			t.Errorf("%+v gave %v\n%s", q, err, got)
		}
	}
	for _, q := range []auditQuery{{since: "yesterday"}, {class: "bad"}, {decision: "denied"}} {
		if q.run(new(strings.Builder)) == nil {
			t.Errorf("%+v gave no error", q)
		}
	}
}
