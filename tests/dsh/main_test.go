// Package dsh tests gbsh inside real DeepSeek Harness. The script `run` installs that; without it these tests are skipped.
package dsh

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"gbsh/tests/tools"
)

const (
	patience = 6 * time.Minute // above the 300 s that DSH's own persistent shell may take in the benchmark
	scratch  = "/var/tmp"      // DSH's sandbox treats /tmp specially
)

var (
	node, dshMain = os.Getenv("GBSH_TEST_NODE"), os.Getenv("GBSH_TEST_DSH")
	gbsh          string
)

func TestMain(m *testing.M) {
	if dshMain != "" {
		dir, err := os.MkdirTemp(scratch, "gbsh")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		gbsh = filepath.Join(dir, "it's 张 三", "gbsh")
		if output, err := exec.Command("go", "build", "-o", gbsh, "../../cmd/gbsh").CombinedOutput(); err != nil {
			panic(string(output))
		}
	}
	m.Run()
}

// world is one user's machine, with a DSH that knows only the model on loopback.
type world struct {
	testing.TB
	*model
	home, project string
	env           []string
	patches       []string
}

// bareWorld has no gbsh in its DSH. Its sandbox is Landlock.
func bareWorld(t testing.TB, env ...string) *world {
	if dshMain == "" {
		t.Skip("needs DSH: use tests/dsh/run")
	}
	home, err := os.MkdirTemp(scratch, "gbsh 李")
	w := &world{TB: t, model: newModel(t), home: home, project: filepath.Join(home, "project")}
	w.must(errors.Join(err, os.Mkdir(w.project, 0o700), os.Mkdir(w.path("tmp"), 0o700)))
	w.write("bin/bwrap", "#!/bin/sh\nexit 1\n") // DSH prefers one that works
	w.env = append(tools.Env(home, w.path("bin")+":"+filepath.Dir(gbsh)),
		"TMPDIR="+w.path("tmp"), "GBSH_HOME="+w.path(".gbsh"), "DSH_HOME="+w.path(".dsh"), "DSH_TELEMETRY_DISABLED=1",
		"DEEPSEEK_API_KEY=dummy", "DEEPSEEK_BASE_URL="+w.URL, "DEEPSEEK_SEARCH_BASE_URL="+w.URL)
	w.env = append(w.env, env...)
	t.Cleanup(func() {
		_ = w.command(gbsh, "daemon", "stop").Run() // there may be none
		_ = os.RemoveAll(home)
	})
	return w
}

func newWorld(t testing.TB, env ...string) *world {
	w := bareWorld(t, env...)
	w.run(gbsh, "init", "dsh", "--yes")
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.home, name) }

func (w *world) exists(name string) bool {
	_, err := os.Stat(w.path(name))
	return err == nil
}

func (w *world) write(name, text string) {
	w.Helper()
	w.must(errors.Join(os.MkdirAll(filepath.Dir(w.path(name)), 0o700), os.WriteFile(w.path(name), []byte(text), 0o700)))
}

func (w *world) read(name string) string {
	text, _ := os.ReadFile(w.path(name))
	return string(text)
}

// patch adds to DSH's configuration.
func (w *world) patch(format string, values ...any) {
	name := fmt.Sprintf("patch%d.yml", len(w.patches))
	w.write(name, fmt.Sprintf(format, values...))
	w.patches = append(w.patches, "--patch", w.path(name))
}

// withUser adds the plugin that acts for a person.
func (w *world) withUser() *world {
	plugin, err := filepath.Abs("user.js")
	w.must(err)
	w.patch(`[{insert: [{id: user, name: %q, config: {url: %q}}]}]`, plugin, w.URL+"/approval")
	return w
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("never happened: %s", what)
		}
	}
}

// pid waits for a command to write a process's id to a file in the project.
func (w *world) pid(name string) (pid int) {
	w.Helper()
	w.eventually("a process id in "+name, func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(w.read("project/" + name)))
		return pid != 0
	})
	return pid
}

func (w *world) gone(pid int) {
	w.Helper()
	w.eventually(fmt.Sprint("the end of process ", pid), func() bool { return !tools.Alive(pid) })
}

