package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

func TestStateLastsAcrossCallsAndRestarts(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.project, "s", "activate"), `export VIRTUAL_ENV=$PWD PATH=$PWD/bin:$PATH; deactivate() { unset VIRTUAL_ENV; }`)
	a := w.agent()
	a.want("echo hi", "hi\n")
	first := w.has(a.bash(`export K=v; arr=(1 "2 3"); f() { echo fn; }; cd s; source ./activate`), "exited", "[cwd: ", "my project/s]")
	if info, err := os.Stat(first.Cwd); err != nil || info.Name() != "s" || first.Session != "my-project" {
		t.Errorf("%+v, %v", first, err)
	}
	const show, shown = `echo $K "${arr[1]}" ${PWD##*/} ${VIRTUAL_ENV##*/}; f`, "v 2 3 s s\nfn\n"
	a.want(show, shown)

	other := w.agent()
	if r := other.bash("echo ${K-fresh}"); r.Text != "fresh\n" || r.Session == first.Session {
		t.Errorf("a second live client got %+v", r)
	}
	a.close()
	if r := w.agent("CHANGED=1").bash("echo ${K-fresh}"); r.Text != "fresh\n" {
		t.Errorf("a client with another environment got %+v", r)
	}
	a = w.agent()
	w.has(a.bash(show), "exited", shown+"[resumed session my-project in ", "K, PATH, VIRTUAL_ENV, arr]")
	a.want("deactivate; echo ${VIRTUAL_ENV-off}", "off\n")
}

func TestConversationsAndNamesChooseTheShell(t *testing.T) {
	w := newWorld(t)
	a := w.agent("CLAUDE_CODE_SESSION_ID=one")
	a.want("x=one", "")
	a.call("bash", args{"command": "x=named", "session": "子 agent"})
	a.close()
	b := w.agent("CLAUDE_CODE_SESSION_ID=two")
	b.want("echo ${x-fresh}", "fresh\n")
	w.has(b.call("bash", args{"command": "echo $x", "session": "子 agent"}), "exited", "named\n[resumed")
	w.has(w.agent("CLAUDE_CODE_SESSION_ID=one", "CHANGED=1").bash("echo $x"), "exited", "one\n[resumed")
	w.has(b.call("bash_kill", args{"session": "子 agent"}), "killed")
	w.has(b.call("bash", args{"command": "echo ${x-fresh}", "session": "子 agent"}), "exited", "fresh\n")
}

func TestRootIsTheProject(t *testing.T) {
	for _, protocol := range []string{"2024-11-05", "2025-11-25", ""} {
		w := newWorld(t)
		root := filepath.Join(w.home, "根 root")
		w.must(os.Mkdir(root, 0o700))
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(root), "/")}
		r := w.agentWith(connection{protocol: protocol, root: uri.String()}).bash(`echo "${PWD##*/}"`)
		if r.Text != "根 root\n" || r.Session != "根-root" {
			t.Errorf("protocol %q: %+v", protocol, r)
		}
	}
}

func TestReplies(t *testing.T) {
	a := newWorld(t).agent()
	for command, text := range map[string]string{
		"true":                                "",
		"echo out; echo bad >&2; (exit 3)":    "out\n[stderr]\nbad\n[exit code: 3]",
		"printf out; printf err >&2":          "out\n[stderr]\nerr",
		"echo aside >/dev/tty":                "[terminal]\naside\n",
		`printf 'a\r\nb\r\n10%%\r99%%\n'`:     "a\nb\n99%\n",
		`printf '\e[31mred\e[0m\e]0;t\a 汉\n'`: "red 汉\n",
		`printf '%0500d\n' 0`:                 strings.Repeat("0", 500) + "\n",
		"t-cat <<E\nbody\n  E\n":              "",
		"exit 7":                              "[exit code: 7]",
		"exec t-args bye":                     "bye\n",
		"set -euo pipefail\nfalse\necho no":   "[exit code: 1]",
	} {
		if strings.Contains(command, "<<E") {
			a.has(a.bash(command), "exited", "body\n  E\n", "warning")
		} else {
			a.want(command, text)
		}
		a.want("echo ok", "ok\n")
	}
	if r := a.has(a.bash("echo ran\necho \"abc"), "exited", "unexpected EOF", "[exit code: 2]"); strings.Contains(r.Text, "ran") {
		t.Errorf("a command with a syntax error ran: %q", r.Text)
	}
	a.has(a.bash("x=1; kill -9 $$"), "exited", "[exit code: 137]", "may be missing")
	for range 200 {
		a.want("echo ok", "ok\n")
	}

	r := a.has(a.bash("t-bytes d6d0cec40a; echo é"), "exited", "\ufffd", "\né\n", "encoding")
	a.has(a.call("bash_output", args{"job": r.Job, "encoding": "gbk"}), "exited", "中文\n")
	a.has(a.call("bash_output", args{"job": r.Job, "encoding": "klingon"}), "error", "klingon")
}

