package tests

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// often is the number of runs for quick work.
func often(n int) int {
	if runtime.GOOS == "windows" {
		return max(n/10, 11)
	}
	return n
}

func (x *bench) calls() {
	x.all("echo hi", often(1000), "echo hi")
	x.all("cd and export", often(200), "cd . && export A=1")
	x.all("a program", often(200), "awk 'BEGIN { print 1 }'")
	x.all("a pipeline with cd and a variable", often(200), `cd . && n=3 && echo $n | awk '{ print $1 * 2 }'`)
	x.all("eval", often(100), `eval 'A=2'`)
	x.all("set -e and an EXIT trap", often(100), `set -euo pipefail; trap 'echo done' EXIT; false || true`)
	x.all("exit", often(100), `echo bye; exit 0`)
	x.all("exec", often(100), `exec awk 'BEGIN { print 1 }'`)
}

func (x *bench) starts() {
	const launches = 11
	var fresh []*world
	for range launches + 1 {
		fresh = append(fresh, newWorld(x.TB, "GBSH_POLICY=ask"))
	}
	x.row("launch to first result, cold", launches, ways{mcp: func() bool {
		a := x.startOurs(fresh[0])
		fresh, x.untimed = fresh[1:], []func(){a.close, func() { a.cli("daemon", "stop") }}
		return a.bash("echo hi").Text == "hi\n"
	}, peer: func() bool {
		a := x.startPeer()
		x.untimed = []func(){a.close}
		_, fields := x.exec(a, "exec", args{"command": "echo hi"})
		return fields["exit_code"] == 0.0
	}})

	sleep := "sleep 0.5"
	if runtime.GOOS == "windows" { // the rig has none
		sleep = "t-sleep 0.5"
	}
	twenty := func(one func(name string) bool) bool {
		var all sync.WaitGroup
		done := make([]bool, 20)
		for i := range done {
			all.Go(func() { done[i] = one(fmt.Sprint("s", i)) })
		}
		all.Wait()
		return !slices.Contains(done, false)
	}
	end := func() {
		twenty(func(name string) bool { return x.ours.call("bash_kill", args{"session": name}).Failed })
	}
	ours := func() bool {
		return twenty(func(name string) bool {
			return x.ours.call("bash", args{"command": sleep, "session": name}).code() == 0
		})
	}
	peer := func() bool { return twenty(func(string) bool { return x.viaPeer(sleep)() }) }
	x.row("20 x sleep 0.5 at once, in new sessions", 3, ways{peer: peer, mcp: func() bool {
		x.untimed = []func(){end}
		return ours()
	}})
	x.row("20 x sleep 0.5 at once, in living sessions", 3, ways{mcp: ours, peer: peer})
	end()
}

