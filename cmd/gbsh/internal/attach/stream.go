package attach

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

// A Source passes events on, in order, and returns when there will be no more.
type Source func(onEvent func(wire.Event)) error

// Follow returns the source that a daemon's answer to a request is. It takes up the connection.
func Follow(ctx context.Context, daemon *wire.Client, request wire.Request) Source {
	request.Op = wire.Follow
	return func(onEvent func(wire.Event)) error {
		_, err := daemon.Call(ctx, request, onEvent)
		if errors.Is(err, wire.ErrCutOff) {
			return errors.New("the daemon has ended, and its sessions with it; 'gbsh logs' still has their output")
		}
		return err
	}
}

// start runs a source. Output comes in small pieces, so that drawing a flood never keeps a key waiting.
func (s Source) start() (<-chan wire.Event, <-chan error) {
	events, ended := make(chan wire.Event), make(chan error, 1)
	go func() {
		ended <- s(func(e wire.Event) {
			if len(e.Data) == 0 {
				events <- e
			}
			for e.Data = range slices.Chunk(e.Data, 2<<10) {
				events <- e
			}
		})
	}()
	return events, ended
}

// printer writes a transcript to a file, line by line.
type printer struct {
	*transcript
	out     *bufio.Writer
	restore func()
}

// newPrinter keeps colours on a terminal. If bare, it leaves out commands and their ends.
func newPrinter(file *os.File, bare bool) *printer {
	palette, out := plain, bufio.NewWriter(file)
	restore, ok := useCodes(file)
	if ok {
		palette = terminalPalette()
	}
	return &printer{out: out, restore: restore, transcript: newTranscript(palette, func(l line) {
		if !bare {
			_, _ = out.WriteString(l.mark)
		}
		if !bare || l.output {
			_, _ = out.WriteString(l.text + "\n")
		}
	})}
}

// flush writes unfinished lines too, such as a prompt.
func (p *printer) flush() {
	for _, j := range p.jobs {
		j.flush()
	}
	_ = p.out.Flush()
}

// drain handles a source's events, and calls paused whenever they pause, and at their end.
func (s Source) drain(handle func(wire.Event) error, paused func()) error {
	defer paused()
	events, ended := s.start()
	for pause := time.NewTimer(time.Hour); ; {
		select {
		case e := <-events:
			if err := handle(e); err != nil {
				return err
			}
			pause.Reset(500 * time.Millisecond)
		case <-pause.C:
			paused()
		case err := <-ended:
			return err
		}
	}
}

// Stream prints a session as text, for a reader that is not a terminal.
func Stream(source Source) error {
	p := newPrinter(os.Stdout, false)
	defer p.restore()
	var told []wire.Approval
	return source.drain(func(e wire.Event) error {
		if p.apply(e); e.Session != nil {
			for _, a := range e.Session.Approvals {
				if !slices.Contains(told, a) {
					p.emit(line{text: "[waiting for 'gbsh approve': " + policy.Show(a.Command) + "]"})
				}
			}
			told = e.Session.Approvals
		}
		return p.out.Flush()
	}, p.flush)
}

// PrintSession prints commands, their output and their ends: made safe on a terminal, and else with the raw bytes.
func PrintSession(source Source) error {
	if IsTerminal(os.Stdout) {
		return Stream(source)
	}
	lineStart := true
	frame := newTranscript(plain, func(l line) {
		if !lineStart {
			fmt.Println()
		}
		fmt.Println(l.mark + l.text)
		lineStart = true
	})
	return source.drain(func(e wire.Event) (err error) {
		if len(e.Data) == 0 {
			frame.apply(e)
			return nil
		}
		_, err = os.Stdout.Write(e.Data)
		lineStart = e.Data[len(e.Data)-1] == '\n'
		return err
	}, func() {})
}

// PrintJob prints a job's stdout to stdout and the rest to stderr: made safe on a terminal, and else as raw bytes.
func PrintJob(source Source) error {
	safe := map[*os.File]*printer{}
	var printers []*printer
	for _, file := range []*os.File{os.Stdout, os.Stderr} {
		if IsTerminal(file) {
			if len(printers) == 0 { // two terminals are the same one
				printers = append(printers, newPrinter(file, true))
				defer printers[0].restore()
			}
			safe[file] = printers[0]
		}
	}
	flush := func() {
		for _, p := range printers {
			p.flush()
		}
	}
	tty := false
	return source.drain(func(e wire.Event) (err error) {
		file := os.Stderr
		if e.Stream == session.Stdout || tty {
			file = os.Stdout
		}
		switch p := safe[file]; {
		case e.Started != nil:
			tty = e.Started.TTY
			for _, p := range printers {
				p.apply(e)
			}
		case e.Skipped > 0:
			flush()
			fmt.Fprintf(os.Stderr, "gbsh: %d bytes of %s were not kept; log_stream_bytes in config.toml sets the cap\n", e.Skipped, e.Stream)
		case e.Ended != nil && e.Ended.Status == string(session.Lost):
			flush()
			fmt.Fprintln(os.Stderr, "gbsh: the job was", strings.Trim(ending(*e.Ended), "[]"))
		case len(e.Data) == 0:
		case p != nil:
			p.apply(e)
			err = p.out.Flush()
		default:
			_, err = file.Write(e.Data)
		}
		return err
	}, flush)
}
