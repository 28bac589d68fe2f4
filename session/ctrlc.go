package session

import (
	"slices"
	"time"

	"gbsh/conpty"
	"gbsh/marker"
)

// pressCtrlC signals the job's own processes, as the terminal would also interrupt those of earlier jobs.
func (j *Job) pressCtrlC(sh *shell) error {
	if sh == nil {
		return errNoTerminal
	}
	if sh.takesCtrlCAsKey(j) {
		return j.press(sh, []byte{3})
	}
	j.typing.Lock()
	defer j.typing.Unlock()
	j.mu.Lock()
	late := j.sealed
	j.typed, j.interrupted = time.Now(), !late && !j.effects.trapsINT
	j.mu.Unlock()
	if !late && (j.effects.trapsINT || j.effects.execs) {
		j.interrupt(sh, "INT")
	} else if !late {
		j.reached = map[int]string{}
		for _, p := range j.interrupt(sh, marker.CtrlCSignal) {
			j.reached[p.PID] = p.Name
		}
		go j.chase(sh)
	}
	return nil
}

// chase follows Ctrl-C for a moment, as long as the command runs.
func (j *Job) chase(sh *shell) {
	for start := time.Now(); time.Since(start) < 2*time.Second && !closesWithin(j.over, 50*time.Millisecond) && j.catchUp(sh); {
	}
}

// catchUp interrupts what was still starting when Ctrl-C came, and reports whether that was the last key.
// What an interrupted program starts is its way to clean up, unless the command has hardly begun.
func (j *Job) catchUp(sh *shell) bool {
	j.typing.Lock()
	defer j.typing.Unlock()
	j.mu.Lock()
	current, young := j.interrupted && j.reached != nil, time.Since(j.Started) < 2*time.Second
	j.mu.Unlock()
	if !current {
		return false
	}
	var signals []signal
	own := withoutDesktop(sh.processes.of(sh, j))
	isNew := func(p conpty.Process) bool { return j.reached[p.PID] == "" }
	if (len(own) == 0 || j.effects.substitutes && slices.ContainsFunc(own, isNew)) && !isClosed(j.over) {
		sh.signal([]signal{{marker.CtrlCSignal, sh.hostPID}}) // again, in case it came just before a read
		closesWithin(j.over, 200*time.Millisecond)
	}
	for i, p := range own {
		name, known := j.reached[p.PID]
		_, cleans := j.reached[p.Parent]
		if j.reached[p.PID] = p.Name; name != p.Name && (young || !cleans || known && name == "bash") {
			// A bash that was only just forked may have missed its own, and would take its next step.
			if cleans && slices.ContainsFunc(own[:i], func(parent conpty.Process) bool { return parent.PID == p.Parent && isBash(parent) }) {
				signals = append(signals, signal{"INT", p.Parent})
			}
			signals = append(signals, signal{"INT", p.PID})
		}
	}
	sh.signal(signals)
	return true
}
