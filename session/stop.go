package session

import (
	"slices"
	"time"

	"gbsh/conpty"
	"gbsh/marker"
)

const (
	abortStatus = 128 + 26 // of a program that died of marker.AbortSignal
	stopLimit   = 3 * time.Second
)

// A signal is named as for kill, and goes to a process as the system knows it.
type signal struct {
	name string
	pid  int
}

// Stop interrupts the job and, if that is not enough, kills all its processes, except desktop programs.
// Nothing more of its command runs. It returns at once; the job ends within three seconds with the status why.
func (j *Job) Stop(why Status) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.sealed || j.stopped != "" {
		return
	}
	j.stopped, j.stopDone = why, make(chan struct{})
	go j.stop()
}

func (j *Job) stopping() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.stopped != ""
}

// running waits until bash has started the command or is done with it, and returns its shell, if it has one.
func (j *Job) running() *shell {
	for {
		select {
		case <-j.begun:
		case <-j.over:
		case <-time.After(time.Second):
		}
		j.mu.Lock()
		sh := j.shell
		j.mu.Unlock()
		if sh != nil || isClosed(j.over) {
			return sh
		}
	}
}

func (j *Job) stop() {
	defer close(j.stopDone)
	sh, start := j.running(), time.Now()
	if sh == nil {
		return
	}
	j.interrupt(sh, true)
	interrupted := time.Now()
	told := map[signal]bool{}
	for pause := time.Millisecond / 2; time.Since(start) < 2*stopLimit; pause = min(2*pause, 50*time.Millisecond) {
		if isClosed(j.over) {
			time.Sleep(pause)
		}
		over := closesWithin(j.over, pause) || isClosed(j.over)
		own, spent := withoutDesktop(sh.processes.of(sh, j)), time.Since(start)
		if over && len(own) == 0 {
			break
		}
		var signals []signal
		tell := func(name string, pid int) {
			if s := (signal{name, pid}); !told[s] {
				told[s], signals = true, append(signals, s)
			}
		}
		for _, p := range own {
			switch {
			case spent > 1500*time.Millisecond:
				conpty.Kill(p.PID)
			case spent > time.Second || over && time.Since(interrupted) > 100*time.Millisecond:
				tell("TERM", p.PID) // what runs in the background ignores INT
			}
		}
		// The command has taken our trap away, or waits for a desktop program.
		if !over && spent > 2500*time.Millisecond {
			sh.kill()
		} else if !over && spent > 2*time.Second {
			tell("TERM", sh.hostPID)
		}
		sh.signal(signals)
	}
	if len(sh.processes.of(sh, j)) > 0 {
		j.addNote("a program with a window was left running, as it may hold unsaved work")
	}
}

// interrupt does for one job what Ctrl-C does for a whole terminal. With abort, bash also drops the rest of the command.
func (j *Job) interrupt(sh *shell, abort bool) {
	own := withoutDesktop(sh.processes.of(sh, j))
	var signals, interrupts []signal
	switch {
	case isClosed(j.over):
	case !abort:
		signals = append(signals, signal{"INT", sh.hostPID})
	case j.effects.substitutes && len(own) > 0:
		// Bash must take this before a substitution ends, or it would run the command around it with half its text.
		sh.signal([]signal{{marker.AbortSignal, sh.hostPID}})
		closesWithin(j.over, 200*time.Millisecond)
	default:
		signals = append(signals, signal{marker.AbortSignal, sh.hostPID})
	}
	for _, p := range own {
		if goesOn(p, own) && j.stopping() {
			signals = append(signals, signal{"TERM", p.PID})
		} else {
			interrupts = append(interrupts, signal{"INT", p.PID})
		}
	}
	sh.signal(append(signals, interrupts...))
}

func withoutDesktop(processes []conpty.Process) []conpty.Process {
	return slices.DeleteFunc(processes, func(p conpty.Process) bool { return p.Desktop })
}
