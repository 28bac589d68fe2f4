package tests

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gbsh/conpty"
	"gbsh/tests/tools"
)

var (
	soakSessions = flag.Int("soak.sessions", 4, "sessions in the soak")
	soakCommands = flag.Int("soak.commands", 300, "commands in the soak")
	soakFlood    = flag.Duration("soak.flood", time.Second, "how long a command floods its output")
	soakSeed     = flag.Uint64("soak.seed", 1, "chooses the commands and the kills")
	soakDisk     = flag.Bool("soak.disk", false, "put the logs on a tiny disk, which fills; needs root on Linux")
)

const soakLogBytes = 32 << 20

// soak runs sessions behind a few fronts. Each kill is counted before and after, so a command that
// saw the same even count at both ends was left alone, and must be exactly right.
type soak struct {
	*world
	done, strict atomic.Int64
	kills        atomic.Int64

	mu     sync.Mutex
	fronts [4]*agent
}

func TestSoak(t *testing.T) {
	s := &soak{world: newWorld(t)}
	s.configure(fmt.Sprintf("log_stream_bytes = 4000000\nlog_total_bytes = %d", soakLogBytes))
	logs := filepath.Join(s.gbshHome, "logs")
	if *soakDisk {
		s.must(os.Mkdir(logs, 0o700))
		s.must(exec.Command("mount", "-t", "tmpfs", "-o", "size=12m,mode=700", "soak", logs).Run())
		t.Cleanup(func() { s.must(exec.Command("umount", "--lazy", logs).Run()) })
	}
	workers := make([]*worker, *soakSessions)
	for i := range workers {
		workers[i] = &worker{soak: s, id: i, values: []string{""}, rng: rand.New(rand.NewPCG(*soakSeed, uint64(i)))}
	}
	phase := func(commands int, beside func(stop <-chan struct{})) {
		var all, other sync.WaitGroup
		stop := make(chan struct{})
		other.Go(func() { beside(stop) })
		for _, w := range workers {
			all.Go(func() {
				for range commands / len(workers) {
					if !t.Failed() {
						w.step()
					}
				}
			})
		}
		all.Wait()
		close(stop)
		other.Wait()
	}
	phase(*soakCommands*6/10, s.chaos)

	// One daemon serves the rest, and must not grow.
	phase(*soakCommands*2/10, func(<-chan struct{}) {})
	before := s.footprint()
	phase(*soakCommands*2/10, func(<-chan struct{}) { workers[0].flood() })
	after := s.footprint()
	t.Logf("%d commands, %d of them undisturbed, %d kills; the daemon went from %+v to %+v", s.done.Load(), s.strict.Load(), s.kills.Load()/2, before, after)
	// A shell that was killed is replaced only at its session's next command, and a session keeps its last hundred jobs.
	if slack := len(workers) + 8; after.descriptors > before.descriptors+slack || after.goroutines > before.goroutines+slack ||
		after.liveKB > before.liveKB*5/4+len(workers)<<9 || len(buildFlags) == 0 && after.residentKB > before.residentKB*3/2+16<<10 {
		t.Error("the daemon grew")
	}
	entries, _ := os.ReadDir(logs)
	var used int64
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			used += info.Size()
		}
	}
	if used > soakLogBytes || s.strict.Load() < s.done.Load()/3 {
		t.Errorf("the logs take %d bytes; %d commands were checked exactly", used, s.strict.Load())
	}
	for _, w := range workers {
		w.checkRuns()
	}
	for _, a := range s.fronts {
		if a != nil {
			a.close()
		}
	}
	if runtime.GOOS != "darwin" && len(s.processes()) <= len(workers) {
		t.Error("the sessions' processes are not seen, so no orphan would be")
	}
	s.cli("daemon", "stop")
	defer func() {
		for _, pid := range s.processes() {
			t.Logf("left: %d, %s", pid, tools.Program(pid))
		}
	}()
	s.eventually("the end of every process", func() bool { return len(s.processes()) == 0 })
}

// processes lists those of gbsh and of the tests' programs, and on Linux all that have this world's home.
// On Windows a shell cannot outlive its keeper's job, and a signalling bash that was being created as the daemon
// was killed stays suspended, never having run.
func (s *soak) processes() []int {
	return slices.DeleteFunc(tools.PIDs(), func(pid int) bool {
		atHome := runtime.GOOS == "linux" && conpty.Variable(pid, "GBSH_HOME") == s.gbshHome
		return !atHome && filepath.Dir(tools.Program(pid)) != binDir || !tools.Alive(pid)
	})
}

// footprint is the daemon's. The last three need Linux.
type footprint struct{ liveKB, goroutines, residentKB, descriptors, threads int }

