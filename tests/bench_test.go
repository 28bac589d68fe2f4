package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gbsh/session"
)

// bench has gbsh, with its policy and audit log on, and the peer, each behind the same MCP client.
type bench struct {
	*world
	ours, peer *agent
	bash       session.Bash
	rows       *regexp.Regexp
}

// BenchmarkPeers is run by tests/bench.
func BenchmarkPeers(b *testing.B) {
	if os.Getenv("GBSH_PEER") == "" {
		b.Skip("tests/bench installs the peer and runs this")
	}
	x := bench{world: newWorld(b, "GBSH_POLICY=ask"), rows: regexp.MustCompile(os.Getenv("GBSH_BENCH_ROWS"))}
	var err error
	x.bash, err = session.FindBash(os.Getenv("GBSH_BASH"), x.env)
	x.must(err)
	x.ours, x.peer = x.startOurs(x.world), x.startPeer()
	fmt.Printf("%-44s %12s %12s %8s\n", "median of n", "gbsh", "gitbash-mcp", "ratio")
	x.sizes()
	x.calls()
	x.output()
	x.jobs()
	x.commandLine()
}

const benchProtocol = "2025-06-18"

func (x bench) startOurs(w *world) *agent { return w.agentWith(connection{protocol: benchProtocol}) }

func (x bench) startPeer() *agent {
	a := &agent{world: x.world, front: exec.Command(os.Getenv("GBSH_PEER_NODE"), os.Getenv("GBSH_PEER"))}
	env, _ := x.bash.Environ(x.env, nil)
	a.front.Dir, a.front.Env, a.front.Stderr = x.project, append(env, "GITBASH_BASH="+x.bash.Path, "GITBASH_MCP_RISKY=allow"), io.Discard
	var err error
	a.session, err = mcp.NewClient(&mcp.Implementation{Name: "test-client"}, nil).Connect(context.Background(),
		&mcp.CommandTransport{Command: a.front}, &mcp.ClientSessionOptions{ProtocolVersion: benchProtocol})
	x.must(err)
	x.Cleanup(a.close)
	return a
}

// exec runs a command in the peer, and returns its reply's text and fields.
func (x bench) exec(a *agent, tool string, arguments args) (text string, fields map[string]any) {
	reply, err := a.session.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	x.must(err)
	text = reply.Content[0].(*mcp.TextContent).Text
	_ = json.Unmarshal([]byte(text), &fields) // a failure is no JSON
	return text, fields
}

// work is timed. It reports whether it did its job.
type work func() bool

func (x bench) viaOurs(arguments args) work {
	return func() bool { return x.ours.call("bash", arguments).code() == 0 }
}

func (x bench) viaPeer(command string) work {
	return func() bool {
		_, fields := x.exec(x.peer, "exec", args{"command": command})
		return fields["exit_code"] == 0.0
	}
}

func (x bench) both(name string, n int, command string) {
	x.row(name, n, x.viaOurs(args{"command": command}), x.viaPeer(command))
}

