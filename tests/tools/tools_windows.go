package tools

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"
)

func openWindow() {
	runtime.LockOSThread() // a window ends with its thread
	const visible = 0x10000000
	class := windows.StringToUTF16Ptr("STATIC")
	create := windows.NewLazySystemDLL("user32.dll").NewProc("CreateWindowExW")
	if window, _, _ := create.Call(0, uintptr(unsafe.Pointer(class)), 0, visible, 0, 0, 99, 99, 0, 0, 0, 0); window == 0 {
		println("no window")
	}
}

// Alive reports whether a process runs.
func Alive(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer windows.CloseHandle(process) //nolint:errcheck // only waited on
	state, _ := windows.WaitForSingleObject(process, 0)
	return state != windows.WAIT_OBJECT_0
}