func (s *soak) footprint() footprint {
	s.eventually("the end of all jobs", func() bool { return !strings.Contains(s.cli("ls", "--json").stdout, `"id"`) })
	pid := s.daemons()[0]
	report := s.cli("doctor").stdout
	match := regexp.MustCompile(`(\d+)\s+goroutines,\s+(\d+)\s+KB`).FindStringSubmatch(report)
	if match == nil {
		s.Fatalf("the doctor counts no goroutines: %s", report)
	}
	goroutines, _ := strconv.Atoi(match[1])
	live, _ := strconv.Atoi(match[2])
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return footprint{live, goroutines, procField(pid, "status", "VmRSS"), len(open), procField(pid, "status", "Threads")}
}

func (s *soak) front(i int) *agent {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i %= len(s.fronts); s.fronts[i] == nil; {
		s.fronts[i] = s.agentWith(connection{protocol: "2025-06-18"})
	}
	return s.fronts[i]
}

// chaos kills fronts, viewers and the daemon, at a pace that the commands set.
func (s *soak) chaos(stop <-chan struct{}) {
	rng := rand.New(rand.NewPCG(*soakSeed, 1<<32))
	for round := 0; ; round++ {
		viewer := s.command("attach", fmt.Sprint("s", rng.IntN(*soakSessions)))
		viewer.Stdout = io.Discard
		s.must(viewer.Start())
		stopped := false
		for next := s.done.Load() + int64(*soakSessions*(5+rng.IntN(15))); s.done.Load() < next && !stopped; {
			select {
			case <-stop:
				stopped = true
			case <-time.After(5 * time.Millisecond):
			}
		}
		_ = viewer.Process.Kill() // it may have found no session
		if _ = viewer.Wait(); stopped {
			return
		}
		s.kills.Add(1)
		if pids := s.daemons(); round%3 == 1 && len(pids) > 0 {
			conpty.Kill(pids[0])
			s.gone(pids[0])
		} else {
			i := rng.IntN(len(s.fronts))
			a := s.front(i)
			s.mu.Lock()
			_ = a.front.Process.Kill()
			a.close()
			s.fronts[i] = nil
			s.mu.Unlock()
		}
		s.kills.Add(1)
	}
}

// worker drives one session, and knows what its replies should be.
type worker struct {
	*soak
	id     int
	rng    *rand.Rand
	count  int
	last   string   // the reply before
	values []string // what $v may be
	calm   int64    // the count of kills when that was last certain
	ran    []string // the tokens of the commands that must have run
}

func (w *worker) call(tool string, arguments args) result {
	if tool == "bash" {
		arguments["session"] = fmt.Sprint("s", w.id)
	}
	r, err := w.front(w.id).try(context.Background(), tool, arguments)
	if err != nil && strings.Contains(err.Error(), "deadline") {
		w.Errorf("a call hangs: %v", arguments)
	} else if err != nil {
		return result{Failed: true, Text: "front: " + err.Error()}
	}
	return r
}

// kinds are commands after the part that all share. T stands for the command's token.
var kinds = []struct {
	weight        int
	command, want string
	code          int
	more          args
}{
	{40, "echo T", "T\n", 0, nil},
	{8, "echo T >&2; (exit 3)", "[stderr]\nT\n", 3, nil},
	{6, "t-args T | t-cat", "T\n", 0, nil},
	{6, "f() { echo $1; }; a=(x T); f ${a[1]}", "T\n", 0, nil},
	{4, "echo $E", "T\n", 0, args{"env": args{"E": "T"}}},
	{4, "echo T; exit 7; echo no", "T\n", 7, nil},
	{4, "set -e; trap 'echo T' EXIT; false; echo no", "T\n", 1, nil},
	{2, "t-flood 300000; echo T", "x\nT\n", 0, nil},
	{1, "exec t-args T", "T\n", 0, nil},
	{1, "echo T; set -u; : $nothing", "T\n", 1, nil},
	{1, "echo T; { t-sleep 0.05; echo late; } &", "T\n", 0, nil},
	{1, "echo T", "T\n", 0, args{"tty": true}},
	{1, "echo T", "T\n", 0, args{"run_in_background": true, "wait_ms": 45000}},
	{1, "echo T; t-sleep 60; echo no", "T\n", 130, args{"wait_ms": 0}},
	{1, "read x; echo $x", "T\n", 0, args{"wait_ms": 0}},
}

var (
	token   = regexp.MustCompile(`tok(\d+)-\d+`)
	quoting = regexp.MustCompile(`\[(job|resumed|busy)[^\]]*\]`) // notes that quote a command
)