// row times two ways to do a thing, in turns. The peer's may be nil.
func (x bench) row(name string, n int, ours, peer work) {
	if !x.rows.MatchString(name) {
		return
	}
	var times [2][]time.Duration
	for i := range n + 1 {
		for side, way := range [2]work{ours, peer} {
			if way == nil {
				continue
			}
			start := time.Now()
			if done := way(); !done && side == 0 {
				x.Fatalf("%s failed", name)
			} else if done && i > 0 { // the first warms up
				times[side] = append(times[side], time.Since(start))
			}
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	show := func(name string, percent int) {
		ms := func(side int) float64 { return times[side][len(times[side])*percent/100].Seconds() * 1000 }
		if fmt.Printf("%-44s %9.2f ms", fmt.Sprintf("%s (%d)", name, n), ms(0)); len(times[1]) == n {
			fmt.Printf(" %9.2f ms %7.1fx", ms(1), ms(1)/ms(0))
		} else if peer != nil {
			fmt.Printf(" %12s", "fails")
		}
		fmt.Println()
	}
	if show(name, 50); n >= 1000 {
		show(name+", p99", 99)
	}
}

// often is the number of runs for quick work.
func often(n int) int {
	if runtime.GOOS == "windows" {
		return max(n/25, 11)
	}
	return n
}

func (x bench) sizes() {
	size := func(a *agent) int {
		list, err := a.session.ListTools(context.Background(), nil)
		x.must(err)
		text, _ := json.Marshal(list)
		return len(text)
	}
	text, _ := x.exec(x.peer, "exec", args{"command": "echo hi"})
	fmt.Printf("%-44s %10d B %10d B\n", "tools/list", size(x.ours), size(x.peer))
	fmt.Printf("%-44s %10d B %10d B\n", "the text for echo hi", len(x.ours.bash("echo hi").Text), len(text))
	x.memory("idle")
	if x.rows.MatchString("memory") {
		x.viaOurs(args{"command": "t-flood 200000000"})()
		x.viaPeer("t-flood 200000000")()
		x.memory("peak")
	}
}

func (x bench) calls() {
	x.both("echo hi", often(1000), "echo hi")
	x.both("a program", often(300), "awk 'BEGIN { print 1 }'")
	x.both("a pipeline with cd and a variable", often(300), `cd . && n=3 && echo $n | awk '{ print $1 * 2 }'`)
	x.both("set -e, a failure and a trap", often(100), `set -euo pipefail; trap 'echo done' EXIT; false || true`)
	x.both("exit", often(100), `echo bye; exit 0`)
	x.both("exec", often(100), `exec awk 'BEGIN { print 1 }'`)

	fresh := make([]*world, 12)
	for i := range fresh {
		fresh[i] = newWorld(x.TB, "GBSH_POLICY=ask")
	}
	sleep := "sleep 0.5"
	if runtime.GOOS == "windows" { // the rig has none
		sleep = "t-sleep 0.5"
	}
	x.row("launch to first result, cold", len(fresh)-1, func() bool {
		defer func() { fresh = fresh[1:] }()
		return x.startOurs(fresh[0]).bash("echo hi").Text == "hi\n"
	}, func() bool {
		_, fields := x.exec(x.startPeer(), "exec", args{"command": "echo hi"})
		return fields["exit_code"] == 0.0
	})

	atOnce := func(one func(i int) work) work {
		return func() bool {
			var all sync.WaitGroup
			done := make([]bool, 20)
			for i := range done {
				all.Go(func() { done[i] = one(i)() })
			}
			all.Wait()
			return !slices.Contains(done, false)
		}
	}
	round := 0
	x.row("20 x sleep 0.5 at once, in new sessions", 2, func() bool {
		round++
		return atOnce(func(i int) work {
			return x.viaOurs(args{"command": sleep, "session": fmt.Sprint(round, "-", i)})
		})()
	}, atOnce(func(int) work { return x.viaPeer(sleep) }))
	for ; round > 0; round-- {
		for i := range 20 {
			x.ours.call("bash_kill", args{"session": fmt.Sprint(round, "-", i)})
		}
	}

	for _, size := range []int{100 << 10, 1 << 20} {
		text := strings.Repeat("some text, 'quoted' and $plain\n", size/31)
		command, count := "t-count <<'END'\n"+text+"END", fmt.Sprintln(len(text))
		x.row(fmt.Sprintf("a command of %d KiB", size>>10), 5, func() bool { return x.ours.bash(command).Text == count }, func() bool {
			_, fields := x.exec(x.peer, "exec", args{"command": command})
			return fields["stdout"] == count
		})
	}
	var state strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&state, "v%d='value %[1]d'; f%[1]d() { echo %[1]d; }\n", i)
	}
	x.ours.call("bash", args{"command": state.String(), "session": "large"})
	for _, command := range []string{"echo hi", "v7=new; f9", "unset v8"} {
		x.row("2,000 functions and variables: "+command, often(200), x.viaOurs(args{"command": command, "session": "large"}), nil)
	}
	x.ours.call("bash_kill", args{"session": "large"})
}

func (x bench) output() {
	for _, c := range []struct {
		name, unit string
		megabytes  int
	}{{"lines", "", 200}, {"one line", "x", 100}, {"binary", `$'\xff\x01\xfe\x80\n\xc3'`, 100}, {"escape codes", `$'\e[31mred\e[0m \e[1;4mx\e[m\r\e[K\n'`, 100}} {
		for _, megabytes := range []int{c.megabytes / 10, c.megabytes} {
			x.both(fmt.Sprintf("%d MB of output, %s", megabytes, c.name), 5, fmt.Sprintf("t-flood %d000000 %s", megabytes, c.unit))
		}
	}
	x.row("200 MB of output, piped to a reader instead", 5, x.viaOurs(args{"command": "t-flood 200000000 | t-count"}), nil)
	for _, kilobytes := range []int{1, 100, 1000} {
		x.row(fmt.Sprintf("%d KB of output with tty", kilobytes), 5, x.viaOurs(args{"command": fmt.Sprintf("t-flood %d000", kilobytes), "tty": true}), nil)
	}
	job := x.ours.bash("t-flood 50000000").Job
	x.row("a page of a 50 MB log", often(200), func() bool {
		return len(x.ours.call("bash_output", args{"job": job, "offset": 30_000_000}).Text) > 9000
	}, nil)
}

