package session

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// scripts must mean the same in a session as in plain bash. They run one after another in one session.
var scripts = []string{
	// The text reaches bash unchanged.
	`printf '%s\n' 'x != y'`,
	`echo "go!now"`,
	"t-count <<'E'\n" + strings.Repeat("x", 20000) + "\nE",
	`printf %s 'p\\q' | t-count`,
	"t-cat <<'E'\none\nE\necho two",
	"t-cat <<'E'\none\nE",
	`echo hi # note`,
	"t-cat <<'E'\n\tz\nE",
	"awk 'BEGIN {\n print 6*7\n}'",
	`echo "abc`,
	"echo before\nif then\necho after",
	"t-cat <<E\nbody\n  E",
	`printf %s '汉字' | t-count; echo 汉字 é 😀`,
	"echo '\x01\x7f\x1b\x1e\xff' | t-count",
	"printf %s '" + strings.Repeat("\x01\x7f\x01\x01\xff汉\\ \t", 500) + "'; x=é; echo ${#x} $LINENO",
	"echo trailing\\\n",
	`-n`,
	``,
	"\n\n# only a comment\n",
	"echo $LINENO\n\necho $LINENO",
	"shopt -s extglob\ncase ab in @(ab|c)) echo yes;; esac\nshopt -u extglob",
	"shopt -s expand_aliases\nalias hi='echo hello'\nhi there\nunalias hi",

	// Output comes back byte for byte.
	`for ((i = 0; i < 256; i++)); do printf -v o %o $i; printf "\\$o"; done`,
	`printf 'no newline'; printf 'nor here' >&2`,
	`printf 'a\r\nb\r\n10%%\r99%%\n\033[31mred\033[0m'`,
	`printf '%0500d\n' 0`,
	`printf '%0200000d\n' 0; echo FAILED; false`,
	`echo bad >&2; false`,
	`echo one >/dev/stdout; echo two >/dev/stderr`,
	`printf '\036'; printf '\036ABCDEFGHIJKLMNOP0 hB - \n\036' >&2`,
	`[[ -t 1 || -t 2 ]]; echo $?`,
	`exec > >(t-cat); echo through`,
	`t-cat < <(echo a; echo b)`,

	// Statuses.
	`(exit 3)`, `no_such_tool`, `true`, `echo $?`, `false | true; echo ${PIPESTATUS[*]}`, `exit 300`, `false; exit`, `exit nonsense`,
	`f() { false; return; }; f`, `kill -TERM $$; echo no`, `kill -INT $$; echo no`, `f() { false; return; }; f`,

	// What ends a script ends the command.
	"echo a; exit 7; echo no\necho no",
	`f() { for i in 1 2; do exit 4; done; echo no; }; f >&2; echo no`,
	"exec t-args bye\necho no",
	"exec no_such_tool\necho no",
	"set -euo pipefail\nfalse\necho no",
	`set -e`, `false; echo on`,
	"set -e; f() { (exit 5); echo no; }; f\necho no",
	`set -e; false && true`,
	`set -e; if false; then :; fi; ! true; x=$(false; echo in); echo $x`,
	`set -o pipefail; false | true`, `false | true`,
	"set -u; echo $nothing\necho no",
	"set -eu; echo $nothing\necho no",
	`echo "[$nothing]"`,
	"echo ${nothing:?unset}\necho no",
	"echo $((1 / 0)); echo no\necho next",
	`break; continue; echo on`, `return; echo on`,
	`echo 'exit 6' >lib.sh; . ./lib.sh; echo no`,

	// Traps and redirections last for their command.
	`trap 'echo bye $?' EXIT; echo hi; false`, `echo again`,
	`trap 'echo "it'\''s" $? >&2' EXIT; exit 3`,
	`trap 'exit 9' EXIT; true`,
	`trap 'false' EXIT; true`, `trap 'true; exit' EXIT; false`, `trap 'true; exit' EXIT; exit 4`,
	`trap 'echo no' EXIT; trap - EXIT`,
	`f() { local tmp=kept; trap 'echo $tmp' EXIT; exit 1; }; f`,
	`set -e; trap 'echo cleanup $?' EXIT; false; echo no`,
	`set -u; trap 'echo cleanup' EXIT; echo $nothing`,
	`echo "trap 'echo sourced' EXIT" >lib.sh; . ./lib.sh; echo first`,
	`trap 'echo err $?' ERR; f() { false; true; }; f; (exit 2)`, `false`,
	`set -e; trap 'echo err' ERR; false; echo no`,
	`trap 'exit 8' ERR; false; echo no`, `f() { false; return; }; f`,
	`f() { trap 'echo returned' RETURN; g; }; g() { echo g; }; f`, `f() { :; }; f`,
	`(trap 'echo sub >&2' EXIT; exit 2); echo $?`,
	`trap 'echo caught' INT; kill -INT $$; echo on`,
	`exec >/dev/null 2>&1; echo hidden`, `echo shown; echo too >&2`,
	`exec 3>three 7>seven 200>lock; echo x >&7`, `for fd in 3 7 200; do echo x 2>/dev/null >&$fd || echo closed; done`,
	`exec 3>&1; trap 'echo bye >&3' EXIT; exec >log; echo x`, `t-cat <log`,
	`exec > >(t-cat >log); trap 'echo bye' EXIT; echo x; (exit 2)`, "trap : EXIT; echo trailing\\\n",
	"echo 'set -e; trap \"echo t\" EXIT; false' >lib.sh", `source ./lib.sh; echo no`, `lib=./lib.sh`, `lib=./lib.sh; . "$lib"; echo no`, `. <(echo echo piped)`,
	`set -eu; trap 'echo bye' EXIT; f() { echo $nothing; }; f`,
	`exec <&-; exec >&- 2>&-`, `echo open`,
	`t-cat & wait; echo waited`,
	`(exit 3) & wait $!`,
}

