package session

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	setState = `cd 'a 目录'; export E='x "y"'$'\n\xff'; plain=1; arr=(a 'b c' [7]=z); declare -A map=([k e]=v ['a"']=$'\t')
declare -i n=4; readonly ro=1; declare -n ref=plain; unset PAGER; shopt -s nullglob extglob; set -o noclobber; umask 027; pushd -n / >/dev/null
f() { t-cat <<END
g () 
END
}
e() { case $1 in @(a|b)) echo ext;; esac; }; g() { echo fn; }; export -f g; alias al='echo "it'\''s"'`
	showState = `echo "${PWD##*/}" "${DIRSTACK[1]}" "${PAGER-unset}" $-; declare -p E plain arr n ro ref; echo "${map[k e]}" "${map['a"']}"
f; e a; "$BASH" -c g; al; shopt nullglob extglob; umask; ulimit -n`
)

func withFolder(t *testing.T, name string) func(*Options) {
	return func(o *Options) {
		if err := os.Mkdir(filepath.Join(o.Dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
}

func TestStateOutlivesEveryEnd(t *testing.T) {
	h := start(t, withFolder(t, "a 目录"))
	h.want(setState, "")
	want := text(h.run(showState), Stdout)
	if !strings.Contains(want, "a 目录 / unset") || !strings.Contains(want, "ext\nfn\nit's") {
		t.Fatalf("the state did not last: %s", want)
	}
	for i, end := range []string{
		"exit 3", "set -e; false", "set -u; : $nothing", "exec t-args", "kill -TERM $$", "h() { local plain=local other=1; exec t-args; }; h",
		"h() { local plain=local other=1; kill -HUP $$; }; h", "trap 'echo own' EXIT; : ${nothing?}",
	} {
		step := string(rune('a' + i))
		if notes := h.run("step=" + step + "; " + end).Result().Notes; len(notes) > 0 {
			t.Errorf("%q: %q", end, notes)
		}
		h.want(`echo $step ${other-}; `+showState, step+"\n"+strings.TrimSuffix(want, "\n"))
	}

	killed := h.run("step=lost; kill -9 $$").Result()
	if killed.ExitCode != 137 || len(killed.Notes) != 1 || !strings.Contains(killed.Notes[0], "may be missing") {
		t.Errorf("kill -9: %+v", killed)
	}
	h.want(showState, strings.TrimSuffix(want, "\n"))

	h.want(":", "")
	for _, sh := range h.allShells() {
		sh.kill()
	}
	h.want(showState, strings.TrimSuffix(want, "\n"))
	if news := h.News(); len(news) != 1 || !strings.Contains(news[0], "had died") {
		t.Errorf("news: %q", news)
	}

	job := h.start(Command{Text: showState, Background: true})
	if h.end(job); text(job, Stdout) != want {
		t.Errorf("in the background: %s%s", text(job, Stdout), text(job, Stderr))
	}
}

func TestCopyOfTheStateIsExact(t *testing.T) {
	h := start(t, withFolder(t, "sub"))
	for _, command := range []string{
		"a=1", "export b=2 c", "for d in 1 2; do :; done", "((e++, f += 2))", ": ${g:=3}", "h() { i=4; }", "h", "cd sub", "arr+=(x)", "arr[3]=y",
		"printf -v j 5", "read k <<<6", "declare -n r=target", "r=7", "n=l; declare $n=8", "unset a", "eval m=9", "alias al='o=1'", "al",
		"command export p=1", "for ((q = 0; q < 2; q++)); do :; done", "x=$((y = 2))", "\\export z=1", "set -a", "s=1", "unset -f h", "a[u=1]=2",
		"read -r -d '' w 'a[2]' <<<'1 2'", "read -aglued <<<1", "read <<<1", "unset 'arr[0]' b", "trap 't=1' EXIT", "set -o noglob", "h() { :; }", "unset h",
	} {
		h.run(command)
		leave, err := h.takeTurn(context.Background())
		if err != nil {
			t.Fatal(err)
		}
		kept := h.main.state
		if err := h.main.refreshAll(""); err != nil {
			t.Fatal(err)
		}
		if full := h.main.state; len(full.changedFrom(kept)) > 0 || full.Dir != kept.Dir || full.Function("h") != kept.Function("h") {
			t.Errorf("after %q the copy is wrong about %q, in %s", command, full.changedFrom(kept), kept.Dir)
		}
		leave()
	}
	if got := h.State().Variable("arr"); !slices.Equal(got.Array, []string{"y"}) || h.State().Variable("r").Value != "7" || h.State().Alias("al") != "o=1" {
		t.Errorf("arr is %+v, r %+v, al %q", got, h.State().Variable("r"), h.State().Alias("al"))
	}
}

func TestFunctionsOfAnyNameAreCopied(t *testing.T) {
	h := start(t)
	for _, name := range []string{"plain", "a-b", "wait"} {
		h.want("eval '"+name+"() { echo "+name+"; }'; export -f "+name, "")
	}
	for _, mode := range []string{":", "set -o posix"} {
		h.want("eval "+mode, "")
		job := h.start(Command{Text: `plain; a-b; wait; "$BASH" -c plain`, Background: true})
		if h.end(job); text(job, Stdout) != "plain\na-b\nwait\nplain\n" {
			t.Errorf("after %s: %q, %q", mode, text(job, Stdout), text(job, Stderr))
		}
	}
}

func TestTraceShowsNothingOfTheProtocol(t *testing.T) {
	h := start(t)
	for _, command := range []string{"set -ex; trap : EXIT; echo hi", "set -o xtrace; trap : INT; echo hi", "o=-x; trap : INT; set $o; echo hi"} {
		if trace := text(h.run(command), Stderr); !strings.Contains(trace, "echo hi") || strings.Contains(trace, "gbsh") {
			t.Errorf("%q: %s", command, trace)
		}
	}
}

func TestNothingHangsTheShell(t *testing.T) {
	h := start(t)
	h.want("kept=yes", "")
	for _, command := range []string{
		"PS1=x PROMPT_COMMAND='read'; readonly PROMPT_COMMAND", "IFS=aeiou0123456789_", "PATH=", "set -x", "set -v", "set -a", "set -f; set +B", "set -n", "set -t",
		"set -m", "set -o posix", "set +o posix", "trap '' INT TERM HUP VTALRM", "trap 'echo noise' DEBUG", "trap 'echo noise' CHLD RETURN; (:)", "TMOUT=1",
		"printf() { :; }; read() { :; }; eval() { :; }; trap() { :; }; set() { :; }; declare() { :; }; local() { :; }; return() { :; }", "builtin() { :; }",
		"command() { :; }; unset() { :; }; builtin() { :; }", "alias builtin=false _ge=false _gb=false exec=false", "unalias -a; shopt -u expand_aliases",
		"enable -n read printf", "for ((fd = 3; fd < 64; fd++)); do builtin eval \"exec $fd>&-\"; done", "exec 27>/dev/null 10</dev/null", "builtin unset __gbsh _gc",
		"_gb() { :; }", "echo junk >&27", "shift 1 2", "FUNCNEST=1",
	} {
		h.run(command)
		h.want(`echo "$kept"`, "yes")
		h.want(`echo "$kept"; . /dev/null; echo >&2`, "yes")
		if t.Failed() {
			t.Fatalf("after %q", command)
		}
	}
}

func TestIFSLastsWhateverItIs(t *testing.T) {
	h := start(t)
	shell := strings.TrimSpace(text(h.run(`IFS=0123456789; echo "$$"`), Stdout))
	for command, status := range map[string]int{"(exit 12)": 12, "exit 13": 13, "set -e; (exit 14)": 14, "trap : EXIT; (exit 15)": 15, "t-wait & (exit 16)": 16} {
		if got := h.run(command).Result().ExitCode; got != status {
			t.Errorf("%q: status %d", command, got)
		}
	}
	h.want(`echo "$IFS" "$$"`, "0123456789 "+shell)
}

func TestEnvIsForOneCommandAndDirLasts(t *testing.T) {
	h := start(t, withFolder(t, "it's 文"))
	h.want("export A=old B=kept; C=(1 2)", "")
	env := map[string]*string{"A": new("new $(x) 'y'\n"), "B": nil, "C": new("c"), "D": new("")}
	for _, end := range []string{":", "exit", "exec t-args"} {
		job := h.start(Command{Text: `"$BASH" -c 'echo "$A${B-none}$C${D-none}."'; ` + end, Env: env})
		if h.end(job); strings.TrimSpace(text(job, Stdout)) != "new $(x) 'y'\nnonec." {
			t.Errorf("%s: %q", end, text(job, Stdout))
		}
		h.want(`echo $A $B ${C[1]} ${D-none}`, "old kept 2 none")
	}
	dir := h.end(h.start(Command{Text: ":", Dir: "it's 文"})).Dir
	h.want(`echo "${PWD##*/}"`, "it's 文")
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		t.Errorf("a native program cannot open %q", dir)
	}
	for want, c := range map[string]Command{
		"nowhere": {Dir: "nowhere"}, "NUL": {Text: "echo \x00"}, "4 MiB": {Text: strings.Repeat(":", MaxCommand+1)},
		"a b": {Env: map[string]*string{"a b": nil}}, "UID": {Env: map[string]*string{"UID": nil}},
	} {
		if _, err := h.Start(context.Background(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
	h.want("t-count <<'E'\n"+strings.Repeat("é\\'x", 200_000)+"\nE", "1000001")
}

func TestCommandNeverRunsInAnotherDirectoryThanItWasJudgedIn(t *testing.T) {
	h := start(t, withFolder(t, "gone"))
	dir := h.run("cd gone").Result().Dir
	if err := h.Rewrap(nil); err != nil {
		t.Fatal(err)
	}
	h.eventually("the folder is removed", func() bool { return os.Remove(dir) == nil })
	if _, err := h.Start(context.Background(), Command{Text: ":"}); err == nil || !strings.Contains(err.Error(), "no longer exists") {
		t.Errorf("got %v", err)
	}
	h.want("echo on", "on")
}

func withProfile(t *testing.T, name, text string) func(*Options) {
	return func(o *Options) {
		if err := os.WriteFile(filepath.Join(environment(o.Env).get("HOME"), name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestProfileIsReadOnceAndSecretsAreWithheld(t *testing.T) {
	h := start(t, withProfile(t, ".bashrc", `echo noise; read x; echo once >>~/count; cd /; set -e; trap 'echo bye' EXIT; fn() { echo fn; }
export MY_TOKEN=a PASSED_KEY=b PAGER=less SSH_ASKPASS=gui HF_HOME=h; readonly DB_PASSWORD=c`), func(o *Options) {
		o.Env, o.PassEnv = append(o.Env, "API_KEY=d", "AWS_REGION=r"), []string{"PASSED_KEY"}
	})
	const show = `false; echo $MY_TOKEN $DB_PASSWORD $API_KEY $SSH_ASKPASS $PASSED_KEY $PAGER $HF_HOME $AWS_REGION $(fn) $(<~/count)`
	h.want(show, "b cat h r fn once")
	if dir := h.run("exec t-args").Result().Dir; filepath.Base(dir) != filepath.Base(h.options.Dir) {
		t.Errorf("the shell is in %s", dir)
	}
	h.want(show, "b cat h r fn once")
	if got := h.Withheld(); !slices.Equal(got, []string{"API_KEY", "DB_PASSWORD", "MY_TOKEN"}) {
		t.Errorf("withheld: %q", got)
	}
}

func TestBrokenProfileIsNamed(t *testing.T) {
	for text, want := range map[string]string{"exec sh": "replaced the shell", "t-sleep 999": "did not finish"} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			_, err := start(t, withProfile(t, ".bashrc", text)).Start(context.Background(), Command{Text: ":"})
			if err == nil || !strings.Contains(err.Error(), ".bashrc") || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestGitBashTraps(t *testing.T) {
	h := start(t)
	h.want(`echo x >nul; echo y 2>NUL; echo z >&nul; echo w &>"Nul"; echo 'a >nul'`, "y\na >nul")
	if runtime.GOOS != "windows" {
		h.want("[[ -f nul ]]", "")
		return
	}
	h.want("echo *", "*")
	for command, want := range map[string][2]string{
		"cmd.exe /c echo hi":                 {"hi\r\n", "cmd //c"},
		"cmd.exe //c echo hi":                {"hi\r\n", ""},
		"t-args /PID /c/work":                {"/PID\nC:/work\n", "//PID"},
		"t-args //PID /tmp /c/work":          {"C:/work\n", ""},
		"MSYS_NO_PATHCONV=1 t-args /T /c/ok": {"/T\n/c/ok\n", ""},
	} {
		job := h.run(command)
		if hint := strings.Join(job.Result().Notes, ""); !strings.HasSuffix(text(job, Stdout), want[0]) || !strings.Contains(hint, want[1]) || (hint == "") != (want[1] == "") {
			t.Errorf("%q: %q, hint %q", command, text(job, Stdout), hint)
		}
	}
}