func (w *worker) step() {
	defer w.done.Add(1)
	w.count++
	own, pick, kind := fmt.Sprintf("tok%d-%d", w.id, w.count), w.rng.IntN(81), kinds[0]
	for _, kind = range kinds {
		if pick -= kind.weight; pick < 0 {
			break
		}
	}
	kills, shellKilled := w.kills.Load(), false
	if w.rng.IntN(100) == 0 {
		if pid := w.shellPID(); pid != 0 {
			shellKilled = true
			time.AfterFunc(time.Duration(w.rng.IntN(1000))*time.Microsecond, func() { conpty.Kill(pid) })
			defer w.gone(pid)
		}
	}
	command := fmt.Sprintf(`echo "<$v>"; v=%s; %s`, own, strings.ReplaceAll(kind.command, " T", " "+own))
	counted := kind.command != "echo T" || w.rng.IntN(2) == 0 // builtins with no redirection take a way of their own
	if counted {
		command = fmt.Sprintf("echo %s >>ran%d; %s", own, w.id, command)
	}
	arguments := args{"command": command}
	for name, value := range kind.more {
		arguments[name] = value
	}
	if arguments["env"] != nil {
		arguments["env"] = args{"E": own}
	}
	r := w.call("bash", arguments)
	if text := r.Text; r.Status == "running" || r.Status == "waiting_input" {
		if kind.code == 130 {
			if !strings.Contains(text, own+"\n") {
				text += w.call("bash_output", args{"job": r.Job, "until": own}).Text
			}
			r = w.call("bash_kill", args{"job": r.Job})
		} else {
			r = w.call("bash_input", args{"job": r.Job, "text": own + "\n", "wait_ms": 45000})
			for tries := 0; r.Status == "waiting_input" && tries < 3; tries++ {
				text += r.Text
				r = w.call("bash_output", args{"job": r.Job, "wait_ms": 10000})
			}
		}
		r.Text = text + r.Text
	}
	if r.Status == "busy" { // a killed front left a job behind
		w.call("bash_kill", args{"job": r.Job})
	}

	output := quoting.ReplaceAllString(r.Text, "")
	for _, match := range token.FindAllStringSubmatch(r.Text, -1) {
		if match[1] != strconv.Itoa(w.id) {
			w.Errorf("session %d got another's reply: %q", w.id, r.Text)
		}
	}
	if strings.Contains(output, "late\n") && !strings.Contains(kind.command, "late") || strings.Contains(output, "no\n") {
		w.Errorf("%q gave %q", arguments, r.Text)
	}
	now := w.kills.Load()
	if now != w.calm || now%2 == 1 {
		w.values = append(w.values, "") // the daemon may be new
	}
	_, v, _ := strings.Cut(output, "<")
	v, _, shown := strings.Cut(v, ">\n")
	if shown && !slices.Contains(w.values, v) {
		w.Errorf("$v is %q, not one of %q, in %q, after %q", v, w.values, r.Text, w.last)
	}
	w.last = r.Text
	undisturbed := now == kills && now%2 == 0 && !shellKilled
	lateNews := r.Failed && now != w.calm && strings.Contains(r.Text, "cut off") // of a kill just before
	if undisturbed && r.Status != "busy" && !lateNews {
		forced := r.Status == "killed" && kind.code == 130 && r.code() == 137 // the interrupt came while its program was starting
		if w.strict.Add(1); r.code() != kind.code && !forced || !shown || !strings.Contains(output, strings.ReplaceAll(kind.want, "T", own)) {
			w.Errorf("%q gave %+v, status %d", arguments, r, r.code())
		}
		if counted {
			w.ran = append(w.ran, own)
		}
		if arguments["run_in_background"] == nil {
			w.values, w.calm = []string{own}, now
		}
	} else {
		w.values = append(w.values, own)
	}
}

func (w *worker) shellPID() int {
	command := "echo $$"
	if runtime.GOOS == "windows" {
		command = "echo $(</proc/$$/winpid)"
	}
	first, _, _ := strings.Cut(w.call("bash", args{"command": command}).Text, "\n")
	pid, _ := strconv.Atoi(first)
	return pid
}

func (w *worker) flood() {
	r, err := w.front(0).try(context.Background(), "bash", args{
		"command": "t-flood 1000000000000000 $'y\\n'", "session": "s0", "run_in_background": true, "timeout_ms": soakFlood.Milliseconds(),
	})
	for err == nil && (r.Status == "running" || r.Status == "busy") {
		r, err = w.front(0).try(context.Background(), "bash_output", args{"job": r.Job})
	}
	if w.Logf("the flood wrote %d MB", r.StdoutBytes>>20); err != nil || r.Status != "timed_out" {
		w.Errorf("the flood: %v, %s, %.200q", err, r.Status, r.Text)
	}
}

// checkRuns checks that no command ran twice, and that each that was answered ran.
func (w *worker) checkRuns() {
	text, _ := os.ReadFile(filepath.Join(w.project, fmt.Sprint("ran", w.id)))
	runs := map[string]int{}
	for _, own := range strings.Fields(string(text)) {
		if runs[own]++; runs[own] > 1 {
			w.Errorf("%s ran twice", own)
		}
	}
	for _, own := range w.ran {
		if runs[own] == 0 {
			w.Errorf("%s never ran", own)
		}
	}
}