func TestMeansTheSameAsAScript(t *testing.T) {
	h := start(t)
	dir := t.TempDir()
	// Bash's own messages name the script.
	own := regexp.MustCompile(`(?m)^.*(bash|script|main|lib\.sh|environment)(\.exe)?: .*\n`)
	for _, script := range scripts {
		file := filepath.Join(dir, "script")
		if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
		// An outer bash turns a death by signal into a status.
		plain := exec.Command(h.options.Bash.Path, "-c", `exec 9>&2 2>/dev/null; "$BASH" ./script 2>&9 9>&- | "$BASH" -c 't-cat'; exit $PIPESTATUS`)
		var stdout, stderr bytes.Buffer
		plain.Dir, plain.Env, plain.Stdout, plain.Stderr = dir, h.env, &stdout, &stderr
		_ = plain.Run()
		if strings.Contains(script, "/dev/stderr") { // MSYS cannot reopen the pipe that this test gave it
			stderr, plain.ProcessState = *bytes.NewBufferString("two\n"), nil
		}
		job := h.run(script)
		if got := text(job, Stdout); got != stdout.String() {
			t.Errorf("%.80q: stdout %.200q, in bash %.200q", script, got, &stdout)
		}
		if got := text(job, Stderr); own.ReplaceAllString(got, "*") != own.ReplaceAllString(stderr.String(), "*") {
			t.Errorf("%.80q: stderr %q, in bash %q", script, got, &stderr)
		}
		if got, want := job.Result(), max(0, plain.ProcessState.ExitCode()); got.ExitCode != want || got.Status != Exited || len(got.Notes) > 0 || got.Left != nil {
			t.Errorf("%.80q: %+v, in bash status %d", script, got, want)
		}
	}
	if news := h.News(); len(news) > 0 {
		t.Errorf("news: %q", news)
	}
}
