package doctor

import (
	"fmt"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

const firstWithConPTY = 17763

func describeOS(s *section) {
	v := windows.RtlGetVersion()
	name := fmt.Sprintf("Windows %d.%d build %d", v.MajorVersion, v.MinorVersion, v.BuildNumber)
	if key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SOFTWARE\Microsoft\Windows NT\CurrentVersion`, registry.QUERY_VALUE); err == nil {
		defer key.Close()
		if revision, _, err := key.GetIntegerValue("UBR"); err == nil {
			name += fmt.Sprint(".", revision)
		}
	}
	if v.BuildNumber < firstWithConPTY {
		s.fail("OS", name+", which has no ConPTY", "update to Windows 10 1809, Server 2019 or newer")
	} else {
		s.ok("OS", name)
	}
	oem, _, _ := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetOEMCP").Call()
	s.info("code pages", fmt.Sprintf("ANSI %d, OEM %d", windows.GetACP(), oem))
}
