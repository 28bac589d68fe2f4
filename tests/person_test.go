package tests

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/vt"
	"golang.org/x/term"

	"gbsh/conpty"
)

const onTerminal, noStdin = "-on-terminal", "-on-terminal-without-stdin"

// The test binary stands in for a person's shell: it runs gbsh on its terminal, and reports on stdout.
func init() {
	if len(os.Args) < 3 || os.Args[1] != onTerminal && os.Args[1] != noStdin {
		return
	}
	inName, outName := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		inName, outName = "CONIN$", "CONOUT$"
	}
	in, err1 := os.OpenFile(inName, os.O_RDWR, 0)
	out, err2 := os.OpenFile(outName, os.O_RDWR, 0)
	modes := func() [2]*term.State {
		inMode, _ := term.GetState(int(in.Fd()))
		outMode, _ := term.GetState(int(out.Fd()))
		return [2]*term.State{inMode, outMode}
	}
	before, cmd := modes(), exec.Command(os.Args[2], os.Args[3:]...)
	if cmd.Stdout, cmd.Stderr = out, out; os.Args[1] == onTerminal {
		cmd.Stdin = in
	}
	if err := errors.Join(err1, err2, cmd.Start()); err != nil {
		panic(err)
	}
	fmt.Println(cmd.Process.Pid)
	_ = cmd.Wait()
	fmt.Println(cmd.ProcessState.ExitCode(), reflect.DeepEqual(before, modes()))
	os.Exit(0)
}

// person is someone at a terminal with gbsh on it.
type person struct {
	*world
	tree   *conpty.Tree
	report string

	mu     sync.Mutex // while it is held, the terminal takes no output
	screen *vt.Emulator
	raw    bytes.Buffer
}

func (w *world) person(args ...string) *person { return w.personWith(onTerminal, 100, 30, args...) }

func (w *world) personWith(how string, cols, rows int, args ...string) *person {
	w.Helper()
	p := &person{world: w, report: filepath.Join(w.TempDir(), "report"), screen: vt.NewEmulator(cols, rows)}
	_ = p.screen.InputPipe().(io.Closer).Close()
	self, err1 := os.Executable()
	report, err2 := os.Create(p.report)
	w.must(errors.Join(err1, err2))
	defer report.Close()
	var err error
	p.tree, err = conpty.Start(conpty.Spec{
		Args: append([]string{self, how, gbsh}, args...), Env: w.env, Dir: w.project, Stdin: report, Stdout: report, Cols: cols, Rows: rows,
		Output: func(output []byte) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.raw.Write(output)
			_, _ = p.screen.Write(output)
		},
	})
	w.must(err)
	w.Cleanup(p.tree.Close)
	return p
}

// look returns the screen, and all that was sent to it.
func (p *person) look() (screen, raw string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if underWine() {
		redrawWithoutWine(p.screen, p.raw.String())
	}
	return p.screen.String(), p.raw.String()
}

var wineCodes = regexp.MustCompile(`\x1b\[(\?25[hl]|K|(\d+)C)`)

// redrawWithoutWine undoes Wine's console, which takes escape codes for text: it passes them on, but breaks
// them into rows and repaints those. A viewer places each row itself, so on its screen every break is Wine's.
func redrawWithoutWine(screen *vt.Emulator, raw string) {
	raw = wineCodes.ReplaceAllStringFunc(raw, func(code string) string {
		spaces, _ := strconv.Atoi(wineCodes.FindStringSubmatch(code)[2])
		return strings.Repeat(" ", spaces)
	})
	_, _ = screen.WriteString("\x18\x1b[?1049l\x1bc")
	for row := range strings.SplitSeq(raw, "\r\n") {
		row = strings.TrimRight(row, "\r")
		if _, _ = screen.WriteString(row[strings.LastIndexByte(row, '\r')+1:]); !screen.IsAltScreen() {
			_, _ = screen.WriteString("\r\n")
		}
	}
}

func inOrder(text string, parts ...string) (found bool) {
	for _, part := range parts {
		if _, text, found = strings.Cut(text, part); !found {
			return false
		}
	}
	return true
}

// sees waits until the screen has all the parts, in order.
func (p *person) sees(parts ...string) string {
	p.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		if screen, raw := p.look(); inOrder(screen, parts...) {
			return screen
		} else if time.Now().After(deadline) {
			p.Fatalf("never saw %q on:\n%s\nwhich was last sent %q", parts, screen, raw[max(0, len(raw)-1500):])
		}
	}
}

func (p *person) press(keys string) {
	p.Helper()
	_, err := p.tree.Write([]byte(keys))
	p.must(err)
}

func (p *person) resize(cols, rows int) {
	p.mu.Lock()
	p.screen.Resize(cols, rows)
	p.mu.Unlock()
	p.must(p.tree.Resize(cols, rows))
}

func (p *person) process() *os.Process {
	var pid int
	text, _ := os.ReadFile(p.report)
	_, err := fmt.Sscan(string(text), &pid)
	p.must(err)
	process, err := os.FindProcess(pid)
	p.must(err)
	return process
}

// leaves waits for gbsh to end with a status, and with the terminal as it found it.
func (p *person) leaves(status int, parts ...string) {
	p.Helper()
	p.sees(parts...)
	var pid, code int
	var restored bool
	p.eventually("the end of gbsh", func() bool {
		text, _ := os.ReadFile(p.report)
		_, err := fmt.Sscan(string(text), &pid, &code, &restored)
		return err == nil
	})
	p.tree.Drain()
	p.look()
	p.mu.Lock()
	defer p.mu.Unlock()
	if code != status || !restored || p.screen.IsAltScreen() || p.screen.CursorHidden() {
		p.Errorf("status %d, modes restored %v, alternate screen %v, cursor hidden %v", code, restored, p.screen.IsAltScreen(), p.screen.CursorHidden())
	}
}

// piped is gbsh with its stdout on a pipe.
type piped struct {
	*world
	cmd *exec.Cmd

	mu   sync.Mutex
	text strings.Builder
}

func (w *world) piped(args ...string) *piped {
	p := &piped{world: w, cmd: w.command(args...)}
	p.cmd.Stdout = p
	w.must(p.cmd.Start())
	return p
}

func (p *piped) Write(output []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.Write(output)
}

func (p *piped) prints(parts ...string) (text string) {
	p.Helper()
	p.eventually(fmt.Sprintf("the output %q", parts), func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		text = p.text.String()
		return inOrder(text, parts...)
	})
	return text
}

func (p *piped) ends() {
	p.Helper()
	defer time.AfterFunc(patience, func() { _ = p.cmd.Process.Kill() }).Stop()
	p.must(p.cmd.Wait())
}
