// Package session keeps one living bash: it finds it, starts it on a terminal, runs commands and jobs in it,
// keeps their output, and brings it back with its state when it ends.
//
// A program that uses it is also started again, briefly, as a helper; the packages' init functions see to that.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// MaxCommand is the longest command, in bytes.
const MaxCommand = 4 << 20

// The terminal's size, until it is resized.
const Cols, Rows = 120, 40

const keptJobs = 100 // finished ones; the store has the rest

// Options describe a session.
type Options struct {
	Name      string
	Bash      Bash
	Dir       string
	Env       []string // the client's environment; secrets are withheld from the shell
	PassEnv   []string // names of secrets that are not
	NoProfile bool     // do not read the user's start-up files
	Wrap      []string // a program, such as a sandbox, and its arguments, that bash's command line is appended to
	Store     *Store
}

// A Command is bash text and how to run it.
type Command struct {
	Text       string
	Label      string             // a summary that is fit to store; the text itself never is
	Dir        string             // a cd before the command, which lasts
	Env        map[string]*string // for this command alone; nil unsets
	Timeout    time.Duration      // how long it may live; 0 is for ever
	Background bool               // run it in a shell of its own, which starts with the session's state
	Wrap       *[]string          // with Background, replaces the session's Wrap
	TTY        bool               // stdout and stderr are the terminal
	Tag        any

	Stdin                    io.Reader // if nil, the terminal
	NoStdin                  bool      // stdin is /dev/null
	Stdout, Stderr, Terminal io.Writer // receive the output too, and hold the command up while they block

	// Queued, if set, is called once the command has its place, which no later one can take.
	Queued func()
	// Admit, if set, is called when the command's turn has come, with its id, the directory that it
	// would run in, and the shell's state. If it fails, nothing runs and Start returns its error.
	Admit func(id, dir string, state *State) error
}

// ErrClosed is returned by a session that has ended.
var ErrClosed = errors.New("the session has ended")

// BusyError says that a command did not run, and never will, because a job holds the shell.
type BusyError struct{ Job *Job }

func (e *BusyError) Error() string { return "the shell is busy with job " + e.Job.ID }

// A Session is one living bash. It is safe for concurrent use.
type Session struct {
	options Options
	env     []string
	changed notifier
	main    runner // belongs to the first in the queue

	mu         sync.Mutex
	queue      []*ticket
	holder     *Job // the first ticket's job
	state      *State
	first      *State // as the profile left it
	withheld   []string
	jobs       []*Job
	shells     map[*shell]bool // also those that only hold processes
	news       []string
	cols, rows int
	closed     bool
}

// New returns a session. Its bash starts with the first command.
func New(options Options) *Session {
	s := &Session{options: options, shells: map[*shell]bool{}, cols: Cols, rows: Rows}
	s.env, s.withheld = options.Bash.Environ(options.Env, options.PassEnv)
	s.main = runner{session: s, wrap: options.Wrap}
	return s
}

// Start runs a command when those before it have ended. If ctx's deadline passes behind another job, or that
// job is released, it returns a [BusyError]. Once the command has started, ctx has no say.
func (s *Session) Start(ctx context.Context, c Command) (*Job, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	r, leave := &s.main, func() {}
	var err error
	if c.Queued == nil {
		c.Queued = func() {}
	}
	if c.Background {
		r, err = s.aside(ctx, c)
		c.Queued()
	} else {
		leave, err = s.queueUp(ctx, c.Queued)
	}
	if err != nil {
		return nil, err
	}
	job, err := r.prepare(ctx, &c)
	if err != nil {
		r.rest()
		leave()
		return nil, err
	}
	go func() {
		defer leave()
		r.run(job, c)
		r.rest()
	}()
	return job, nil
}

// Check says what is wrong with a command, if anything, whatever the session.
func (c Command) Check() error {
	if len(c.Text) > MaxCommand {
		return fmt.Errorf("the command is %d bytes, over the limit of 4 MiB; put long text in a file", len(c.Text))
	}
	if i := strings.IndexByte(c.Text, 0); i >= 0 {
		return fmt.Errorf(`the command has a NUL byte at offset %d, which bash cannot take; use printf '\0'`, i)
	}
	for name, value := range c.Env {
		if !isVariableName(name) || internal(name) {
			return fmt.Errorf("env: %q is not a variable that can be set", name)
		}
		if value != nil && (strings.Contains(*value, "\x00") || len(*value) > MaxCommand) {
			return fmt.Errorf("env: the value of %s has a NUL byte or is over 4 MiB", name)
		}
	}
	return nil
}

