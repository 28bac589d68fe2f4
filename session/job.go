package session

import (
	"io"
	"sync"
	"time"
)

// Stream names one of a job's outputs.
type Stream int

const (
	Stdout Stream = iota
	Stderr
	Terminal // what went to /dev/tty, and the echo of typed input
)

func (s Stream) String() string { return [...]string{"stdout", "stderr", "terminal"}[s] }

// Status says whether a job runs, or how it ended.
type Status string

const (
	Running  Status = "running"
	Exited   Status = "exited"
	TimedOut Status = "timed_out"
	Killed   Status = "killed"
	Lost     Status = "lost" // the program that ran it died first
)

// NoExitCode is the exit code of a job that runs, or whose processes were not ours to wait for.
const NoExitCode = -1

// Result is what is known of a job so far.
type Result struct {
	Status   Status
	ExitCode int
	Ended    time.Time
	Dir      string   // the directory that the command ended in, or started in while it runs
	Notes    []string // hints, and what became of the shell
	Left     *Job     // the job of the processes that the command left running
}

// A Job is a command that has started, or the processes that one left running.
type Job struct {
	ID, Session string
	Text        string // the command, cut short if it is long
	Label       string // what the journal calls it
	Dir         string // where it started
	Background  bool   // it does not hold the session's shell
	TTY         bool
	Started     time.Time
	From        *Job // the command that left these processes running, if it is such a job
	Tag         any  // the caller's own, from the command

	logs      [3]Log
	tees      [3]io.Writer
	session   *Session
	round     int // see owners
	effects   effects
	done      chan struct{}
	begun     chan struct{} // closed when bash has started the command
	beginning sync.Once
	over      chan struct{} // closed when bash has no more of it to run

	typing  sync.Mutex     // held while keys are on their way
	reached map[int]string // the names of the processes that the last Ctrl-C has dealt with

	mu          sync.Mutex
	shell       *shell
	result      Result
	released    bool
	stopped     Status        // why it is being stopped
	stopDone    chan struct{} // closed when that is done
	sealed      bool          // it is too late to stop it or to type to it
	interrupted bool          // Ctrl-C was the last key
	typed       time.Time
	wrote       time.Time
	lastLine    []byte // the end of its latest output
	probe       probe
	turns       turns
}

// Log returns one of the job's logs.
func (j *Job) Log(stream Stream) *Log { return &j.logs[stream] }

// Done is closed when the job has ended and its logs are complete.
func (j *Job) Done() <-chan struct{} { return j.done }

// Result returns the job's state just now.
func (j *Job) Result() Result {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.result
}

// Wait waits for the job's end.
func (j *Job) Wait() Result {
	<-j.done
	return j.Result()
}

// Release says that the job's caller has stopped waiting for it. While it holds the shell, other commands
// are refused rather than queued. Its output so far is put on disk.
func (j *Job) Release() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.released || j.sealed {
		return
	}
	j.released = true
	for stream := range j.logs {
		j.logs[stream].persist()
	}
	j.session.options.Store.note(j.record(j.result))
	j.session.changed.notify()
}

// Released reports whether the job was released while it ran.
func (j *Job) Released() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.released
}

func (j *Job) begin() { j.beginning.Do(func() { close(j.begun) }) }

func (j *Job) write(stream Stream, p []byte) {
	if len(p) == 0 {
		return
	}
	j.mu.Lock()
	running, tee := j.result.Status == Running, j.tees[stream]
	if running {
		j.noteTurn(stream, p)
		j.logs[stream].write(p)
		const keep = 512
		j.wrote, j.lastLine = time.Now(), append(j.lastLine, p[max(0, len(p)-keep):]...)
		j.lastLine = append(j.lastLine[:0], j.lastLine[max(0, len(j.lastLine)-keep):]...)
	}
	j.mu.Unlock()
	j.session.changed.notify()
	if running && tee != nil {
		_, _ = tee.Write(p) // the log has it in any case
	}
}

func (j *Job) setShell(sh *shell) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.shell = sh
}

func (j *Job) addNote(note string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.result.Notes = append(j.result.Notes, note)
}

// seal waits for a stop that is under way, and refuses later ones.
func (j *Job) seal() (stopped Status) {
	j.mu.Lock()
	j.sealed = true
	stopped, stopDone := j.stopped, j.stopDone
	j.mu.Unlock()
	if stopDone != nil {
		<-stopDone
	}
	return stopped
}

func (j *Job) finish(exitCode int, dir string, left *Job) {
	const interrupted = 128 + 2
	status := j.seal()
	j.mu.Lock()
	switch {
	case status != "" && exitCode != NoExitCode && exitCode != 128+9:
		exitCode = interrupted
	case status == "" && j.interrupted && (exitCode == 0 || exitCode == ctrlCStatus):
		exitCode = interrupted
	}
	if status == "" {
		status = Exited
	}
	j.result = Result{Status: status, ExitCode: exitCode, Ended: time.Now(), Dir: dir, Notes: j.result.Notes, Left: left}
	r := j.record(j.result)
	for stream := range j.logs {
		r.Logs[stream].extent, r.Logs[stream].Inline = j.logs[stream].close()
	}
	j.shell, j.tees, j.lastLine = nil, [3]io.Writer{}, nil
	j.mu.Unlock()
	j.session.options.Store.note(r)
	close(j.done)
	j.session.changed.notify()
}