func (x *bench) inputs() {
	for _, kib := range []int{10, 100, 1024} {
		text := strings.Repeat("some text, 'quoted' and $plain\n", kib<<10/31)
		// In braces, so that it fails if it is cut short.
		x.all(fmt.Sprintf("a command of %d KiB", kib), 11, "{ t-count >count <<'END'\n"+text+fmt.Sprintf("END\nread n <count; ((n == %d)); }", len(text)))
	}
	for _, megabytes := range []int{10, 100} {
		x.row(fmt.Sprintf("%d MB of stdin", megabytes), 5, ways{run: func() bool {
			cmd := x.command("run", "-s", "cli", "t-count")
			cmd.Stdin = io.LimitReader(endless{}, int64(megabytes)*1e6)
			count, _ := cmd.Output()
			return string(bytes.TrimSpace(count)) == fmt.Sprint(megabytes*1e6)
		}})
	}

	const name = "2,000 functions and variables: "
	if !x.rows.MatchString(name) {
		return
	}
	var state strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&state, "v%d='value %[1]d'; f%[1]d() { echo %[1]d; }\n", i)
	}
	load := x.ourWays(args{"command": state.String(), "session": "large"})
	if !load.mcp() || !load.dsh() {
		x.Fatal("the state was not taken")
	}
	for _, command := range []string{"echo hi", "v7=new; f9", "eval :"} {
		x.row(name+command, often(100), x.ourWays(args{"command": command, "session": "large"}))
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

// clearLogs lets the next flood reuse the memory of the last one's log. A virtual machine is slow to give more.
func (x *bench) clearLogs() {
	logs, _ := filepath.Glob(filepath.Join(x.gbshHome, "logs", "*.stdout"))
	for _, log := range logs {
		x.must(os.Remove(log))
	}
}

func (x *bench) output() {
	x.all("200 MB of output, with every log kept", 5, "t-flood 200000000")
	x.row("200 MB of output, piped to a reader instead", 5, ways{mcp: x.ourWays(args{"command": "t-flood 200000000 | t-count"}).mcp})
	x.between = x.clearLogs
	for _, c := range []struct {
		name, unit string
		megabytes  int
	}{{"lines", "", 200}, {"one line", "x", 100}, {"binary", `$'\xff\x01\xfe\x80\n\xc3'`, 100}, {"escape codes", `$'\e[31mred\e[0m \e[1;4mx\e[m\r\e[K\n'`, 100}} {
		for _, megabytes := range []int{c.megabytes / 10, c.megabytes} {
			x.all(fmt.Sprintf("%d MB of output, %s", megabytes, c.name), 5, fmt.Sprintf("t-flood %d000000 %s", megabytes, c.unit))
		}
	}
	viewer := x.command("attach", x.ours.bash(":").Session)
	viewer.Stdout = io.Discard
	x.must(viewer.Start())
	x.row("with a viewer: 200 MB of output", 5, ways{mcp: x.ourWays(args{"command": "t-flood 200000000"}).mcp, peer: x.viaPeer("t-flood 200000000")})
	x.between = nil
	x.row("with a viewer: echo hi", often(300), ways{mcp: x.ourWays(args{"command": "echo hi"}).mcp, peer: x.viaPeer("echo hi")})
	x.must(viewer.Process.Kill())
	_ = viewer.Wait()

	for _, kilobytes := range []int{1, 100, 1000} {
		x.row(fmt.Sprintf("%d KB of output with tty", kilobytes), 5, x.ourWays(args{"command": fmt.Sprintf("t-flood %d000", kilobytes), "tty": true}))
	}
	for _, megabytes := range []int{5, 50} {
		x.row(fmt.Sprintf("a page of a %d MB log", megabytes), often(200), x.tools(func(call caller) work {
			job := sync.OnceValue(func() string { return call("bash", args{"command": fmt.Sprintf("t-flood %d000000", megabytes)}).Job })
			return func() bool {
				return len(call("bash_output", args{"job": job(), "offset": megabytes * 600_000}).Text) > 9000
			}
		}))
	}
}

func (x *bench) jobs() {
	const runs = 11
	background := args{"command": "t-wait", "run_in_background": true}
	awaitOutput := func(call caller, r result) bool {
		return strings.Contains(r.Text, "pid=") || strings.Contains(call("bash_output", args{"job": r.Job, "until": "pid="}).Text, "pid=")
	}
	peerStart := func() args {
		_, fields := x.exec(x.peer, "exec", background)
		return args{"job_id": fields["job_id"]}
	}

	w := x.tools(func(call caller) work {
		return func() bool {
			r := call("bash", background)
			x.untimed = []func(){func() { awaitOutput(call, r); call("bash_kill", args{"job": r.Job}) }}
			return r.Status == "running"
		}
	})
	w.peer = func() bool {
		job := peerStart()
		x.untimed = []func(){func() { x.awaitPeer(job); x.exec(x.peer, "job_kill", job) }}
		return job["job_id"] != nil
	}
	x.row("a background start", runs, w)

	// Each run starts, untimed, the job that the next one ends.
	w = x.tools(func(call caller) work {
		var r result
		return func() bool {
			x.untimed = []func(){func() { r = call("bash", background); awaitOutput(call, r) }}
			return r.Job != "" && call("bash_kill", args{"job": r.Job}).Status == "killed"
		}
	})
	var job args
	w.peer = func() bool {
		if x.untimed = []func(){func() { job = peerStart(); x.awaitPeer(job) }}; job == nil {
			return false
		}
		_, fields := x.exec(x.peer, "job_kill", job)
		return fields != nil
	}
	x.row("a background kill", runs, w)
	if job != nil {
		x.exec(x.peer, "job_kill", job)
	}

	x.row("a start, its first output, and Ctrl-C", runs, x.tools(func(call caller) work {
		return func() bool {
			r := call("bash", args{"command": "t-wait", "wait_ms": 0})
			return awaitOutput(call, r) && call("bash_input", args{"job": r.Job, "keys": "ctrl-c"}).code() == 130
		}
	}))
}

func (x *bench) awaitPeer(job args) {
	var seen string
	x.eventually("the peer's job prints", func() bool {
		text, _ := x.exec(x.peer, "job_output", job)
		seen += text
		return strings.Contains(seen, "pid=")
	})
}
