package session

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gbsh/conpty"
	"gbsh/marker"
)

// answerLimit is how long bash may take over our own code before it is given up.
const answerLimit = 20 * time.Second

var (
	errEnded  = errors.New("bash has ended")
	errSilent = errors.New("bash does not answer")
)

// A shell is one bash process on its terminal, and the channels to it.
type shell struct {
	session *Session
	tree    *conpty.Tree
	script  marker.Script
	pid     int // $$
	hostPID int // the same process as the system knows it

	control *os.File
	answers chan frame // closed once bash has ended and all that it said is read
	pipes   [2]*pipe

	lastPID, shownPID string // $! as bash has it, and as commands should see it
	processes         owners
	terminal          atomic.Pointer[Job] // who gets what is written to the terminal
	closing           sync.Once

	lastWords []byte // on the status channel, once answers is closed

	mu      sync.Mutex
	current *Job   // the latest command
	saved   []byte // the state that bash handed over as it ended
	unowned []byte // the last of the terminal's output outside any job, for error messages
}

// frame is a marker on the status channel, and the text before it.
type frame struct {
	text    []byte
	payload string
}

// startShell starts a bash that speaks the protocol and has read no start-up file.
func (s *Session) startShell(wrap []string, dir string) (_ *shell, err error) {
	sh := &shell{session: s, script: marker.Script{Nonce: marker.NewNonce()}, answers: make(chan frame, 8)}
	spec := conpty.Spec{
		Args: append(slices.Clip(wrap), s.options.Bash.Path, "--noprofile", "--norc", "-s"),
		Env:  s.env, Dir: dir, Output: sh.onTerminal,
	}
	spec.Cols, spec.Rows = s.Size()
	if spec.Stdin, sh.control, err = scriptPipe(); err != nil {
		return nil, err
	}
	status, statusIn, err := newPipe()
	if spec.Stdout = statusIn; err == nil {
		spec.ExtraFiles, err = sh.inheritedPipes()
	}
	if err == nil {
		sh.tree, err = conpty.Start(spec)
	}
	closeFiles(append(spec.ExtraFiles, spec.Stdin)...)
	if err != nil {
		sh.closePipes()
		closeFiles(status, statusIn)
		return nil, err
	}
	sh.hostPID = sh.tree.PID
	go sh.listen(status, statusIn)
	s.mu.Lock()
	s.shells[sh] = true
	closed := s.closed
	s.mu.Unlock()
	if err = ErrClosed; !closed {
		err = sh.boot()
	}
	if err != nil {
		sh.close()
		return nil, err
	}
	return sh, nil
}

func (sh *shell) boot() error {
	sh.send(sh.script.Boot(layOut + "\n" + sh.processes.roundCode()))
	hello, err := sh.answer(answerLimit)
	if err != nil {
		return sh.startError(err)
	}
	var major, minor int
	_, _ = fmt.Sscanf(hello.payload, "%d %d.%d", &sh.pid, &major, &minor)
	if _, version, _ := strings.Cut(hello.payload, " "); major*100+minor < 404 {
		return fmt.Errorf("%s is not bash 4.4 or newer (its version is %q); install one, on macOS with 'brew install bash', or set GBSH_BASH",
			sh.session.options.Bash.Path, version)
	}
	if err := sh.finishBoot(); err != nil {
		return sh.startError(err)
	}
	return nil
}

// StartError says that bash was started but did not come up, and what to do if the cause is a known one.
type StartError struct{ Message, Fix string }

func (e *StartError) Error() string { return e.Message + "; " + cmp.Or(e.Fix, "run 'gbsh doctor'") }

func (sh *shell) startError(cause error) error {
	sh.tree.Drain()
	sh.mu.Lock()
	said := plainText(sh.unowned)
	sh.mu.Unlock()
	message := fmt.Sprintf("%s did not start: %v", sh.session.options.Bash.Path, cause)
	if errors.Is(cause, errEnded) {
		message += fmt.Sprintf(" with status %#x", uint32(sh.tree.ExitCode()))
	}
	if said != "" {
		message += ", saying " + strconv.Quote(said)
	}
	var fix string
	switch {
	case strings.Contains(said, "too many consoles"):
		fix = "Git Bash has no console left: end sessions or background jobs (gbsh ls, gbsh kill), or close Git Bash windows"
	case strings.Contains(said, "error 5") || strings.Contains(message, "0xc0000142"):
		fix = "Git Bash cannot run under a restricted token or in an AppContainer: start the client, or at least gbsh, outside its sandbox"
	}
	return &StartError{message, fix}
}

