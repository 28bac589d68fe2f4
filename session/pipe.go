package session

import (
	"os"
	"sync"
	"sync/atomic"

	"gbsh/marker"
)

// The shell's descriptors for output, and for a command's own stdin.
const stdoutFD, stderrFD, stdinFD = 4, 5, 6

// A pipe carries one of the shell's output streams. It is read only while a command runs.
type pipe struct {
	file   *os.File
	stream Stream
	to     atomic.Pointer[Job]
	busy   atomic.Bool // it is handing output on, not waiting for more

	idle    chan struct{} // closed when the pump has stopped; then the fields below can be read
	payload string
	rest    []byte // what came after the marker
	eof     bool
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// pump starts to copy output to job, up to the marker with this nonce or the pipe's end.
// The first lead bytes are not output, but say that the job has begun.
func (p *pipe) pump(job *Job, nonce marker.Nonce, lead int) {
	idle := make(chan struct{})
	p.idle = idle
	p.to.Store(job)
	go func() {
		defer close(idle)
		small, scanner := [2048]byte{}, marker.NewScanner(nonce)
		for chunk, buffer := p.rest, small[:]; ; {
			output, payload, rest, found := scanner.Scan(chunk)
			if n := min(lead, len(output)); n > 0 {
				output, lead = output[n:], lead-n
				job.begin()
			}
			p.deliver(output)
			if found {
				p.payload, p.rest = payload, append([]byte(nil), rest...)
				return
			}
			if len(chunk) == len(small) && len(buffer) == len(small) { // a flood
				large := buffers.Get().(*[256 << 10]byte)
				defer buffers.Put(large)
				defer widen(p.file)()
				buffer = large[:]
			}
			n, err := p.file.Read(buffer)
			if chunk = buffer[:n]; err != nil {
				p.deliver(scanner.Flush())
				p.rest, p.eof = nil, true
				return
			}
		}
	}()
}

func (p *pipe) deliver(output []byte) {
	p.busy.Store(true)
	p.to.Load().write(p.stream, output)
	p.busy.Store(false)
}

// handOver gives all that is still to come to job, and closes the pipe at its end.
func (p *pipe) handOver(job *Job) {
	p.to.Store(job)
	if isClosed(p.idle) {
		p.pump(job, marker.NewNonce(), 0)
	}
	go func() {
		<-p.idle
		closeFiles(p.file)
	}()
}

// takePipes takes the output pipes from the shell.
func (sh *shell) takePipes() [2]*pipe {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	pipes := sh.pipes
	sh.pipes = [2]*pipe{}
	return pipes
}

func (sh *shell) setPipes(stdout, stderr *os.File) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.pipes = [2]*pipe{{file: stdout, stream: Stdout}, {file: stderr, stream: Stderr}}
}

func (sh *shell) closePipes() {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	closeFiles(sh.control)
	for _, p := range sh.pipes {
		if p != nil {
			closeFiles(p.file)
		}
	}
}

// renewPipes gives the shell new output pipes, as processes that it left behind hold the old ones.
func (sh *shell) renewPipes() error {
	files, err := sh.newPipes(stdoutFD, stderrFD)
	if err == nil {
		sh.setPipes(files[0], files[1])
	}
	return err
}

// newPipes has the shell open a pipe on each descriptor, and returns the other ends.
func (sh *shell) newPipes(fds ...int) ([]*os.File, error) {
	files, err := sh.connect(fds)
	if err != nil {
		closeFiles(files...)
		return nil, err
	}
	pid, _, err := sh.ask(marker.KeepLastPID(sh.shownPID) + `;\builtin printf %s "$!"`)
	sh.lastPID = string(pid)
	return files, err
}
