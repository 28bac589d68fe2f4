package tests

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gbsh/session"
)

// bench has gbsh, with its policy and audit log on, and the peer, each behind the same MCP client.
type bench struct {
	*world
	ours, peer *agent
	plugin     *dshPlugin
	bash       session.Bash
	rows       *regexp.Regexp
	untimed    []func() // to do after the work in hand
	between    func()   // and after all work
}

// BenchmarkPeers is run by tests/bench.
func BenchmarkPeers(b *testing.B) {
	if os.Getenv("GBSH_PEER") == "" {
		b.Skip("tests/bench installs the peer and runs this")
	}
	x := &bench{world: newWorld(b, "GBSH_POLICY=ask"), rows: regexp.MustCompile(os.Getenv("GBSH_BENCH_ROWS"))}
	var err error
	x.bash, err = session.FindBash(os.Getenv("GBSH_BASH"), x.env)
	x.must(err)
	x.ours, x.peer = x.startOurs(x.world), x.startPeer()
	fmt.Printf("%-52s %12s %12s %8s %12s %12s\n", "median of n", "gbsh mcp", "gitbash-mcp", "ratio", "gbsh dsh", "gbsh run")
	x.sizes()
	x.plugin = x.dsh(fullAccess)
	x.calls()
	x.starts()
	x.inputs()
	x.output()
	x.jobs()
}

const benchProtocol = "2025-06-18"

func (x *bench) startOurs(w *world) *agent { return w.agentWith(connection{protocol: benchProtocol}) }

func (x *bench) startPeer() *agent {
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
func (x *bench) exec(a *agent, tool string, arguments args) (text string, fields map[string]any) {
	reply, err := a.session.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	x.must(err)
	text = reply.Content[0].(*mcp.TextContent).Text
	_ = json.Unmarshal([]byte(text), &fields) // a failure is no JSON
	return text, fields
}

// work is timed. It reports whether it did its job.
type work func() bool

// ways are the ways to do one thing. Any may be nil.
type ways struct{ mcp, peer, dsh, run work }

// caller calls one of gbsh's tools.
type caller func(tool string, arguments args) result

// tools returns the ways that use gbsh's tools.
func (x *bench) tools(with func(call caller) work) ways {
	return ways{mcp: with(x.ours.call), dsh: with(func(tool string, arguments args) result {
		who, _ := arguments["session"].(string) // in DSH each agent has one
		arguments = maps.Clone(arguments)
		delete(arguments, "session")
		return x.plugin.call(cmp.Or(who, "bench"), tool, arguments)
	})}
}

// ourWays returns all gbsh's ways to run a command, which must succeed.
func (x *bench) ourWays(arguments args) ways {
	w := x.tools(func(call caller) work { return func() bool { return call("bash", arguments).code() == 0 } })
	// No system takes an argument as long as the longest commands.
	if command := arguments["command"].(string); arguments["tty"] == nil && (len(command) < 30_000 || len(command) < 128<<10 && runtime.GOOS == "linux") {
		name, _ := arguments["session"].(string)
		w.run = func() bool {
			cmd := x.command("run", "-s", cmp.Or(name, "cli"), command)
			cmd.Stdout = io.Discard
			return cmd.Run() == nil
		}
	}
	return w
}

func (x *bench) viaPeer(command string) work {
	return func() bool {
		_, fields := x.exec(x.peer, "exec", args{"command": command})
		return fields["exit_code"] == 0.0
	}
}

// all times a command in every way.
func (x *bench) all(name string, n int, command string) {
	w := x.ourWays(args{"command": command})
	w.peer = x.viaPeer(command)
	x.row(name, n, w)
}

// row prints the times of one thing. The two MCP servers take turns, and then the other two ways.
func (x *bench) row(name string, n int, w ways) {
	if !x.rows.MatchString(name) {
		return
	}
	mcp, peer := x.inTurns(n, w.mcp, w.peer)
	dsh, run := x.inTurns(n, w.dsh, w.run)
	if w.mcp != nil && mcp == nil || w.dsh != nil && dsh == nil || w.run != nil && run == nil {
		x.Fatalf("%s failed", name)
	}
	show := func(name string, percent int) {
		ms := func(times []time.Duration) float64 { return times[n*percent/100].Seconds() * 1000 }
		cell := func(way work, times []time.Duration) string {
			if times != nil {
				return fmt.Sprintf("%.2f ms", ms(times))
			} else if way != nil {
				return "fails"
			}
			return ""
		}
		ratio := ""
		if peer != nil {
			ratio = fmt.Sprintf("%.1fx", ms(peer)/ms(mcp))
		}
		fmt.Printf("%-52s %12s %12s %8s %12s %12s\n", fmt.Sprintf("%s (%d)", name, n), cell(w.mcp, mcp), cell(w.peer, peer), ratio, cell(w.dsh, dsh), cell(w.run, run))
	}
	if show(name, 50); n >= 1000 {
		show(name+", p99", 99)
	}
}

// inTurns returns n sorted times for each of two ways, or none for one that fails.
func (x *bench) inTurns(n int, first, second work) (a, b []time.Duration) {
	var times [2][]time.Duration
	for i := range n + 1 {
		for side, way := range [2]work{first, second} {
			if start := time.Now(); way != nil && way() && i > 0 { // the first warms up
				times[side] = append(times[side], time.Since(start))
			}
			for ; len(x.untimed) > 0; x.untimed = x.untimed[1:] {
				x.untimed[0]()
			}
			if x.between != nil && way != nil {
				x.between()
			}
		}
	}
	for side := range times {
		if slices.Sort(times[side]); len(times[side]) < n {
			times[side] = nil
		}
	}
	return times[0], times[1]
}

func (x *bench) sizes() {
	size := func(a *agent) int {
		list, err := a.session.ListTools(context.Background(), nil)
		x.must(err)
		text, _ := json.Marshal(list)
		return len(text)
	}
	text, _ := x.exec(x.peer, "exec", args{"command": "echo hi"})
	fmt.Printf("%-52s %10d B %10d B\n", "tools/list", size(x.ours), size(x.peer))
	fmt.Printf("%-52s %10d B %10d B\n", "the text for echo hi", len(x.ours.bash("echo hi").Text), len(text))
	x.memory("idle")
	if x.rows.MatchString("memory") {
		x.ours.bash("t-flood 200000000")
		x.viaPeer("t-flood 200000000")()
		x.memory("peak")
	}
}

// memory prints the memory of each side's processes, and the CPU time that ours take when idle. It needs Linux.
func (x *bench) memory(when string) {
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
		fmt.Printf("%-52s %9.1f MB %9.1f MB\n", "memory, "+when+", "+m[0], float64(sum(ours, m[1], m[2]))/1024, float64(sum([]int{x.peer.front.Process.Pid}, m[1], m[2]))/1024)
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
		fmt.Printf("%-52s %12d\n", "wake-ups in 3 idle seconds", wakeUps()-before)
	}
}
