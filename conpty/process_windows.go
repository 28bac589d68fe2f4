package conpty

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// job is a job object. It allows no breakaway, which the MSYS runtime would take for every program.
type job struct {
	mu     sync.Mutex // a closed handle's number is soon another's
	handle windows.Handle
	keeper int
}

type family = *job

func newJob() (*job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	j := &job{handle: handle}
	if err := j.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func (j *job) limit(flags uint32) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(j.handle, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return err
}

func (j *job) query(class int32, info unsafe.Pointer, size uintptr) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	// A null handle would mean the job that this process is in.
	return j.handle != 0 && windows.QueryInformationJobObject(j.handle, class, uintptr(info), uint32(size), nil) == nil
}

func (j *job) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	closeHandles(j.handle)
	j.handle = 0
}

func (j *job) pids() (pids []int) {
	info := new(struct {
		assigned, listed uint32
		pids             [4096]uintptr
	})
	j.query(windows.JobObjectBasicProcessIdList, unsafe.Pointer(info), unsafe.Sizeof(*info))
	for _, pid := range info.pids[:info.listed] {
		if int(pid) != j.keeper {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

func (j *job) list() (found []Process) {
	windowed := sync.OnceValue(windowOwners)
	for _, pid := range j.pids() {
		p, alive := describe(pid)
		if !alive {
			continue
		}
		if p.Desktop = p.Desktop || p.Name != "bash" && windowed()[pid]; p.Desktop {
			// From now on only a sweep ends the tree, since closing the job could lose unsaved work.
			_ = j.limit(0)
		}
		found = append(found, p)
	}
	return found
}

func describe(pid int) (p Process, alive bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return p, false
	}
	defer closeHandles(handle)
	var basic windows.PROCESS_BASIC_INFORMATION
	_ = windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil)
	var image struct { // SECTION_IMAGE_INFORMATION
		_         [4]uintptr
		subsystem uint32
		_         [7]uint32
	}
	_ = windows.NtQueryInformationProcess(handle, windows.ProcessImageInformation, unsafe.Pointer(&image), uint32(unsafe.Sizeof(image)), nil)
	var path [1024]uint16
	size := uint32(len(path))
	_ = windows.QueryFullProcessImageName(handle, 0, &path[0], &size)
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(windows.UTF16ToString(path[:]))), ".exe")
	state, _ := windows.WaitForSingleObject(handle, 0)
	var born, ended, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(handle, &born, &ended, &kernel, &user)
	ticks := func(t windows.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	p = Process{
		PID: pid, Parent: int(basic.InheritedFromUniqueProcessId), Name: name,
		Born: ticks(born), CPU: time.Duration(ticks(kernel)+ticks(user)) * 100,
	}
	const gui = 2
	// An editor's window may be hidden, or still to come. A browser's helpers go by their parent.
	p.Desktop = image.subsystem == gui && !slices.Contains(windowless, name) && !hasArgument(handle, "-headless", "--type=", "-contentproc")
	return p, state != windows.WAIT_OBJECT_0
}

// windowless are built like desktop programs only so that they get no console.
var windowless = []string{"conhost", "openconsole", "cygwin-console-helper", "pythonw", "javaw", "wscript"}

func hasArgument(process windows.Handle, arguments ...string) bool {
	line := new(struct {
		windows.NTUnicodeString
		_ [32 << 10]uint16
	})
	return windows.NtQueryInformationProcess(process, windows.ProcessCommandLineInformation, unsafe.Pointer(line), uint32(unsafe.Sizeof(*line)), nil) == nil &&
		slices.ContainsFunc(arguments, func(argument string) bool { return strings.Contains(line.String(), argument) })
}

var (
	enumerating sync.Mutex
	owners      map[int]bool
	// One callback for all time, as Go never frees them.
	noteOwner = sync.OnceValue(func() uintptr {
		return windows.NewCallback(func(window windows.HWND, _ uintptr) uintptr {
			var pid uint32
			var class [32]uint16
			_, _ = windows.GetClassName(window, &class[0], int32(len(class)))
			// A console's window is said to belong to one of its clients.
			if windows.IsWindowVisible(window) && !strings.Contains(windows.UTF16ToString(class[:]), "ConsoleWindow") {
				_, _ = windows.GetWindowThreadProcessId(window, &pid)
				owners[int(pid)] = true
			}
			return 1
		})
	})
)

// windowOwners returns the processes that show a window.
func windowOwners() map[int]bool {
	enumerating.Lock()
	defer enumerating.Unlock()
	owners = map[int]bool{}
	_ = windows.EnumWindows(noteOwner(), nil)
	return owners
}

// Contains reports whether a process is in the tree.
func (t *Tree) Contains(pid int) bool { return slices.Contains(t.family.pids(), pid) }

// Census reports whether processes may have been started since the last call, and whether any of them may
// still be alive. It is much cheaper than [Tree.Processes]. Calls must not overlap.
func (t *Tree) Census() (started, alive bool) {
	var info struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_                   [4]int64
		_, total, active, _ uint32
	}
	if !t.family.query(windows.JobObjectBasicAccountingInformation, unsafe.Pointer(&info), unsafe.Sizeof(info)) {
		return true, true
	}
	started, t.total = info.total != t.total, info.total
	return started, started && info.active > 2 // the keeper and the program
}

// Mark is a [Tree.Census] whose answer is not needed.
func (t *Tree) Mark() { t.Census() }

// Variable returns a variable that a process has, if the system shows it. MSYS programs keep theirs elsewhere.
func Variable(pid int, name string) string {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION|windows.PROCESS_VM_READ, false, uint32(pid))
	if err != nil {
		return ""
	}
	defer closeHandles(process)
	// Its addresses stay integers here, as they mean nothing in this process.
	word := func(address uintptr) (value uintptr) {
		_ = windows.ReadProcessMemory(process, address, (*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value), nil)
		return value
	}
	var basic [6]uintptr // PROCESS_BASIC_INFORMATION
	_ = windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil)
	var layout windows.RTL_USER_PROCESS_PARAMETERS
	parameters := word(basic[1] + unsafe.Offsetof(windows.PEB{}.ProcessParameters))
	block := make([]uint16, min(word(parameters+unsafe.Offsetof(layout.EnvironmentSize)), 1<<20)/2)
	if len(block) == 0 || windows.ReadProcessMemory(process, word(parameters+unsafe.Offsetof(layout.Environment)), (*byte)(unsafe.Pointer(&block[0])), uintptr(2*len(block)), nil) != nil {
		return ""
	}
	return variableIn(string(utf16.Decode(block)), name)
}

// Kill ends a process at once.
func Kill(pid int) {
	if handle, err := windows.OpenProcess(windows.PROCESS_TERMINATE, false, uint32(pid)); err == nil {
		_ = windows.TerminateProcess(handle, 128+9)
		closeHandles(handle)
	}
}

// terminate cannot be polite on Windows.
func terminate(pid int) { Kill(pid) }

// Wait returns when a process, which need not be a child, has ended.
func Wait(pid int) {
	if handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid)); err == nil {
		_, _ = windows.WaitForSingleObject(handle, windows.INFINITE)
		closeHandles(handle)
	}
}

func closeHandles(handles ...windows.Handle) {
	for _, handle := range handles {
		_ = windows.CloseHandle(handle)
	}
}
