package wire

import (
	"bytes"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func credentials(fd int) (pid, uid int) {
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, -1
	}
	return int(peer.Pid), int(peer.Uid)
}

// rankOf goes by a flag that Landlock, seccomp and bubblewrap all set, and that cannot be cleared.
func rankOf(pid int) Rank {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil || bytes.Contains(status, []byte("\nNoNewPrivs:\t1")) {
		return Confined
	}
	return Ordinary
}
