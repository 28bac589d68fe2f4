package wire

import "golang.org/x/sys/unix"

func credentials(fd int) (pid, uid int) {
	peer, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, -1
	}
	pid, _ = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid, int(peer.Uid)
}

// rankOf cannot tell a sandboxed process without cgo.
func rankOf(int) Rank { return Ordinary }
