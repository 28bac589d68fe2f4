//go:build unix

package conpty

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

type keeper struct {
	family
	orders, reports *os.File
	program         int
}

func newKeeper() (*keeper, error) {
	adoptOrphans()
	return &keeper{family: family{os.Getpid()}, orders: os.Stdin, reports: os.Stdout}, nil
}

func (k *keeper) start(program *exec.Cmd, extra int) error {
	files := make([]*os.File, 2+extra)
	for i := range files {
		syscall.CloseOnExec(3 + i)
		files[i] = os.NewFile(uintptr(3+i), "")
	}
	defer closeAll(files...)
	program.Stdin, program.Stdout, program.Stderr, program.ExtraFiles = files[0], files[1], os.Stderr, files[2:]
	// A group of its own, so that `kill 0` spares the keeper.
	program.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Ctty: 2}
	err := program.Start()
	if err == nil {
		k.program = program.Process.Pid
	}
	return err
}

// wait reaps the program and the orphans.
func (*keeper) wait(program *exec.Cmd, exited func(code int)) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err == syscall.ECHILD:
			return
		case pid != program.Process.Pid:
		case status.Signaled():
			exited(128 + int(status.Signal()))
		default:
			exited(status.ExitStatus())
		}
	}
}

// obey does the one thing that takes a member of the session: it puts the program in the foreground.
func (k *keeper) obey(order) (report, error) {
	signal.Ignore(syscall.SIGTTOU)
	return report{}, unix.IoctlSetPointerInt(2, unix.TIOCSPGRP, k.program)
}

// leave outlives the spared programs, as the end of the terminal's leader would hang them up.
func (*keeper) leave(spared []Process) {
	for _, p := range spared {
		Wait(p.PID)
	}
}
