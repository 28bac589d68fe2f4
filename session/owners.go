package session

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"gbsh/conpty"
)

// owners knows which job each process on a shell's terminal belongs to. As in a script there are no process
// groups to go by, so a process belongs to its parent's job. An orphan goes by roundVariable, which changes
// whenever a command leaves processes, and else belongs to the command that runs when it appears.
type owners struct {
	mu      sync.Mutex
	known   map[int]owned
	shell   conpty.Process // as it was last listed
	current *Job
	left    []*Job // the jobs of processes that earlier commands left running
	round   int
}

const roundVariable = "GBSH_ROUND"

func (o *owners) roundCode() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return fmt.Sprintf(`\builtin export %s=%d`, roundVariable, o.round)
}

// ancestorOf returns the earlier job that a process comes from, if its environment says so.
func (o *owners) ancestorOf(pid int) *Job {
	if len(o.left) == 0 {
		return nil
	}
	round := conpty.Variable(pid, roundVariable)
	if i := slices.IndexFunc(o.left, func(j *Job) bool { return strconv.Itoa(j.round) == round }); i >= 0 {
		return o.left[i]
	}
	return nil
}

type owned struct {
	born int64
	job  *Job // nil for the shell itself, and for what its profile started
}

// adopt takes all present processes for the shell's own.
func (o *owners) adopt(sh *shell) {
	if _, alive := sh.tree.Census(); alive {
		o.of(sh, nil)
	}
}

// begin makes job the owner of new processes.
func (o *owners) begin(sh *shell, job *Job) {
	if !o.lingering() {
		sh.tree.Mark()
	} else if _, alive := sh.tree.Census(); alive {
		o.of(sh, nil)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.current = job
}

// of lists the processes anew and returns those of a job, parents first.
func (o *owners) of(sh *shell, job *Job) []conpty.Process {
	o.mu.Lock()
	defer o.mu.Unlock()
	all := sh.tree.Processes()
	isNew := func(p conpty.Process) bool { was, ok := o.known[p.PID]; return !ok || was.born != p.Born }
	if len(o.left) > 0 && (o.current != nil || len(o.left) > 1) && slices.ContainsFunc(all, isNew) {
		all = sh.withTrueParents(all)
	}
	fallback := o.current
	if fallback == nil && len(o.left) > 0 {
		if fallback = job; job == nil {
			fallback = o.left[len(o.left)-1]
		}
	}
	known := make(map[int]owned, len(all))
	for _, p := range all {
		owner := o.known[p.PID].job
		if p.PID == sh.hostPID {
			o.shell = p
		} else if isNew(p) {
			parent, alive := known[p.Parent]
			if !alive {
				parent = o.known[p.Parent] // it has just ended
			}
			if owner = parent.job; owner == nil || isClosed(owner.done) {
				owner = fallback
			}
			if earlier := o.ancestorOf(p.PID); earlier != nil {
				if owner = earlier; alive && parent.job != nil { // a forked bash shows no variable of its own
					known[p.Parent] = owned{parent.born, earlier}
				}
			}
		}
		known[p.PID] = owned{p.Born, owner}
	}
	o.known = known
	return slices.DeleteFunc(all, func(p conpty.Process) bool { return known[p.PID].job != job })
}

// owns reports whether a job had processes when they were last listed.
func (o *owners) owns(job *Job) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range o.known {
		if p.job == job {
			return true
		}
	}
	return false
}

// lingering reports whether earlier commands have processes on this terminal.
func (o *owners) lingering() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.left) > 0
}

// end closes a command's account. Its processes, if any, go to the job that heir returns.
func (o *owners) end(job *Job, heir func() *Job) (left *Job) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.current == job {
		o.current = nil
	}
	o.left = slices.DeleteFunc(o.left, func(j *Job) bool { return j == job })
	for pid, p := range o.known {
		if p.job == job {
			if left == nil && heir != nil {
				left = heir()
				o.left, left.round = append(o.left, left), o.round
				o.round++
			}
			o.known[pid] = owned{p.born, left}
		}
	}
	return left
}

// settle lists a finished command's processes. Unless it meant to leave some, it gives them a moment to end,
// as the tee in `exec > >(tee log)` will.
func (sh *shell) settle(job *Job) {
	limit, start := 250*time.Millisecond, time.Now()
	if job.effects.pipesOut {
		limit = 2 * time.Second
	}
	for pause := time.Millisecond / 2; len(sh.processes.of(sh, job)) > 0; pause = min(2*pause, 20*time.Millisecond) {
		if job.catchUp(sh) {
			limit = max(limit, time.Second)
		}
		if job.effects.backgrounds || time.Since(start) >= limit {
			return
		}
		time.Sleep(pause)
	}
}

// leftovers returns a job for the processes that a command leaves running, or nil. That job takes the shell's
// output pipes, so that what it writes reaches no later command.
func (sh *shell) leftovers(job *Job) *Job {
	s := sh.session
	left := sh.processes.end(job, func() *Job {
		j := s.options.Store.newJob()
		j.session, j.shell, j.Session, j.From, j.Background = s, sh, job.Session, job, true
		j.Text, j.Label, j.Dir, j.TTY, j.Started = job.Text, job.Label, job.Dir, job.TTY, time.Now()
		j.result = Result{Status: Running, ExitCode: NoExitCode, Dir: job.Dir}
		j.begun, j.over = job.over, job.over
		return j
	})
	if left == nil {
		return nil
	}
	pipes := sh.takePipes()
	for _, p := range pipes {
		p.handOver(left)
	}
	s.add(left)
	left.Release()
	go func() {
		for own := sh.processes.of(sh, left); len(own) > 0; own = sh.processes.of(sh, left) {
			conpty.Wait(own[0].PID)
		}
		for _, p := range pipes {
			closesWithin(p.idle, time.Second)
		}
		left.seal()
		sh.processes.end(left, nil)
		left.finish(NoExitCode, left.Dir, nil)
	}()
	return left
}
