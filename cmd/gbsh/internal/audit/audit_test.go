package audit

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func newLog(t testing.TB, home string) *Log {
	l := New(home)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func write(t testing.TB, l *Log, entries ...Entry) {
	t.Helper()
	for _, e := range entries {
		if err := l.Write(e); err != nil {
			t.Error(err)
		}
	}
}

func commands(t *testing.T, home string) []Entry {
	t.Helper()
	all, err := Commands(home)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestEventsOfAJobAreJoined(t *testing.T) {
	home := t.TempDir()
	if got := commands(t, home); len(got) != 0 {
		t.Errorf("an empty log holds %+v", got)
	}
	write(t, newLog(t, home),
		Entry{Event: Decision, Job: "1", Command: "a && b", Decision: "allow"},
		Entry{Event: Start, Job: "1", Log: "1.log"},
		Entry{Event: Decision, Job: "1", Command: "rm a", Input: true, Decision: "ask"},
		Entry{Event: Decision, Job: "2", Command: "reboot", Decision: "deny"},
		Entry{Event: End, Job: "1", Status: "exited", ExitCode: new(0)})
	got := commands(t, home)
	if len(got) != 3 || got[0].Command != "a && b" || got[0].Log != "1.log" || got[0].ExitCode == nil || got[1].Event != Decision || got[2].Job != "2" {
		t.Errorf("got %+v", got)
	}
	for name, want := range map[string]os.FileMode{Dir(home): 0o700, segmentPath(Dir(home), 1): 0o600} {
		if info, err := os.Stat(name); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestSeveralWritersLoseNothingAcrossRotation(t *testing.T) {
	home := t.TempDir()
	var wg sync.WaitGroup
	for w := range 4 {
		l := newLog(t, home)
		l.limit = 32 << 10
		wg.Go(func() {
			for i := range 250 {
				write(t, l, Entry{Event: Decision, Session: strconv.Itoa(w), Job: strconv.Itoa(i)})
			}
		})
	}
	wg.Wait()
	next := map[string]int{}
	for _, e := range commands(t, home) {
		if e.Job != strconv.Itoa(next[e.Session]) {
			t.Fatalf("writer %s: job %s where %d was due", e.Session, e.Job, next[e.Session])
		}
		next[e.Session]++
	}
	if files, _ := segments(Dir(home)); len(files) < 2 || next["0"]+next["1"]+next["2"]+next["3"] != 1000 {
		t.Errorf("files %v hold %v", files, next)
	}
}

func TestOldFilesGo(t *testing.T) {
	home := t.TempDir()
	l := newLog(t, home)
	l.limit = 1
	for i := range 20 {
		write(t, l, Entry{Event: Decision, Job: strconv.Itoa(i)})
	}
	if got := commands(t, home); len(got) != keptSegments || got[keptSegments-1].Job != "19" {
		t.Errorf("got %+v", got)
	}
}

func TestATornLineSpoilsNoOther(t *testing.T) {
	home := t.TempDir()
	l := newLog(t, home)
	write(t, l, Entry{Event: Decision, Command: `echo {"v":1}`})
	if _, err := l.file.WriteString(`{"v":1,"event":"deci`); err != nil {
		t.Fatal(err)
	}
	write(t, l, Entry{Event: Decision, Command: "b"})
	if got := commands(t, home); len(got) != 2 || got[1].Command != "b" {
		t.Errorf("got %+v", got)
	}
}

func TestAHugeCommandIsCutAndRedacted(t *testing.T) {
	home := t.TempDir()
	command := "TOKEN=hunter2 echo " + strings.Repeat("汉", 1<<20)
	write(t, newLog(t, home), Entry{Event: Decision, Command: command, Reason: "`TOKEN=hunter2 echo` writes to /a/hunter2", EnvValues: []string{"/a/hunter2"}})
	e := commands(t, home)[0]
	if len(e.Command) > maxText+20 || e.CommandBytes != len(command) || !strings.HasSuffix(e.Command, "汉") || strings.Contains(e.Command+e.Reason, "hunter2") {
		t.Errorf("%d of %d bytes: %.40s, %s", len(e.Command), e.CommandBytes, e.Command, e.Reason)
	}
}

func TestRedact(t *testing.T) {
	for _, text := range []string{
		"export API_KEY=@; ls", `DB_PASSWORD="@ and more" make`, "PGPASSWORD=@ psql", "x --token @ y", "x --client-secret=@", "MYSQL_PWD='@'",
		"AWS_SECRET_ACCESS_KEY=@", `curl -H "Authorization: Bearer @" a`, "curl -H 'X-Api-Key: @'", "curl -su me:@ a", "curl 'a?access_token=@&b=1'",
		"git clone https://me:@\x00example.com/a", `echo '{"password": "@"}'`, "mysql -uroot -p@ db", "sshpass -p @ ssh a", "docker login -u me -p @",
		"echo ghp_@", "echo sk-ant-@", "npm config set //a/:_authToken @", "aws configure set aws_secret_access_key @", "setx GH_TOKEN @",
		"cat <<E\n-----BEGIN RSA PRIVATE KEY-----\n@\n", "echo eyJhbGciOiJI.@.c", "cat >.env <<E\nA=1\nSTRIPE_KEY=@\nE", `$env:TOKEN = "@"`,
	} {
		text = strings.NewReplacer("@", "hunter2hunter2hunter2", "\x00", "@").Replace(text)
		if got := Redact(text); strings.Contains(got, "hunter2") || strings.Contains(got, "more") || !strings.Contains(got, "[redacted]") {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, text := range []string{
		"grep -rn password src", "git commit --author=me -m 'Fix the tokenizer'", "export TOKEN=$OTHER", `x --token "$T"`, "mkdir -p a", "sort --key=2",
		"curl http://localhost:8080/a", "git checkout 3fa85f6457174562b3fc2c963f66afa63fa85f64", "cat task-list-for-the-next-release.md", "docker login --password-stdin",
	} {
		if got := Redact(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got, want := Redact("A=1 TOKEN=x curl https://me:pw@host/a"), "A=1 TOKEN=[redacted] curl https://me:[redacted]@host/a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkWrite(b *testing.B) {
	l := newLog(b, b.TempDir())
	e := Entry{Event: Decision, Job: "1", Session: "app", Command: "grep -rn TODO src | head", Dir: "/work/app", Class: "read-only", Decision: "allow"}
	for b.Loop() {
		write(b, l, e)
	}
}
