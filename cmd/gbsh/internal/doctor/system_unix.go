//go:build unix

package doctor

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func describeOS(s *section) {
	var name unix.Utsname
	_ = unix.Uname(&name) // it fails only for a bad pointer
	text := unix.ByteSliceToString
	s.info("OS", fmt.Sprint(text(name.Sysname[:]), " ", text(name.Release[:]), " ", text(name.Machine[:])))
}