func TestLongOutputKeepsBothEndsAndCanBePaged(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	r := w.has(a.bash(`printf '%0200000d\n' 0; echo FAILED; false`), "exited", "of 200008 bytes left out", "0\nFAILED\n[exit code: 1]")
	path := regexp.MustCompile(`or read (.*)\]`).FindStringSubmatch(r.Text)[1]
	info, err := os.Stat(path)
	if err != nil || info.Size() != 200008 || r.StdoutBytes != 200008 || len(r.Text) > 10000 || len(r.Text) < 9000 || strings.Contains(path, "my project") {
		t.Errorf("%d bytes of text for %d; the log %s: %v", len(r.Text), r.StdoutBytes, path, err)
	}
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the log's mode is %v", info.Mode())
	}

	var all strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&all, "第%d行\n", i)
	}
	r = a.bash(`awk 'BEGIN { for (i = 0; i < 6000; i++) { print "第" i "行"; print "e" i >"/dev/stderr" } }'`)
	if w.has(r, "exited", "第0行", "第5999行\n[stderr]\ne0\n", "e5999\n"); len(r.Text) > 10000 || !utf8.ValidString(r.Text) {
		t.Errorf("%d bytes of text", len(r.Text))
	}
	// The head, then each page that a reply points to, make up the whole.
	got, next := "", regexp.MustCompile(`(?s)^(.*?)\[[^\n]*offset=(\d+)`)
	for match := next.FindStringSubmatch(r.Text); match != nil; match = next.FindStringSubmatch(r.Text) {
		offset, _ := strconv.Atoi(match[2])
		got, r = got+match[1], a.call("bash_output", args{"job": r.Job, "offset": offset})
	}
	if got+r.Text != all.String() {
		t.Errorf("the pages give %d bytes of %d", len(got+r.Text), all.Len())
	}

	w.configure("log_stream_bytes = 100000\nreply_bytes = 1000")
	r = w.has(a.bash(`awk 'BEGIN { for (i = 1; i <= 1000000; i++) print i }'`), "exited", "1\n2\n", "999999\n1000000\n", "of 6888896 bytes")
	if info, err := os.Stat(regexp.MustCompile(`both ends: (.*)\]`).FindStringSubmatch(r.Text)[1]); err != nil || info.Size() > 100000 || len(r.Text) > 1000 {
		t.Errorf("the log: %v, %v; %d bytes of text", info, err, len(r.Text))
	}
	w.has(a.call("bash_output", args{"job": r.Job, "offset": 3000000}), "exited", "no longer in the log")
}

func TestBadInputLosesNothing(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	a.want("kept=yes", "")
	for cause, arguments := range map[string]args{
		"no-such-dir":      {"command": "kept=no", "cwd": "no-such-dir"},
		"NUL":              {"command": "kept=no; echo \x00"},
		"4 MiB":            {"command": "kept=no #" + strings.Repeat("\x01", 4<<20)},
		"is not a name":    {"command": "kept=no", "session": "../x"},
		"required":         {},
		"wait_ms":          {"command": "kept=no", "wait_ms": "soon"},
		"negative":         {"command": "kept=no", "timeout_ms": -1},
		"unknown argument": {"command": "kept=no", "timeout": 5},
		"A=B":              {"command": "kept=no", "env": args{"A=B": "c"}},
	} {
		w.has(a.call("bash", arguments), "error", cause)
	}
	w.has(a.call("bash_output", args{"job": "../../x-1"}), "error", "no job")
	w.has(a.call("bash_kill", args{}), "error", "give a job")
	w.configure("\npolicy = ")
	w.has(a.bash("kept=no"), "error", "config.toml", "line 2")
	w.configure("")
	a.want("echo $kept", "yes\n")
}

func TestSessionsAreLimited(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	for i := range 64 {
		w.has(a.call("bash", args{"command": "n=" + strconv.Itoa(i), "session": "s" + strconv.Itoa(i)}), "exited")
	}
	w.has(a.bash("true"), "error", "64 sessions")
	w.has(a.call("bash", args{"command": "echo $n", "session": "s7"}), "exited", "7\n")
}

func TestWithoutBashTheToolSaysWhatToDo(t *testing.T) {
	w := newWorld(t)
	a := w.agent("GBSH_BASH=" + filepath.Join(w.home, "no-bash"))
	list, err := a.session.ListTools(context.Background(), nil)
	w.must(err)
	if text, _ := json.Marshal(list); len(list.Tools) != 5 || len(text) > 3700 {
		t.Errorf("%d tools in %d bytes", len(list.Tools), len(text))
	}
	w.has(a.bash("echo hi"), "error", "GBSH_BASH", "no-bash")
}

func TestEachShellHasItsOwnClientsEnvironment(t *testing.T) {
	w := newWorld(t)
	w.configure(`pass_env = ["NPM_TOKEN"]`)
	const show = `echo $WHO $API_KEY $NPM_TOKEN $AWS_REGION $GIT_PAGER`
	w.agent("WHO=first", "API_KEY=k", "NPM_TOKEN=t").want(show, "first t cat\n")
	w.agent("AWS_REGION=r").want(show, "r cat\n")
}

func TestParallelCallsGetTheirOwnResults(t *testing.T) {
	a := newWorld(t).agent()
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() { a.want(fmt.Sprintf("n=$((n + 1)); echo %d", i), fmt.Sprintln(i)) })
	}
	all.Wait()
	a.want("echo $n", "20\n")
}

func TestGitNeverWaitsForAPagerOrAnEditor(t *testing.T) {
	a := newWorld(t).agent()
	if a.bash("type git").code() != 0 {
		t.Skip("the rig has no git")
	}
	a.want(`git init -q; git config user.name n; git config user.email e@example.com; git config core.pager less; git config core.editor vi
for i in {1..50}; do git commit -q --allow-empty -m "c$i"; done`, "")
	a.has(a.call("bash", args{"command": "git log --format=%s", "tty": true}), "exited", "c50\n", "c1\n")
	a.want("git commit -q --allow-empty --amend", "")
	a.has(a.bash("git commit --allow-empty"), "exited", "[exit code: 1]")
}