func (x bench) jobs() {
	var ours, theirs []any
	const runs = 7 // the peer takes eight jobs
	x.row("a background start or kill: start", runs, func() bool {
		ours = append(ours, x.ours.call("bash", args{"command": "t-wait", "run_in_background": true}).Job)
		return ours[len(ours)-1] != ""
	}, func() bool {
		_, fields := x.exec(x.peer, "exec", args{"command": "t-wait", "run_in_background": true})
		theirs = append(theirs, fields["job_id"])
		return fields["job_id"] != nil
	})
	for _, job := range ours {
		x.ours.number(result{Job: job.(string)}, "pid")
	}
	if len(ours) > 0 {
		x.row("a background start or kill: kill", runs, func() bool {
			defer func() { ours = ours[1:] }()
			return x.ours.call("bash_kill", args{"job": ours[0]}).Status == "killed"
		}, func() bool {
			defer func() { theirs = theirs[1:] }()
			_, fields := x.exec(x.peer, "job_kill", args{"job_id": theirs[0]})
			return fields != nil
		})
	}
	x.row("a start, its first output, and Ctrl-C", runs, func() bool {
		r := x.ours.call("bash", args{"command": "t-wait", "wait_ms": 0})
		x.ours.number(r, "pid")
		return x.ours.call("bash_input", args{"job": r.Job, "keys": "ctrl-c"}).code() == 130
	}, nil)

	viewer := x.command("attach", x.ours.bash(":").Session)
	viewer.Stdout = io.Discard
	x.must(viewer.Start())
	x.both("with a viewer: echo hi", often(300), "echo hi")
	x.both("with a viewer: 200 MB of output", 3, "t-flood 200000000")
	x.must(viewer.Process.Kill())
	_ = viewer.Wait()
}

// commandLine compares `gbsh run` with a fresh bash, which stands in the peer's column.
func (x bench) commandLine() {
	for name, command := range map[string]string{"echo hi": "echo hi", "200 MB of output": "t-flood 200000000"} {
		run := func(start func() *exec.Cmd) work {
			return func() bool {
				cmd := start()
				cmd.Dir, cmd.Env, cmd.Stdout = x.project, x.env, io.Discard
				return cmd.Run() == nil
			}
		}
		x.row("gbsh run against bash -lc: "+name, 11,
			run(func() *exec.Cmd { return x.command("run", "-s", "cli", command) }),
			run(func() *exec.Cmd {
				return exec.Command(x.bash.Path, "-lc", fmt.Sprintf(`PATH=$(cd "%s"; pwd):$PATH; %s`, binDir, command))
			}))
	}
}

// memory prints the memory of each side's processes, and the CPU time that ours take when idle. It needs Linux.
func (x bench) memory(when string) {
	if runtime.GOOS != "linux" || !x.rows.MatchString("memory") {
		return
	}
	ours := append(descendants(x.daemons()[0]), x.ours.front.Process.Pid)
	ours = slices.DeleteFunc(ours, func(pid int) bool { return procField(pid, "status", "VmRSS") == 0 })
	sum := func(pids []int, file, field string) (total int) {
		for _, pid := range pids {
			total += procField(pid, file, field)
		}
		return total
	}
	for _, m := range map[string][][3]string{
		"idle": {{"resident", "status", "VmRSS"}, {"shared pages counted once", "smaps_rollup", "Pss"}}, "peak": {{"resident", "status", "VmHWM"}},
	}[when] {
		fmt.Printf("%-44s %9.1f MB %9.1f MB\n", "memory, "+when+", "+m[0], float64(sum(ours, m[1], m[2]))/1024, float64(sum([]int{x.peer.front.Process.Pid}, m[1], m[2]))/1024)
	}
	if when == "idle" {
		wakeUps := func() (total int) {
			for _, pid := range ours {
				threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
				for _, thread := range threads {
					total += procField(pid, "task/"+thread.Name()+"/status", "voluntary_ctxt_switches")
				}
			}
			return total
		}
		time.Sleep(time.Second)
		before := wakeUps()
		time.Sleep(3 * time.Second)
		fmt.Printf("%-44s %12d\n", "wake-ups in 3 idle seconds", wakeUps()-before)
	}
}