// add lists a new job.
func (s *Session) add(j *Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !j.Background {
		s.holder = j
	}
	if len(s.jobs) >= keptJobs {
		if i := slices.IndexFunc(s.jobs, func(old *Job) bool { return isClosed(old.done) }); i >= 0 {
			s.jobs = slices.Delete(s.jobs, i, i+1)
		}
	}
	s.jobs = append(s.jobs, j)
	s.changed.notify()
}

// Jobs returns the running jobs and the latest finished ones, oldest first.
func (s *Session) Jobs() []*Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

// Idle reports whether no command holds the shell or waits for it.
func (s *Session) Idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue) == 0
}

// Holder returns the job that holds the shell, or nil.
func (s *Session) Holder() *Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holding() {
		return s.holder
	}
	return nil
}

// State returns the shell's state between commands, or nil if it has not started yet.
func (s *Session) State() *State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Changes names the variables that differ from how the session began.
func (s *Session) Changes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.changedFrom(s.first)
}

// FirstDir returns the directory that the session began in, as bash names it.
func (s *Session) FirstDir() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.first, &State{}).Dir
}

// Withheld names the secrets that the shell did not get, from the client or from the profile.
func (s *Session) Withheld() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.withheld)
}

// Tell adds a line to the session's news, unless it is there already.
func (s *Session) Tell(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.news, line) {
		s.news = append(s.news[max(0, len(s.news)-19):], line)
	}
}

// News returns, once, what has happened outside any command, such as the shell's death.
func (s *Session) News() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	news := s.news
	s.news = nil
	return news
}

// Changed is closed at the next start, output or end of any of the session's jobs, or at the session's end.
func (s *Session) Changed() <-chan struct{} { return s.changed.next() }

// Wake counts as a change, for a caller that keeps more about the session.
func (s *Session) Wake() { s.changed.notify() }

// SyntaxError returns bash's message if it cannot parse a command, and else "". It runs nothing of it.
func (s *Session) SyntaxError(command string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	check := exec.CommandContext(ctx, s.options.Bash.Path, "--noprofile", "--norc", "-O", "extglob", "-n")
	check.Env, check.Stdin, check.SysProcAttr = s.env, strings.NewReader(command), windowless()
	if message, _ := check.CombinedOutput(); check.ProcessState.ExitCode() == 2 {
		return string(message)
	}
	return ""
}

// Closed reports whether the session has ended.
func (s *Session) Closed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

func (s *Session) allShells() (shells []*shell) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for sh := range s.shells {
		shells = append(shells, sh)
	}
	return shells
}

// Contains reports whether a process runs inside the session.
func (s *Session) Contains(pid int) bool {
	return slices.ContainsFunc(s.allShells(), func(sh *shell) bool { return sh.tree.Contains(pid) })
}

// Size returns the size of the session's terminals.
func (s *Session) Size() (cols, rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cols, s.rows
}

// Resize sets the size of the session's terminals.
func (s *Session) Resize(cols, rows int) {
	s.mu.Lock()
	s.cols, s.rows = cols, rows
	s.mu.Unlock()
	for _, sh := range s.allShells() {
		_ = sh.tree.Resize(cols, rows) // it may just have closed
	}
	s.changed.notify()
}

// Rewrap ends the shell and all jobs. The next command starts a shell with the same state under the new Wrap.
func (s *Session) Rewrap(wrap []string) error {
	s.stopAll()
	leave, err := s.takeTurn(context.Background())
	if err != nil {
		return err
	}
	defer leave()
	s.mu.Lock()
	s.options.Wrap = wrap
	s.mu.Unlock()
	s.main.wrap, s.main.shell = wrap, nil
	s.closeShells()
	return nil
}

// Close stops the session's jobs and ends all its processes, except desktop programs.
func (s *Session) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.changed.notify()
	s.stopAll()
	s.closeShells()
}

func (s *Session) stopAll() {
	jobs := s.Jobs()
	for _, j := range jobs {
		j.Stop(Killed)
	}
	limit, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	for _, j := range jobs {
		select {
		case <-j.done:
		case <-limit.Done():
		}
	}
}

func (s *Session) closeShells() {
	var all sync.WaitGroup
	for _, sh := range s.allShells() {
		all.Go(sh.close)
	}
	all.Wait()
}
