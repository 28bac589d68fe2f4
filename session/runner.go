package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gbsh/marker"
)

// A runner runs one command at a time in a shell, and replaces that shell when it ends.
// It keeps an exact copy of the shell's state, which every new shell starts from.
type runner struct {
	session *Session
	wrap    []string
	once    bool // it is for one background command
	shell   *shell
	state   *State
	lastPID string // $! of the shell before
}

// prepare does all that can refuse a command, and returns its job.
func (r *runner) prepare(ctx context.Context, c *Command) (*Job, error) {
	s := r.session
	if r.state == nil {
		if err := r.ready(); err != nil {
			return nil, err
		}
	}
	dir, err := r.directory(c.Dir)
	if err != nil {
		return nil, err
	}
	for name := range c.Env {
		if r.state.readOnly(name) {
			return nil, fmt.Errorf("env: %s is read-only in this shell", name)
		}
	}
	job := s.options.Store.newJob()
	if c.Admit != nil {
		if err := c.Admit(job.ID, dir, r.state); err != nil {
			return nil, err
		}
	}
	if job.Dir = dir; c.Dir != "" {
		c.Dir = dir
	}
	// A caller that will not wait for a background job need not wait for its shell either.
	if deadline, ok := ctx.Deadline(); !r.once || !ok || time.Now().Before(deadline) {
		if err := r.enter(c.Dir); err != nil {
			return nil, err
		}
	}
	if ctx.Err() == context.Canceled {
		return nil, ctx.Err()
	}
	job.session, job.shell, job.Session, job.Tag = s, r.shell, s.options.Name, c.Tag
	job.Text, job.Label, job.Background, job.TTY = strings.Clone(c.Text[:min(len(c.Text), 8<<10)]), c.Label, c.Background, c.TTY
	job.tees = [3]io.Writer{c.Stdout, c.Stderr, c.Terminal}
	job.effects = analyse(c, r.state, s.options.Bash, r.shell == nil || r.shell.lastPID != r.shell.shownPID)
	job.result = Result{Status: Running, ExitCode: NoExitCode, Dir: dir, Notes: job.effects.hints}
	job.Started, job.begun, job.over = time.Now(), make(chan struct{}), make(chan struct{})
	s.add(job)
	return job, nil
}

// directory returns the folder that a command asks for, or else the shell's.
func (r *runner) directory(asked string) (string, error) {
	if asked == "" {
		return r.state.Dir, nil
	}
	dir := r.session.options.Bash.NativePath(asked, r.session.env)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.state.Dir, dir)
	}
	if info, err := os.Stat(dir); err != nil {
		return "", fmt.Errorf("cwd %q: %w", asked, errors.Unwrap(err))
	} else if !info.IsDir() {
		return "", fmt.Errorf("cwd %q is not a directory", asked)
	}
	return filepath.Clean(dir), nil
}

// enter readies the shell, in dir if that is set.
func (r *runner) enter(dir string) error {
	was := r.state.Dir
	if err := r.ready(); err != nil {
		return err
	}
	if dir == "" && r.state.Dir != was { // the command was judged there, and may do harm anywhere else
		return fmt.Errorf("the command did not run: %s no longer exists; give a cwd", was)
	} else if dir == "" {
		return nil
	}
	_, end, err := r.shell.ask(cdCode(dir))
	if err == nil && end.Status != 0 {
		return fmt.Errorf("cwd: bash cannot enter %s", dir)
	}
	if err != nil {
		return err
	}
	return r.refresh("", []string{"PWD", "OLDPWD"})
}

// run takes a job to its end, and then brings the copy of the state up to date.
func (r *runner) run(job *Job, c Command) {
	if c.Timeout > 0 {
		defer time.AfterFunc(c.Timeout, func() { job.Stop(TimedOut) }).Stop()
	}
	if r.shell == nil {
		if err := r.enter(c.Dir); err != nil {
			const cannotRun = 126
			job.addNote(err.Error())
			close(job.over)
			job.finish(cannotRun, job.Dir, nil)
			return
		}
		job.setShell(r.shell)
	}
	before := r.state
	end, err := r.execute(job, c)
	if err != nil && !isClosed(job.begun) && r.replace(job, c.Stdin != nil) {
		end, err = r.execute(job, c) // the shell had died just before, unnoticed
	}
	close(job.over)
	job.seal()
	sh, forked := r.shell, true
	if err == nil {
		forked, err = r.collect(job)
	}
	if err != nil {
		r.recover(job, before, c)
		return
	}
	usedTerminal := forked || job.effects.redirects || job.TTY || !job.lastTyped().IsZero()
	if usedTerminal {
		sh.tree.Drain()
	}
	left := sh.leftovers(job)
	bequeathed := left != nil && (job.TTY || r.once) // the terminal is now that job's
	if sh.terminal.Store(nil); bequeathed {
		sh.terminal.Store(left)
	}
	job.finish(end.Status, r.state.Dir, left)
	if r.once {
		return
	}
	// The caller has its result. The rest is done while it reads it.
	if err := r.tidy(job, c, end, before, left); err != nil {
		r.salvage(job, before, c, err)
	} else if !bequeathed && r.mend(end, left) == nil && (!usedTerminal || sh.resetTerminal(job)) {
		return
	}
	r.abandon()
}