func (w *world) command(program string, arguments ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 4*patience)
	w.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.project, w.env, time.Second
	return cmd
}

func (w *world) run(program string, arguments ...string) string {
	w.Helper()
	output, err := w.command(program, arguments...).CombinedOutput()
	if err != nil {
		w.Fatalf("%s %q: %v: %s", program, arguments, err, output)
	}
	return string(output)
}

// sessions returns the clients of the sessions that `gbsh ls` shows, by name.
func (w *world) sessions() map[string]string {
	w.Helper()
	var rows []struct{ Name, Client string }
	w.must(json.Unmarshal([]byte(w.run(gbsh, "ls", "--json")), &rows))
	clients := map[string]string{}
	for _, row := range rows {
		clients[row.Name] = row.Client
	}
	return clients
}

// process is a running DSH.
type process struct {
	*world
	cmd   *exec.Cmd
	log   string // its output's file
	ended chan error
}

func (w *world) start(profile string, arguments ...string) *process {
	w.Helper()
	log, err := os.CreateTemp(w.home, "log")
	w.must(err)
	defer log.Close()
	arguments = append(append([]string{dshMain, "--profile", profile}, w.patches...), arguments...)
	p := &process{w, w.command(node, arguments...), filepath.Base(log.Name()), make(chan error, 1)}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	w.must(p.cmd.Start())
	go func() { p.ended <- p.cmd.Wait(); close(p.ended) }()
	w.Cleanup(func() {
		_ = p.cmd.Process.Kill()
		if <-p.ended; w.Failed() {
			w.Logf("DSH said: %s", w.read(p.log))
		}
	})
	return p
}

// next waits for a new agent's first turn.
func (p *process) next() *agent {
	p.Helper()
	select {
	case a := <-p.arrivals:
		a.await()
		return a
	case err := <-p.ended:
		p.Fatalf("DSH ended: %v", err)
	case <-time.After(patience):
		p.Fatal("no agent came")
	}
	return nil
}

// stop is Ctrl-C.
func (p *process) stop() {
	p.Helper()
	p.must(p.cmd.Process.Signal(os.Interrupt))
	_ = receive(p, p.ended, "the end of DSH")
}

func (w *world) headless() (*process, *agent) {
	w.Helper()
	p := w.start("headless", "a task")
	return p, p.next()
}

// delegate starts a subagent, whose end the parent then awaits.
func (p *process) delegate(parent *agent) *agent {
	p.Helper()
	parent.begin("subagent", args{"description": "a part", "prompt": "a part", "run_in_background": false})
	return p.next()
}

func (w *world) web() *process {
	return w.start("web", "--host", "127.0.0.1", "--port", "0", "--no-open")
}

// rpc calls the web profile as its page does, and returns any session id in the answer.
func (p *process) rpc(method string, payload args) string {
	p.Helper()
	var url string
	p.eventually("DSH's address", func() bool {
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(p.read(p.log))
		return url != ""
	})
	request, _ := json.Marshal(args{"type": "client-request", "rpcId": fmt.Sprint(time.Now().UnixNano()), "method": method, "payload": payload})
	response, err := (&http.Client{Timeout: patience}).Post(url+"/api/"+method, "application/json", bytes.NewReader(request))
	p.must(err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if !bytes.Contains(body, []byte(`"ok":true`)) {
		p.Fatalf("%s: %s", method, body)
	}
	return regexp.MustCompile(`session-[0-9a-f-]{36}`).FindString(string(body))
}

func (p *process) prompt(session string) {
	p.Helper()
	p.rpc("session.prompt", args{"sessionId": session, "mode": "queue", "content": []args{{"type": "text", "text": "a task"}}})
}

// open begins a conversation in the web profile.
func (p *process) open(preset string) *agent {
	p.Helper()
	p.prompt(p.rpc("session.create", args{"cwd": p.project, "agentPreset": preset}))
	return p.next()
}

// job returns the job that a result names.
func job(t testing.TB, text string) string {
	t.Helper()
	match := regexp.MustCompile(`job ([\w-]+)`).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no job in %q", text)
	}
	return match[1]
}
