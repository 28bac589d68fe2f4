package conpty

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

type platform struct {
	family   family
	console  windows.Handle
	input    *os.File
	typed    chan []byte
	closed   chan struct{}
	resizing sync.Mutex
	lastRead atomic.Int64 // when the console last sent something
	total    uint32       // how many processes the job had ever had at the last census
}

func (t *Tree) startKeeper(spec Spec, orders, reports *os.File) (err error) {
	if t.family, err = newJob(); err != nil {
		return err
	}
	t.closed = make(chan struct{})
	if err = t.openConsole(spec); err == nil {
		// The keeper copies these out of this process: inheritable handles would leak to others' children.
		args := []string{keeperFlag, strconv.Itoa(os.Getpid())}
		for _, handle := range []uintptr{uintptr(t.family.handle), orders.Fd(), reports.Fd(), spec.Stdin.Fd(), spec.Stdout.Fd()} {
			args = append(args, fmt.Sprint(handle))
		}
		err = t.createKeeper(args)
	}
	if err != nil {
		t.release()
	}
	return err
}

func (t *Tree) openConsole(spec Spec) error {
	consoleIn, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer closeAll(consoleIn)
	t.input, t.typed = input, make(chan []byte, 16)
	output, consoleOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer closeAll(consoleOut)
	go t.read(output, spec.Output)
	go t.typist()
	size := windows.Coord{X: int16(spec.Cols), Y: int16(spec.Rows)}
	return windows.CreatePseudoConsole(size, windows.Handle(consoleIn.Fd()), windows.Handle(consoleOut.Fd()), 0, &t.console)
}

// createKeeper calls CreateProcess itself, as os/exec cannot attach a pseudoconsole.
func (t *Tree) createKeeper(args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return err
	}
	defer attributes.Delete()
	// The attribute's value is the handle, not its address.
	update := kernel32.NewProc("UpdateProcThreadAttribute")
	if ok, _, err := update.Call(uintptr(unsafe.Pointer(attributes.List())), 0, windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE,
		uintptr(t.console), unsafe.Sizeof(t.console), 0, 0); ok == 0 {
		return err
	}
	// In the job from its birth: a process is born suspended, and would stay so for ever if this one died just then.
	const jobList = 0x2000d
	if err := attributes.Update(jobList, unsafe.Pointer(&t.family.handle), unsafe.Sizeof(t.family.handle)); err != nil {
		return err
	}
	// Null standard handles, or it would inherit the caller's redirections.
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb, startup.Flags = uint32(unsafe.Sizeof(startup)), windows.STARTF_USESTDHANDLES
	line, err := windows.UTF16PtrFromString(windows.ComposeCommandLine(append([]string{self}, args...)))
	if err != nil {
		return err
	}
	var process windows.ProcessInformation
	if err := windows.CreateProcess(nil, line, nil, nil, false, windows.EXTENDED_STARTUPINFO_PRESENT,
		nil, nil, &startup.StartupInfo, &process); err != nil {
		return err
	}
	closeHandles(process.Process, process.Thread)
	t.family.keeper = int(process.ProcessId)
	return nil
}

// read runs until the console is closed, which would hang if its output were not drained.
func (t *Tree) read(console *os.File, output func([]byte)) {
	defer closeAll(console)
	buffer := make([]byte, 32<<10)
	for first := true; ; first = false {
		n, err := console.Read(buffer)
		if err != nil {
			return
		}
		// Some consoles begin by asking what terminal this is, and stall for the answer.
		if query := []byte("\x1b[c"); first && bytes.Contains(buffer[:n], query) {
			_, _ = t.Write([]byte(Identity))
			n = copy(buffer, bytes.Replace(buffer[:n], query, nil, 1))
		}
		output(buffer[:n])
		t.lastRead.Store(time.Now().UnixNano())
	}
}

// typist does the writing, which can block and has no deadline.
func (t *Tree) typist() {
	defer closeAll(t.input)
	for {
		select {
		case keys := <-t.typed:
			_, _ = t.input.Write(keys)
		case <-t.closed:
			return
		}
	}
}

// Write types on the terminal. It gives up if nothing takes the input.
func (t *Tree) Write(keys []byte) (int, error) {
	// As a byte, Ctrl-C reaches only some kinds of program; as a key event from inside it reaches all.
	if before, after, found := bytes.Cut(keys, []byte{3}); found {
		_, err1 := t.Write(before)
		_, err2 := t.ask(order{Console: pressCtrlC}, 2*time.Second)
		_, err3 := t.Write(after)
		return len(keys), cmp.Or(err1, err2, err3)
	}
	if len(keys) == 0 {
		return 0, nil
	}
	select {
	case t.typed <- bytes.Clone(keys):
		return len(keys), nil
	case <-t.closed:
		return 0, os.ErrClosed
	case <-time.After(2 * time.Second):
		return 0, errors.New("the terminal takes no more input")
	}
}

// Resize sets the terminal's size.
func (t *Tree) Resize(cols, rows int) error {
	t.resizing.Lock()
	defer t.resizing.Unlock()
	if t.console == 0 {
		return os.ErrClosed
	}
	return windows.ResizePseudoConsole(t.console, windows.Coord{X: int16(cols), Y: int16(rows)})
}

// Drain returns when all that was written to the terminal so far has gone to Output. A console draws in
// frames, and no marker keeps its place among them, so this waits for a pause if there was anything to draw.
func (t *Tree) Drain() { t.settle(checkScreen) }

// Reset discards unread input, gives the terminal its first modes again, and clears it, since a console
// redraws old text.
func (t *Tree) Reset() { t.settle(resetConsole) }

func (t *Tree) settle(console string) {
	if r, _ := t.ask(order{Console: console}, 2*time.Second); !r.Written {
		return
	}
	const pause = 40 * time.Millisecond // two frames and more
	for range 25 {
		time.Sleep(pause)
		if time.Since(time.Unix(0, t.lastRead.Load())) >= pause/2 {
			return
		}
	}
}

// Modes reports whether the terminal gives programs each key as it comes, whether it turns Ctrl-C into an
// interrupt, and whether it echoes. On Windows, where each program has its own view, they are the usual ones.
func (*Tree) Modes() (raw, interrupts, echoes bool) { return false, true, true }

func (t *Tree) release() {
	close(t.closed)
	t.resizing.Lock()
	defer t.resizing.Unlock()
	if t.console != 0 {
		go windows.ClosePseudoConsole(t.console) // older systems wait here for the last client
	}
	t.console = 0
	t.family.close()
}