// listen reads the status channel. As children inherit it, its end is a marker of our own.
func (sh *shell) listen(status, statusIn *os.File) {
	const gone = "gone"
	defer close(sh.answers)
	defer closeFiles(status)
	go func() {
		<-sh.tree.Exited()
		_, _ = statusIn.Write(sh.script.Nonce.Marker(gone))
		closeFiles(statusIn)
	}()
	scanner, buffer := marker.NewScanner(sh.script.Nonce), make([]byte, 16<<10)
	for text := []byte(nil); ; {
		n, err := status.Read(buffer)
		if err != nil {
			return
		}
		for chunk := buffer[:n]; ; text = nil {
			output, payload, rest, found := scanner.Scan(chunk)
			if text, chunk = append(text, output...), rest; !found {
				break
			}
			if payload == gone {
				sh.lastWords = text
				return
			}
			sh.onFrame(frame{text, payload})
		}
	}
}

func (sh *shell) onFrame(f frame) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	switch {
	case strings.HasPrefix(f.payload, marker.Started):
		if f.payload == marker.Started+sh.current.ID {
			sh.current.begin()
		}
	case f.payload == marker.Saved:
		sh.saved = f.text
	case len(sh.answers) < cap(sh.answers):
		sh.answers <- f
	}
}

func (sh *shell) onTerminal(p []byte) {
	if job := sh.terminal.Load(); job != nil {
		job.write(Terminal, p)
		// Programs that ask the terminal about itself wait for the answer.
		for query, answer := range terminalAnswers {
			if bytes.Contains(p, []byte(query)) {
				go job.answerQuery(answer)
			}
		}
		return
	}
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.unowned = append(sh.unowned[max(0, len(sh.unowned)-2000):], p...)
}

var terminalAnswers = map[string]string{"\x1b[c": conpty.Identity, "\x1b[0c": conpty.Identity, "\x1b[6n": "\x1b[1;1R"}

// send continues bash's script. If bash has ended, the wait for its answer says so.
func (sh *shell) send(script []byte) {
	control := sh.control
	write := func() { _, _ = control.Write(script) }
	if len(script) > 4000 {
		go write() // more than a pipe is sure to hold
	} else {
		write()
	}
}

func (sh *shell) answer(limit time.Duration) (frame, error) {
	select {
	case f, ok := <-sh.answers:
		if !ok {
			return f, errEnded
		}
		return f, nil
	case <-time.After(limit):
		sh.kill()
		return frame{}, errSilent
	}
}

// ask runs code of our own, and returns what it printed.
func (sh *shell) ask(code string) ([]byte, marker.End, error) {
	sh.send(sh.script.Ask(code))
	f, err := sh.answer(answerLimit)
	return f.text, marker.ParseEnd(f.payload), err
}

// run runs a command with its output going to job. It fails if bash ends first.
func (sh *shell) run(job *Job, c marker.Command) (end marker.End, err error) {
	nonce := marker.NewNonce()
	c.ID = job.ID
	part, lead := sh.script.Run(c, nonce)
	sh.send(part)
	sh.pipes[Stdout].pump(job, nonce, len(lead))
	sh.pipes[Stderr].pump(job, nonce, 0)
	for _, p := range sh.pipes {
		select {
		case <-p.idle:
		case <-sh.tree.Exited():
			return end, errEnded
		}
		if p.eof {
			<-sh.tree.Exited() // it may have become another program, which closed its output
			return end, errEnded
		}
	}
	return marker.ParseEnd(sh.pipes[Stdout].payload), nil
}

// epitaph waits until an ended bash has been heard out, and returns its status and any state that it handed over.
func (sh *shell) epitaph() (status int, saved []byte) {
	for range sh.answers {
	}
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return exitStatus(sh.tree.ExitCode()), sh.saved
}

// kill ends bash at once.
func (sh *shell) kill() {
	if !isClosed(sh.tree.Exited()) {
		conpty.Kill(sh.hostPID)
	}
}

// retire ends bash, and closes its terminal when the last process on it has gone.
func (sh *shell) retire() {
	sh.kill()
	go func() {
		<-sh.tree.Exited()
		for left := sh.tree.Processes(); len(left) > 0; left = sh.tree.Processes() {
			conpty.Wait(left[0].PID)
		}
		sh.close()
	}()
}

func (sh *shell) close() {
	sh.closing.Do(func() {
		sh.kill() // asked politely, it would first save its state
		sh.tree.Close()
		sh.closePipes()
		sh.session.mu.Lock()
		defer sh.session.mu.Unlock()
		delete(sh.session.shells, sh)
	})
}
