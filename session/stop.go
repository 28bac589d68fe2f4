package session

import (
	"slices"
	"time"

	"gbsh/conpty"
	"gbsh/marker"
)

const (
	ctrlCStatus = 128 + 27 // of a program that took the shell's place and died of marker.CtrlCSignal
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
	sh := j.running()
	if sh == nil {
		return
	}
	j.interrupt(sh, marker.AbortSignal)
	start := time.Now()
	told := map[signal]bool{}
	var all []conpty.Process
	for pause := time.Millisecond / 2; time.Since(start) < 2*stopLimit; pause = min(2*pause, 50*time.Millisecond) {
		over := closesWithin(j.over, 50*time.Millisecond)
		all = sh.processes.of(sh, j)
		own, spent := withoutDesktop(slices.Clone(all)), time.Since(start)
		if over && len(own) == 0 {
			break
		}
		var signals []signal
		tell := func(name string, pid int) {
			if s := (signal{name, pid}); !told[s] {
				told[s], signals = true, append(signals, s)
			}
		}
		if !over && spent > 300*time.Millisecond { // bash does not notice one that comes just before it reads
			tell(marker.AbortSignal, sh.hostPID)
		}
		for _, p := range own {
			switch {
			case spent > 1500*time.Millisecond:
				conpty.Kill(p.PID)
			case spent > time.Second || over && spent > 100*time.Millisecond:
				tell("TERM", p.PID) // what runs in the background ignores INT
			}
		}
		// The command has taken our trap away, or waits for a desktop program.
		if !over && spent > 2500*time.Millisecond {
			sh.kill()
		} else if !over && spent > 2*time.Second {
			tell("TERM", sh.hostPID)
		}
		if sh.signal(signals); over {
			time.Sleep(pause)
		}
	}
	if len(all) > 0 {
		j.addNote("a program with a window was left running, as it may hold unsaved work")
	}
}

// interrupt does for one job what Ctrl-C does for a whole terminal, and returns the processes that it reached.
// Bash itself gets the signal toShell.
func (j *Job) interrupt(sh *shell, toShell string) []conpty.Process {
	own := withoutDesktop(sh.processes.of(sh, j))
	var signals, interrupts []signal
	var doomed []int
	for _, p := range own {
		switch name := firstSignal(p, own); {
		case name == "INT" || toShell != marker.AbortSignal:
			interrupts = append(interrupts, signal{"INT", p.PID})
		case name == "KILL":
			doomed = append(doomed, p.PID)
		default:
			signals = append(signals, signal{name, p.PID})
		}
	}
	if !isClosed(j.over) {
		signals = slices.Insert(signals, 0, signal{toShell, sh.hostPID})
		// Bash must take this before a substitution ends, or it would run the command around it with half its text.
		if j.effects.substitutes && len(own) > 0 && toShell != "INT" {
			sh.signal(signals[:1])
			closesWithin(j.over, 200*time.Millisecond)
			signals = signals[1:]
		}
	}
	// Those that would go on come before the children that they wait for.
	if len(doomed) > 0 {
		sh.signal(signals)
		signals = nil
	}
	for _, pid := range doomed {
		conpty.Kill(pid)
	}
	sh.signal(append(signals, interrupts...))
	return own
}

func withoutDesktop(processes []conpty.Process) []conpty.Process {
	return slices.DeleteFunc(processes, func(p conpty.Process) bool { return p.Desktop })
}