// execute runs the command and then its EXIT trap. It fails if the shell ends.
func (r *runner) execute(job *Job, c Command) (end marker.End, err error) {
	sh, e := r.shell, job.effects
	command := marker.Command{
		Text: c.Text, TTY: c.TTY, Plain: r.plain(), Inert: !e.active,
		Untidy: e.untidy, Traps: e.traps, Errexit: e.errexit, Watch: e.watch, Xtrace: e.xtrace || e.wild, Untraced: e.untraced, Whole: e.whole,
	}
	if len(c.Env) > 0 {
		if _, _, err := sh.ask(exportCode(c.Env)); err != nil {
			return end, err
		}
	}
	if c.NoStdin {
		command.Stdin = "</dev/null"
	} else if c.Stdin != nil {
		files, err := sh.newPipes(stdinFD)
		if err != nil {
			return end, err
		}
		command.Stdin = fmt.Sprintf("<&%d %[1]d<&-", stdinFD)
		go func() {
			_, _ = io.Copy(files[0], c.Stdin) // the command need not read it all
			closeFiles(files...)
		}()
	}
	sh.begin(job)
	if job.stopping() {
		command.Text = ""
	}
	if end, err = sh.run(job, command); err != nil || !e.traps {
		return end, err
	}
	output, _, err := sh.ask(marker.ShowExitTrap)
	if command.Text = marker.ExitTrap(string(output)); err != nil || command.Text == "" {
		return end, err
	}
	// The trap changes the status only by calling exit, or by failing under set -e.
	command.After, command.Text = &end, command.Text+fmt.Sprintf("\n\\__gbsh_return %d&&\\builtin :", end.Status)
	return sh.run(job, command)
}

func (r *runner) plain() bool {
	return r.shell.shownPID == "" && strings.Contains(r.state.variables["BASHOPTS"], "expand_aliases") && r.state.variables["TIMEFORMAT"] == ""
}

// collect gathers the output of the processes that outlast a command briefly, and learns its directory.
func (r *runner) collect(job *Job) (forked bool, err error) {
	sh, e := r.shell, job.effects
	forked, alive := sh.tree.Census()
	if alive || sh.processes.owns(job) {
		sh.settle(job)
	}
	if forked {
		if _, err := sh.run(job, marker.Command{Plain: r.plain() && !e.untidy && !job.TTY}); err != nil {
			return forked, err
		}
	}
	if e.moves {
		err = r.refresh("", nil)
	}
	return forked, err
}

// tidy ends what was for the command alone, and copies the state that it left.
func (r *runner) tidy(job *Job, c Command, end marker.End, before *State, left *Job) error {
	sh, e := r.shell, job.effects
	var code []string
	if e.untidy {
		code = append(code, marker.Tidy)
	}
	if end.LastPID != sh.lastPID {
		sh.lastPID, sh.shownPID = end.LastPID, end.LastPID
	}
	if left != nil {
		code = append(code, marker.NoteJobs, sh.processes.roundCode())
	}
	if c.Stdin != nil {
		code = append(code, fmt.Sprintf(`\command exec %d<&-`, stdinFD))
	}
	if len(c.Env) > 0 {
		code = append(code, before.restoreCode(slices.Collect(maps.Keys(c.Env))))
	}
	var err error
	switch prefix := strings.Join(append(code, ""), "\n"); {
	case e.wild:
		err = r.refreshAll(prefix)
	case prefix != "" || len(e.names) > 0:
		err = r.refresh(prefix, e.names)
	}
	return err
}

// mend makes the shell ready for the next command.
func (r *runner) mend(end marker.End, left *Job) (err error) {
	if end.InTrap {
		err = r.shell.leaveTrap()
	}
	if err == nil && left != nil {
		err = r.shell.renewPipes()
	}
	return err
}

func (sh *shell) leaveTrap() error {
	_, end, err := sh.ask(marker.LeaveTrap)
	if err == nil {
		_, _, err = sh.ask(marker.Tidy)
	}
	if err == nil && end.InTrap {
		return errors.New("this bash cannot leave a trap")
	}
	return err
}

// rest is called when the runner has nothing to do. It readies the next shell, or retires the last.
func (r *runner) rest() {
	switch {
	case r.once && r.shell != nil:
		r.shell.retire()
	case !r.once && r.shell == nil && r.state != nil:
		_ = r.ready() // the next command tries again, and reports it
	}
}

// begin makes job the one that the shell runs.
func (sh *shell) begin(job *Job) {
	sh.processes.begin(sh, job)
	sh.terminal.Store(job)
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.saved, sh.current = nil, job
}
