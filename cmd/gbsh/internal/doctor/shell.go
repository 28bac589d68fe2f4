package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gbsh/marker"
	"gbsh/session"
)

// patience is how long any one step of a test may take.
const patience = 8 * time.Second

// shell is a scratch session, with the steps that tests are made of.
type shell struct {
	*session.Session
	ctx   context.Context
	dir   string
	child string // what CHILD stands for in a command
}

func (e *exam) startShell(options session.Options) (*shell, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	sh := &shell{session.New(options), e, options.Dir, marker.Quote(filepath.ToSlash(self)) + " doctor --" + ChildFlag}
	defer context.AfterFunc(e, sh.Close)() // a profile that hangs heeds no context
	if err := sh.expect("echo ready", "ready\n"); err != nil {
		sh.Close()
		return nil, err
	}
	return sh, nil
}

func (sh *shell) start(c session.Command) (*session.Job, error) {
	c.Text = strings.ReplaceAll(c.Text, "CHILD", sh.child)
	return sh.Start(sh.ctx, c)
}

// await waits for something to be true of a job. If it never is, the job is stopped, to free the shell.
func (sh *shell) await(job *session.Job, what string, holds func() bool) error {
	ctx, cancel := context.WithTimeout(sh.ctx, patience)
	defer cancel()
	for change := sh.Changed(); !holds(); change = sh.Changed() {
		select {
		case <-change:
		case <-time.After(20 * time.Millisecond): // not all that is awaited is announced
		case <-ctx.Done():
			job.Stop(session.Killed)
			return fmt.Errorf("waited in vain for %s: %s", what, describe(job))
		}
	}
	return nil
}

func (sh *shell) awaitOutput(job *session.Job, stream session.Stream, text string) error {
	return sh.await(job, fmt.Sprintf("%q", text), func() bool { return strings.Contains(output(job, stream), text) })
}

func (sh *shell) awaitEnd(job *session.Job) error {
	return sh.await(job, "the command's end", func() bool { return job.Result().Status != session.Running })
}

func (sh *shell) run(command string) (*session.Job, error) {
	job, err := sh.start(session.Command{Text: command})
	if err == nil {
		err = sh.awaitEnd(job)
	}
	return job, err
}

// expect runs a command that must succeed, and print just this.
func (sh *shell) expect(command, stdout string) error {
	job, err := sh.start(session.Command{Text: command})
	if err != nil {
		return err
	}
	return sh.ends(job, 0, stdout, "")
}

// ends waits for a job that must end like this.
func (sh *shell) ends(job *session.Job, code int, stdout, stderr string) error {
	if err := sh.awaitEnd(job); err != nil {
		return err
	}
	for stream, want := range []string{session.Stdout: stdout, session.Stderr: stderr} {
		if got := output(job, session.Stream(stream)); got != want {
			at := 0
			for at < min(len(got), len(want)) && got[at] == want[at] {
				at++
			}
			return fmt.Errorf("%v has %q at byte %d in place of %q: %s", session.Stream(stream), clip(got[at:]), at, clip(want[at:]), describe(job))
		}
	}
	if got := job.Result().ExitCode; got != code {
		return fmt.Errorf("the exit code should be %d: %s", code, describe(job))
	}
	return nil
}

func output(job *session.Job, stream session.Stream) string {
	data, _ := job.Log(stream).Read(0, 1<<20)
	return string(data)
}

func describe(job *session.Job) string {
	result := job.Result()
	text := string(result.Status)
	if result.ExitCode != session.NoExitCode {
		text += fmt.Sprint(" with ", result.ExitCode)
	}
	for _, stream := range []session.Stream{session.Stdout, session.Stderr, session.Terminal} {
		if said := output(job, stream); said != "" {
			text += fmt.Sprintf(", %v %q", stream, clip(said))
		}
	}
	return text
}

// clip shortens what a program said. Secrets are hidden first, as half of one would not be recognised.
func clip(text string) string { return fmt.Sprintf("%.100s", hideSecrets()(text)) }
