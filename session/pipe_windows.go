package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/windows"

	"gbsh/marker"
)

// layOut is the code that gives the shell the descriptors that the protocol wants.
const layOut = `exec 27>&1 3<>/dev/tty 2>/dev/null`

func newPipe() (r, w *os.File, err error) {
	var in, out windows.Handle
	if err := windows.CreatePipe(&in, &out, nil, 64<<10); err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(in), "|0"), os.NewFile(uintptr(out), "|1"), nil
}

// scriptPipe returns a pipe whose reader may do nothing but read. The runtime polls any pipe that it may ask
// how full it is, at the pace of the system's timer. On this one it waits.
func scriptPipe() (r, w *os.File, err error) {
	if r, w, err = newPipe(); err != nil {
		return nil, nil, err
	}
	defer closeFiles(r)
	self, blind := windows.CurrentProcess(), windows.Handle(0)
	if err := windows.DuplicateHandle(self, windows.Handle(r.Fd()), self, &blind, windows.FILE_READ_DATA|windows.SYNCHRONIZE, false, 0); err != nil {
		closeFiles(w)
		return nil, nil, err
	}
	return os.NewFile(uintptr(blind), "script"), w, nil
}

// inheritedPipes has none: MSYS imports only three descriptors, and cannot open /dev/stderr on a foreign pipe.
func (*shell) inheritedPipes() ([]*os.File, error) { return nil, nil }

// finishBoot makes the output pipes.
func (sh *shell) finishBoot() error { return sh.renewPipes() }

const pipeFlag = "--session-pipe"

// connect lets bash make the pipes. At the far end of each it starts this program, which hands that end over and exits.
func (sh *shell) connect(fds []int) ([]*os.File, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var code []string
	for _, fd := range fds {
		direction := ">"
		if fd == stdinFD {
			direction = "<"
		}
		code = append(code, marker.Keep(fd, fmt.Sprintf(`%s(\command exec %s %s %d %d %s 2>&27)`,
			direction, marker.Quote(filepath.ToSlash(self)), pipeFlag, os.Getpid(), fd, sh.script.Nonce)))
	}
	sh.send(sh.script.Ask(strings.Join(code, ";")))
	files := make([]*os.File, len(fds))
	for range len(fds) + 1 { // the helpers and bash answer in any order
		f, err := sh.answer(answerLimit)
		if err != nil {
			return files, err
		}
		var fd int
		var handle uintptr
		if n, _ := fmt.Sscanf(f.payload, "pipe %d %d", &fd, &handle); n == 2 && slices.Contains(fds, fd) {
			files[slices.Index(fds, fd)] = os.NewFile(handle, "pipe")
		}
	}
	if slices.Contains(files, nil) {
		return files, errors.New("bash cannot hand over a pipe")
	}
	return files, nil
}

func init() {
	if len(os.Args) == 5 && os.Args[1] == pipeFlag {
		_, _ = os.Stderr.Write(marker.Nonce(os.Args[4]).Marker(givePipe(os.Args[2], os.Args[3])))
		os.Exit(0)
	}
}

// givePipe copies this process's end of a pipe into the process that owns the shell.
func givePipe(owner, fd string) (payload string) {
	end := windows.Stdin
	if fd == strconv.Itoa(stdinFD) {
		end = windows.Stdout
	}
	pid, _ := strconv.Atoi(owner)
	process, err := windows.OpenProcess(windows.PROCESS_DUP_HANDLE, false, uint32(pid))
	if err != nil || windows.DuplicateHandle(windows.CurrentProcess(), end, process, &end, 0, false, windows.DUPLICATE_SAME_ACCESS) != nil {
		return "failed"
	}
	return fmt.Sprintf("pipe %s %d", fd, end)
}

func widen(*os.File) (narrow func()) { return func() {} }
