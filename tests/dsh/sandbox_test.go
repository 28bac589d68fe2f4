package dsh

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const (
	readOnly   = "DSH_PERMISSION_MODE=read-only"
	fullAccess = "danger-full-access"
)

// underEachRunner runs a test with both of DSH's sandboxes for Linux.
func underEachRunner(t *testing.T, test func(t *testing.T, w *world), env ...string) {
	t.Run("landlock", func(t *testing.T) { test(t, newWorld(t, env...).withUser()) })
	t.Run("bwrap", func(t *testing.T) {
		w, bwrap := newWorld(t, env...).withUser(), os.Getenv("GBSH_TEST_BWRAP")
		if output, err := exec.Command(bwrap, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true").CombinedOutput(); err != nil {
			t.Skipf("bubblewrap does not work here: %s", output)
		}
		w.must(os.Remove(w.path("bin/bwrap")))
		w.must(os.Symlink(bwrap, w.path("bin/bwrap")))
		test(t, w)
	})
}

func (a *agent) escalate(command, mode string) string {
	a.Helper()
	return a.call("bash", args{"command": command, "sandbox_permissions": mode, "justification": "the test needs it"})
}

// questions checks how many approvals were asked for since the last check, and returns their reasons.
func (w *world) questions(want int) (reasons string) {
	w.Helper()
	got := len(w.asked)
	for range got {
		reasons += <-w.asked + "\n"
	}
	if got != want {
		w.Errorf("%d questions, want %d: %s", got, want, reasons)
	}
	return reasons
}

func TestReadOnlyAndEscalation(t *testing.T) {
	underEachRunner(t, func(t *testing.T, w *world) {
		p, a := w.headless()
		has(t, a.bash("A=kept; echo x > denied"), "[sandbox: file access denied under read-only mode]", "escalation available", "!unconfined")
		background := a.call("bash", args{"command": "echo x > denied", "run_in_background": true, "wait_ms": 30000})
		has(t, background, "file access denied")

		has(t, a.escalate("echo x > denied", "workspace-write"), "nobody to ask")
		w.outcomes <- "rejected"
		has(t, a.escalate("echo x > denied", "workspace-write"), "the user rejected")
		w.outcomes <- "allowed-once"
		has(t, a.escalate("echo $A > granted; A=lost; echo x > ../denied", "workspace-write"), "do not last", "denied under workspace-write mode")
		w.outcomes <- "allowed-once"
		has(t, a.escalate("echo $A > ../granted", fullAccess), "[exit code: 0]")
		has(t, w.questions(4), "escalate sandbox to workspace-write: the test needs it")
		has(t, a.bash("echo $A; echo x > denied"), "kept\n", "denied under read-only mode")

		child := p.delegate(a)
		has(t, child.bash("echo x > denied"), "denied under read-only mode", "!escalation available")
		has(t, child.escalate("echo x > denied", fullAccess), "nobody to ask")
		w.questions(0)
		if w.exists("project/denied") || w.exists("denied") || w.read("project/granted")+w.read("granted") != "kept\nkept\n" {
			t.Errorf("the files are wrong: %s", w.run("ls", ".", ".."))
		}
		has(t, w.run(gbsh, "audit", "--json"), "dsh (read-only)", "dsh (danger-full-access, escalated)")
	}, readOnly)
}

func TestModeChange(t *testing.T) {
	underEachRunner(t, func(t *testing.T, w *world) {
		_, a := w.headless()
		a.bash("A=kept; f() { echo $A; }; echo x > ../wide; sleep 600 & echo $! > left")
		a.call("bash", args{"command": "echo $$ > job; sleep 600", "run_in_background": true})
		left, background := w.pid("left"), w.pid("job")
		a.call("set_mode", args{"mode": "workspace-write"})
		w.gone(left) // with no call to gbsh
		w.gone(background)
		has(t, a.bash("f; echo x > inside; echo x > ../denied"), "kept\n", "the sandbox is now workspace-write", "jobs were ended", "file access denied")
		a.call("set_mode", args{"mode": "read-only"})
		has(t, a.bash("f; echo x > denied"), "kept\n", "the sandbox is now read-only", "file access denied")
		a.call("set_mode", args{"mode": fullAccess})
		has(t, a.bash("f; echo x > ../again"), "kept\n", "!denied")
		if !w.exists("wide") || !w.exists("again") || !w.exists("project/inside") || w.exists("denied") || w.exists("project/denied") {
			t.Errorf("the files are wrong: %s", w.run("ls", ".", ".."))
		}
	}, "DSH_PERMISSION_MODE="+fullAccess)
}

