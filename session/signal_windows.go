package session

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"gbsh/conpty"
	"gbsh/marker"
)

const (
	settled       = 120 * time.Millisecond // after its last keys or output, a job can be looked at
	probeInterval = 400 * time.Millisecond // for which one look holds, as each starts a program
)

// msysProcess is a process as the MSYS runtime sees it, with pids of its own.
type msysProcess struct {
	pid, parent int
	reading     bool // it is blocked on its console
	console     string
}

// msys runs one of the runtime's programs, outside any session.
func (sh *shell) msys(program string, args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(filepath.Dir(sh.session.options.Bash.Path), program), args...)
	cmd.Env, cmd.SysProcAttr = sh.session.env, windowless()
	output, _ := cmd.Output() // if it fails, the job is killed rather than interrupted
	return string(output)
}

func windowless() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
}

var lastTable struct {
	sync.Mutex
	at    time.Time
	root  string
	table map[int]msysProcess
}

// msysTable returns the runtime's processes by their Windows pids. It is no older than age.
func (sh *shell) msysTable(age time.Duration) map[int]msysProcess {
	oldest, root := time.Now().Add(-age), sh.session.options.Bash.Root
	lastTable.Lock()
	defer lastTable.Unlock()
	if lastTable.root == root && lastTable.at.After(oldest) {
		return lastTable.table
	}
	at, table := time.Now(), map[int]msysProcess{}
	for line := range strings.Lines(sh.msys("ps.exe", "-el")) { // a state letter, then PID PPID PGID WINPID TTY
		p, group, native := msysProcess{reading: line[0] == 'I'}, 0, 0
		if n, _ := fmt.Sscan(line[1:], &p.pid, &p.parent, &group, &native, &p.console); n == 5 {
			table[native] = p
		}
	}
	lastTable.at, lastTable.root, lastTable.table = at, root, table
	return table
}

// sender defines `send SIGNAL PID`, and maps Windows pids to the runtime's. A process that would not take a request to
// end is killed, before the child that it waits for can end. That includes a shell with every signal blocked, as a
// timeout of `read` sometimes leaves it; the runtime blocks them for moments too, so it is asked thrice.
const sender = `has() { [[ $(</proc/$3/status) =~ Sig$1:.([0-9a-f]+) ]] && ((16#${BASH_REMATCH[1]} >> $2 - 1 & 1)); }
deaf() { has Ign $1 $2 || { has Blk $1 $2 && has Blk $1 $2 && has Blk $1 $2; }; }
send() {
  (($# == 2)) || return
  case $1 in TERM) deaf 15 $2 ;; ` + marker.AbortSignal + `) deaf 26 $2 ;; *) false ;; esac && set KILL $2
  kill -$1 $2
}
for p in /proc/[0-9]*; do read w <$p/winpid && pid[w]=${p#/proc/}; done
`

// signal has the runtime deliver the signals, in their order. It passes INT and TERM on to a native program that it started.
func (sh *shell) signal(signals []signal) {
	if len(signals) == 0 {
		return
	}
	script := sender + "pid[" + strconv.Itoa(sh.hostPID) + "]=" + strconv.Itoa(sh.pid)
	for _, s := range signals[:min(len(signals), 250)] { // MSYS cuts a long argument; the rest are killed later
		script += fmt.Sprintf(";send %s ${pid[%d]}", s.name, s.pid)
	}
	sh.msys("bash.exe", "--noprofile", "--norc", "-c", script)
}

// firstSignal returns what a stop begins with. A shell could outlast an interrupt and take its next step.
func firstSignal(p conpty.Process, _ []conpty.Process) string {
	switch {
	case isBash(p):
		return "TERM"
	case p.Name == "cmd":
		return "KILL"
	}
	return "INT"
}

// takesCtrlCAsKey leaves it to a program on the terminal to say what Ctrl-C means, if no other job could be hit.
func (sh *shell) takesCtrlCAsKey(j *Job) bool {
	return j.TTY && !isClosed(j.over) && !sh.processes.lingering()
}

// resetTerminal readies the terminal for the next command, and reports whether it is still fit for one.
func (sh *shell) resetTerminal(job *Job) bool {
	if job.cutShortAtPrompt() { // a native program's read can outlive it, and would take the next command's input
		return false
	}
	typed := job.lastTyped()
	time.Sleep(time.Until(typed.Add(50 * time.Millisecond))) // the console takes keys in its own time
	if sh.tree.Reset(); typed.IsZero() && !job.stopping() {
		return true
	}
	// An inner shell that was killed keeps the foreground, which a moment of job control takes back.
	// And the runtime has an input buffer of its own, whose emptying may leave every signal blocked.
	status, _, err := sh.ask(`{ \builtin set -m;(\builtin :);\builtin set +m; } 2>&3
while \builtin read -rsN1 -t0.02 '_gc[2]'; do \builtin :; done <&3
\builtin read -rd '' '_gc[2]' </proc/self/status; \builtin printf %s "${_gc[2]}"`)
	_, blocked, _ := strings.Cut(string(status), "SigBlk:")
	blocked, _, _ = strings.Cut(blocked, "\n")
	return err == nil && strings.Trim(blocked, "0\t ") == ""
}

func (j *Job) cutShortAtPrompt() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return (j.stopped != "" || j.interrupted) && (j.probe.waiting == MaybeWaiting || j.TTY)
}

func (sh *shell) inputs(age time.Duration) func(conpty.Process) conpty.Input {
	table := sync.OnceValue(func() map[int]msysProcess { return sh.msysTable(age) })
	return func(p conpty.Process) conpty.Input {
		if own := table()[p.PID]; own.reading && own.console == sh.console(table()) {
			return conpty.Reading
		}
		return conpty.Unknown
	}
}

func (sh *shell) console(table map[int]msysProcess) string {
	for _, p := range table {
		if p.pid == sh.pid {
			return p.console
		}
	}
	return ""
}

// withTrueParents mends the links that exec breaks: it makes a new Windows process, and the old one ends.
func (sh *shell) withTrueParents(all []conpty.Process) []conpty.Process {
	orphan := func(p conpty.Process) bool {
		return p.PID != sh.hostPID && !slices.ContainsFunc(all, func(q conpty.Process) bool { return q.PID == p.Parent })
	}
	if !slices.ContainsFunc(all, orphan) {
		return all
	}
	table, native := sh.msysTable(0), map[int]int{}
	for pid, p := range table {
		native[p.pid] = pid
	}
	for i, p := range all {
		if parent, ok := native[table[p.PID].parent]; ok && orphan(p) {
			all[i].Parent = parent
		}
	}
	slices.SortStableFunc(all, func(a, b conpty.Process) int { return int(a.Born - b.Born) })
	return all
}

func isBash(p conpty.Process) bool { return p.Name == "bash" || p.Name == "sh" }

// exitStatus turns the runtime's code for a death by signal into bash's.
func exitStatus(code int) int {
	if code > 0xff && code <= 0xffff && code&0xff == 0 {
		return 128 + code>>8&0x7f
	}
	return code
}
