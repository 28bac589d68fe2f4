//go:build unix

package session

import "os"

// layOut is the code that gives the shell the descriptors that the protocol wants.
const layOut = `exec 27>&1 3<&2 2>/dev/null`

func newPipe() (r, w *os.File, err error) { return os.Pipe() }

func scriptPipe() (r, w *os.File, err error) { return os.Pipe() }

// inheritedPipes makes the first output pipes, and returns bash's descriptors 3, which it will replace, to 5.
func (sh *shell) inheritedPipes() ([]*os.File, error) {
	stdout, stdoutIn, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stderr, stderrIn, err := os.Pipe()
	sh.setPipes(stdout, stderr)
	return []*os.File{stdoutIn, stdoutIn, stderrIn}, err
}

// finishBoot finds bash among the processes, if a wrapper stands between.
func (sh *shell) finishBoot() error {
	if sh.pid == sh.hostPID {
		sh.tree.Mark() // it is alone, so there is nothing to adopt yet
		return nil
	}
	for _, p := range sh.tree.Processes() {
		if p.PID == sh.pid || p.Inner == sh.pid {
			sh.hostPID = p.PID
		}
	}
	return nil
}
