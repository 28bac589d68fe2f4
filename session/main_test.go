package session

import (
	"context"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"gbsh/tests/tools"
)

const patience = 20 * time.Second

var toolDir string

func TestMain(m *testing.M) {
	tools.Main()
	var err error
	if toolDir, err = os.MkdirTemp("", "tools"); err == nil {
		err = tools.Install(toolDir)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(toolDir) //nolint:errcheck // a temporary folder
	m.Run()
}

type harness struct {
	*Session
	t testing.TB
}

func start(t testing.TB, change ...func(*Options)) harness {
	t.Helper()
	options := Options{Name: "test", Dir: t.TempDir(), Env: tools.Env(t.TempDir(), toolDir), Store: NewStore(t.TempDir())}
	var err error
	if options.Bash, err = FindBash(os.Getenv("GBSH_BASH"), options.Env); err != nil {
		t.Fatal(err)
	}
	for _, f := range change {
		f(&options)
	}
	h := harness{New(options), t}
	t.Cleanup(func() {
		h.Close()
		options.Store.Close()
	})
	return h
}

func (h harness) start(c Command) *Job {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	job, err := h.Start(ctx, c)
	if err != nil {
		h.t.Fatalf("%q: %v", c.Text, err)
	}
	return job
}

func (h harness) end(job *Job) Result {
	h.t.Helper()
	if !closesWithin(job.Done(), patience) {
		h.t.Fatalf("%q hangs, after %q %q %q", job.Text, text(job, Stdout), text(job, Stderr), text(job, Terminal))
	}
	return job.Result()
}

func (h harness) run(command string) *Job {
	h.t.Helper()
	job := h.start(Command{Text: command})
	h.end(job)
	return job
}

// want runs a command that must succeed and print stdout, with a newline unless that is empty.
func (h harness) want(command, stdout string) {
	h.t.Helper()
	job := h.run(command)
	if got := strings.TrimSuffix(text(job, Stdout), "\n"); got != stdout || job.Result().ExitCode != 0 {
		h.t.Errorf("%.80q: got %q, status %d, stderr %q; want %q", command, got, job.Result().ExitCode, text(job, Stderr), stdout)
	}
}

func (h harness) eventually(what string, holds func() bool) {
	h.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.t.Fatalf("never happened: %s", what)
		}
	}
}

// pid waits for the "pid=N" that a job, or what it left running, prints.
func (h harness) pid(job *Job) (pid int) {
	h.t.Helper()
	h.eventually("a pid from "+job.Text, func() bool {
		output := text(job, Stdout)
		if left := job.Result().Left; left != nil {
			output += text(left, Stdout)
		}
		if match := regexp.MustCompile(`pid=(\d+)\s`).FindStringSubmatch(output); match != nil {
			pid, _ = strconv.Atoi(match[1])
		}
		return pid != 0
	})
	return pid
}

func text(job *Job, stream Stream) string {
	data, _ := job.Log(stream).Read(0, 1<<30)
	return string(data)
}

func BenchmarkEcho(b *testing.B) {
	h := start(b)
	h.run(":")
	for b.Loop() {
		h.run("echo hi")
	}
}
