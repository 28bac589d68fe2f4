package tools

import "golang.org/x/sys/windows"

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

// PIDs lists all processes.
func PIDs() (pids []int) {
	all, size := make([]uint32, 1<<16), uint32(0)
	_ = windows.EnumProcesses(all, &size) // none, then
	for _, pid := range all[:size/4] {
		pids = append(pids, int(pid))
	}
	return pids
}

// Program returns the path of a process's program.
func Program(pid int) string {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return ""
	}
	defer windows.CloseHandle(process) //nolint:errcheck // only read
	path, size := [1024]uint16{}, uint32(1024)
	_ = windows.QueryFullProcessImageName(process, 0, &path[0], &size)
	return windows.UTF16ToString(path[:])
}
