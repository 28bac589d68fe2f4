package session

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gbsh/marker"
)

const jobsUnlisted = "its background jobs run on, but `jobs` and `wait` no longer know them"

// ready sees to it that the runner has a living shell.
func (r *runner) ready() error {
	if r.shell != nil && !isClosed(r.shell.tree.Exited()) {
		return nil
	}
	if r.shell != nil {
		status, _ := r.shell.epitaph()
		r.session.Tell(fmt.Sprintf("the shell had died (status %d); a new one has its directory, variables, functions, aliases and options", status))
		r.abandon()
	}
	if r.state == nil {
		return r.boot()
	}
	dir := r.state.Dir
	for _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	sh, err := r.session.startShell(r.wrap, dir)
	if err != nil {
		return err
	}
	r.shell = sh
	if err = r.restore(dir); err != nil {
		sh.close()
		r.shell = nil
		return fmt.Errorf("a new shell cannot take this session's state (%w); reset the session", err)
	}
	return nil
}

// restore gives a new shell the runner's state.
func (r *runner) restore(dir string) error {
	sh, state := r.shell, r.state
	code := marker.Tidy + "\n" + state.code(r.session.env) + "\n"
	if sh.shownPID = r.lastPID; sh.shownPID != sh.lastPID {
		code += marker.KeepLastPID(sh.shownPID) + "\n"
	}
	defer sh.processes.adopt(sh)
	err := r.refresh(code, nil)
	if err == nil && r.state.Dir != state.Dir {
		// A sandbox with a /tmp of its own may lack dir too, and would leave the shell in the user's home.
		err = r.refresh(cdCode(dir)+"||"+cdCode(r.session.options.Dir)+"\n", []string{"PWD", "OLDPWD"})
		if !r.once {
			r.session.Tell(fmt.Sprintf("%s no longer exists, so the shell is in %s", state.Dir, r.state.Dir))
		}
	}
	return err
}

// abandon gives up the shell. Its processes stay on their terminal.
func (r *runner) abandon() {
	if r.shell.processes.lingering() {
		r.session.Tell("the shell was restarted with its state; " + jobsUnlisted)
	}
	r.lastPID = r.shell.shownPID
	r.shell.retire()
	r.shell = nil
}

// inherit takes the state that an ending shell saved, less what was for the command alone. It reports whether there was any.
func (r *runner) inherit(saved []byte, before *State, c Command) bool {
	state, err := parseState(saved, before)
	if err == nil {
		r.setState(state.withVariablesOf(before, slices.Collect(maps.Keys(c.Env))))
	}
	return err == nil
}

// salvage takes what it can from a shell that failed just after a command, before its state was copied.
func (r *runner) salvage(job *Job, before *State, c Command, cause error) {
	r.shell.kill()
	_, saved := r.shell.epitaph()
	if !r.inherit(saved, before, c) {
		r.session.Tell(fmt.Sprintf("after job %s, %v; a new shell has its state, but that job's own changes may be missing", job.ID, cause))
	}
}

// replace moves a job that never began from a dead shell to a new one.
func (r *runner) replace(job *Job, hasStdin bool) bool {
	dead, dir := r.shell, r.state.Dir
	dead.kill()
	dead.epitaph()
	if p := dead.pipes[Stdout]; p != nil && p.idle != nil && !isClosed(job.begun) {
		closesWithin(p.idle, time.Second) // it may yet bring word that the job began
	}
	if isClosed(job.begun) || hasStdin || job.stopping() {
		return false
	}
	if err := r.ready(); err != nil || r.state.Dir != dir {
		if r.shell != nil {
			r.abandon()
		}
		r.shell = dead
		return false
	}
	job.setShell(r.shell)
	return true
}

// recover finishes a job that has ended its shell, and takes over the state that the shell handed on.
func (r *runner) recover(job *Job, before *State, c Command) {
	sh := r.shell
	sh.kill()
	status, saved := sh.epitaph()
	switch {
	case r.once || r.session.Closed():
	case !isClosed(job.begun):
		job.addNote("the shell died before the command began, so it did not run")
	case !r.inherit(saved, before, c):
		r.setState(before)
		job.addNote("the shell ended without warning; a new one has the directory, variables, functions, aliases and options " +
			"from before this command, whose own changes to them may be missing")
	}
	sh.settle(job)
	// The pipes end with their last writer, and processes that stay are given a moment.
	patience := 2 * time.Second
	if sh.processes.owns(job) {
		patience = 50 * time.Millisecond
	}
	for _, p := range sh.pipes {
		for p != nil && p.idle != nil && !closesWithin(p.idle, patience) && p.busy.Load() && !sh.processes.owns(job) {
		}
	}
	if !bytes.Contains(sh.lastWords, []byte{0}) && isClosed(job.begun) { // an EXIT trap that we could not see, and no part of a dump
		job.write(Stdout, sh.lastWords)
	}
	sh.tree.Drain()
	left := sh.leftovers(job)
	sh.terminal.Store(left)
	if !r.once {
		r.abandon()
	}
	job.finish(status, r.state.Dir, left)
}