func TestLivingShellWhenConfined(t *testing.T) {
	underEachRunner(t, func(t *testing.T, w *world) {
		_, a := w.headless()
		a.want("A=kept; echo out > /dev/stdout; echo err > /dev/stderr; cat <(echo sub) <<<here -", "out\nsub\nhere\n[stderr]\nerr\n")

		left := job(t, has(t, a.bash("(sleep .2; echo late; sleep 600) &"), "left running"))
		has(t, a.call("bash_output", args{"job": left, "until": "late"}), "late\n")
		a.want("echo next", "next\n")
		has(t, a.call("bash_kill", args{"job": left}), "[killed]")

		for _, asker := range []string{`read -rp 'Name? ' n; echo "hi $n"`, `sh -c 'printf "Name? "; read n; echo "hi $n"'`} {
			asking := job(t, has(t, a.bash(asker), "Name? ", "waiting for input"))
			has(t, a.call("bash_input", args{"job": asking, "text": "Ann\n"}), "hi Ann", "[exit code: 0]")
		}
		has(t, a.call("bash", args{"command": "[[ -t 1 ]] && stty size", "tty": true}), "40 120")

		has(t, a.call("bash", args{"command": "sleep 600; echo after", "timeout_ms": 200}), "timed out", "!after")
		sleeping := job(t, a.call("bash", args{"command": "sleep 600; echo after", "wait_ms": 200}))
		has(t, a.bash("true"), "[busy", "!another session")
		has(t, a.call("bash_input", args{"job": sleeping, "keys": []string{"ctrl-c"}}), "[exit code: 130]", "!after")

		has(t, a.bash("exec true"), "!Error")
		has(t, a.bash("kill -9 $$"), "the shell ended without warning")
		has(t, a.bash("echo $A; echo x > denied"), "kept\n", "file access denied")
	}, readOnly)
}

// Bubblewrap gives each shell a /tmp of its own.
func TestDirectoryThatTheSandboxHides(t *testing.T) {
	underEachRunner(t, func(t *testing.T, w *world) {
		outside, err := os.MkdirTemp("/tmp", "gbsh")
		w.must(err)
		defer os.RemoveAll(outside)
		_, a := w.headless()
		a.bash("mkdir -p " + outside + "/sub; cd " + outside + "/sub")
		a.bash("kill -9 $$")
		if _, err := os.Stat(outside + "/sub"); err == nil {
			has(t, a.bash("pwd"), outside+"/sub\n")
		} else {
			has(t, a.bash("pwd"), w.project+"\n", "no longer exists, so the shell is in "+w.project+"]")
		}
	})
}

func TestConfinedCommandReachesNoDaemon(t *testing.T) {
	underEachRunner(t, func(t *testing.T, w *world) {
		_, a := w.headless()
		w.run(gbsh, "run", "-s", "wide", "true")
		has(t, a.bash("gbsh run -s wide 'echo x > escaped'"), "[exit code: 1]")
		has(t, a.bash("gbsh ls"), "does not serve")
		has(t, a.call("bash", args{"command": "echo x > escaped", "session": "wide"}), "Error")
		if w.exists("project/escaped") {
			t.Error("the command escaped")
		}
	}, readOnly)
}

// breakSandbox gives DSH a sandbox that fails as its Windows one does with Git Bash.
func (w *world) breakSandbox() *world {
	w.write("bin/sandbox", "#!/bin/sh\necho \"bash: *** fatal error - couldn't create signal pipe, Win32 error 5\" >&2\nexit 1\n")
	w.patch(`[{id: sandbox, config: {runnerCommand: [%q], runnerFailureSignatures: ["sandbox: "]}}]`, w.path("bin/sandbox"))
	return w
}

func TestCannotConfineAsksOnce(t *testing.T) {
	w := newWorld(t).breakSandbox().withUser()
	p, a := w.headless()
	w.outcomes <- "allowed-once"
	child := p.delegate(a)
	has(t, child.bash("echo child"), "child\n", "[unconfined")
	child.finish()
	a.await()
	has(t, a.bash("A=kept; echo x > inside"), "[unconfined")
	has(t, a.bash("echo $A"), "kept\n", "[unconfined")
	has(t, w.questions(1), "WITHOUT the sandbox")

	w.write("bin/mystery", "#!/bin/sh\necho ran\n")
	w.outcomes <- "rejected"
	has(t, a.bash("mystery"), "the user said no", "[unconfined", "!ran\n")
	w.outcomes <- "allowed-once"
	has(t, a.bash("mystery"), "ran\n", "[unconfined")
	has(t, w.questions(2), "mystery")

	a.call("set_mode", args{"mode": "read-only"})
	has(t, a.bash("echo x > denied"), "only read-only commands may run", "[unconfined")
	has(t, a.bash("echo $A; ls"), "kept\ninside\n", "[unconfined")
	w.questions(0)
}

func TestCannotConfineWithNobodyToAsk(t *testing.T) {
	w := newWorld(t).breakSandbox()
	_, a := w.headless()
	has(t, a.bash("echo x > ran"), "nothing ran", "nobody to ask", "unconfinedInSandboxedModes", "Win32 error 5")
	if w.exists("project/ran") {
		t.Error("it ran")
	}

	optIn := w.command(gbsh, "init", "dsh")
	optIn.Stdin = strings.NewReader("y\n")
	w.must(optIn.Run())
	_, a = w.headless()
	has(t, a.bash("echo x > ran; ls"), "ran\n", "[unconfined")
}
