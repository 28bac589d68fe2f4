package conpty

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
)

// What the keeper can do from inside the console.
const (
	pressCtrlC   = "ctrl-c"
	checkScreen  = "check"
	resetConsole = "reset"
)

var kernel32 = windows.NewLazySystemDLL("kernel32.dll")

type keeper struct {
	family                         family
	orders, reports, stdin, stdout *os.File
	screen                         *os.File
	in, out                        windows.Handle
	inMode                         uint32
}

// newKeeper reads its arguments: the caller's pid, then handles in the caller.
func newKeeper() (*keeper, error) {
	var numbers [6]int
	if len(os.Args) != 2+len(numbers) {
		return nil, errors.New("wrong arguments")
	}
	for i := range numbers {
		numbers[i], _ = strconv.Atoi(os.Args[2+i])
	}
	caller, err := windows.OpenProcess(windows.PROCESS_DUP_HANDLE, false, uint32(numbers[0]))
	if err != nil {
		return nil, err
	}
	defer closeHandles(caller)
	take := func(number int) (own windows.Handle) {
		err = cmp.Or(err, windows.DuplicateHandle(caller, windows.Handle(number), windows.CurrentProcess(), &own, 0, false, windows.DUPLICATE_SAME_ACCESS))
		return own
	}
	file := func(number int) *os.File { return os.NewFile(uintptr(take(number)), "") }
	k := &keeper{
		family: &job{handle: take(numbers[1]), keeper: os.Getpid()},
		orders: file(numbers[2]), reports: file(numbers[3]), stdin: file(numbers[4]), stdout: file(numbers[5]),
	}
	return k, err
}

func (k *keeper) start(program *exec.Cmd, _ int) error {
	defer closeAll(k.stdin, k.stdout)
	open := func(name string) (windows.Handle, error) {
		return windows.CreateFile(windows.StringToUTF16Ptr(name), windows.GENERIC_READ|windows.GENERIC_WRITE,
			windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, nil, windows.OPEN_EXISTING, 0, 0)
	}
	var inErr, outErr error
	k.in, inErr = open("CONIN$")
	k.out, outErr = open("CONOUT$")
	const utf8 = 65001
	if err := cmp.Or(inErr, outErr, windows.SetConsoleCP(utf8), windows.SetConsoleOutputCP(utf8),
		windows.GetConsoleMode(k.in, &k.inMode)); err != nil {
		return err
	}
	_, _, _ = kernel32.NewProc("SetConsoleCtrlHandler").Call(0, 0) // "ignore Ctrl-C" is inherited
	k.screen = os.NewFile(uintptr(k.out), "CONOUT$")
	program.Stdin, program.Stdout, program.Stderr = k.stdin, k.stdout, k.screen
	return program.Start()
}

func (*keeper) wait(program *exec.Cmd, exited func(code int)) {
	_ = program.Wait()
	exited(program.ProcessState.ExitCode())
}

func (k *keeper) obey(o order) (report, error) {
	if o.Console == pressCtrlC {
		return report{}, k.pressCtrlC()
	}
	var screen windows.ConsoleScreenBufferInfo
	if err := windows.GetConsoleScreenBufferInfo(k.out, &screen); err != nil {
		return report{}, err
	}
	r := report{Written: screen.CursorPosition != windows.Coord{} || k.firstRowUsed(screen.Size.X)}
	if o.Console == checkScreen {
		return r, nil
	}
	err := cmp.Or(windows.FlushConsoleInputBuffer(k.in), windows.SetConsoleMode(k.in, k.inMode))
	if r.Written {
		var count uint32
		_, _, _ = fillConsole.Call(uintptr(k.out), ' ', uintptr(screen.Size.X)*uintptr(screen.Size.Y), 0, uintptr(unsafe.Pointer(&count)))
		err = cmp.Or(err, windows.SetConsoleCursorPosition(k.out, windows.Coord{}))
	}
	return r, err
}

var (
	fillConsole = kernel32.NewProc("FillConsoleOutputCharacterW")
	readConsole = kernel32.NewProc("ReadConsoleOutputCharacterW")
	typeConsole = kernel32.NewProc("WriteConsoleInputW")
)

// firstRowUsed notices a line that ended in a bare carriage return.
func (k *keeper) firstRowUsed(width int16) bool {
	row, count := make([]uint16, width), uint32(0)
	_, _, _ = readConsole.Call(uintptr(k.out), uintptr(unsafe.Pointer(&row[0])), uintptr(width), 0, uintptr(unsafe.Pointer(&count)))
	return slices.ContainsFunc(row[:count], func(c uint16) bool { return c != ' ' })
}

func (k *keeper) pressCtrlC() error {
	type keyEvent struct { // an INPUT_RECORD
		kind, _                   uint16
		down                      int32
		repeat, key, scan, letter uint16
		modifiers                 uint32
	}
	press := keyEvent{kind: windows.KEY_EVENT, down: 1, repeat: 1, key: 'C', scan: 0x2e, letter: 3, modifiers: windows.LEFT_CTRL_PRESSED}
	events, count := [2]keyEvent{press, press}, uint32(0)
	events[1].down = 0
	if ok, _, err := typeConsole.Call(uintptr(k.in), uintptr(unsafe.Pointer(&events)), 2, uintptr(unsafe.Pointer(&count))); ok == 0 {
		return err
	}
	return nil
}

// leave has nothing to wait for: listing a desktop program has already stopped the job from killing it.
func (*keeper) leave([]Process) {}
