package dsh

import "testing"

func TestSubagent(t *testing.T) {
	w := newWorld(t)
	p, a := w.headless()
	a.bash("A=parent")
	child := p.delegate(a)
	child.want(`echo "${A-unset} $DSH_SESSION_ID"; A=child; echo $$ > shell`, "unset "+child.id+"\n")
	child.want("echo $A", "child\n")
	if sessions := w.sessions(); len(sessions) != 2 {
		t.Errorf("the sessions are %v", sessions)
	}
	child.finish()
	a.await()
	w.gone(w.pid("shell"))
	a.want("echo $A", "parent\n")

	// Also when DSH dies.
	p.delegate(a).bash("echo $$ > second")
	w.must(p.cmd.Process.Kill())
	w.gone(w.pid("second"))
	w.eventually("only the parent's session", func() bool { return len(w.sessions()) == 1 })
}

func TestBackgroundJob(t *testing.T) {
	w := newWorld(t)
	_, a := w.headless()
	a.bash("A=inherited")
	id := job(t, a.call("bash", args{"command": "until [[ -e go ]]; do sleep .01; done; echo $A; echo $$ > job; sleep 600", "run_in_background": true}))
	a.want("touch go; echo free", "free\n")
	has(t, a.call("bash_output", args{"job": id, "until": "inherited"}), "inherited\n", "is running")
	pid := w.pid("job")
	has(t, a.call("bash_kill", args{"job": id}), "[killed]")
	w.gone(pid)
}

func TestCancel(t *testing.T) {
	w := newWorld(t)
	p := w.web()
	a := p.open("standard")
	a.begin("bash", args{"command": "A=kept; sh -c 'echo $$ > sleeper; exec sleep 600'; touch after"})
	pid := w.pid("sleeper")
	p.rpc("session.cancel", args{"sessionId": a.id})
	w.gone(pid)
	p.prompt(a.id)
	a.await()
	a.want("echo $A; ls", "kept\nsleeper\n")
}

func TestResume(t *testing.T) {
	w := newWorld(t)
	p := w.web()
	a := p.open("standard")
	has(t, a.bash(`A=kept; echo $$ > shell; sleep 600 &`), "left running")
	restart := func() {
		p.stop()
		p = w.web()
		p.prompt(a.id)
		a.await()
	}
	restart()
	has(t, a.bash(`echo $A; [[ $$ == $(<shell) ]] && kill -0 $! && echo same`), "kept\nsame\n", "[resumed session project", "!restarted")
	has(t, p.open("standard").bash(`echo "${A-unset}"`), "unset", "!resumed", "!new shell")

	w.run(gbsh, "kill", "project")
	restart()
	has(t, a.bash(`echo "${A-unset}"`), "unset", "this is a new shell")
}
