// Package tests drives the built gbsh as its users do.
package tests

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gbsh/cmd/gbsh/standin"
	"gbsh/tests/tools"
)

const patience = time.Minute

var binDir, gbsh string

func TestMain(m *testing.M) {
	tools.Main()
	if filepath.Base(os.Args[0]) == tools.Exe("gbsh") {
		os.Exit(standin.Main())
	}
	dir, err := os.MkdirTemp("", "gbsh")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	// As a user's name may be.
	binDir = filepath.Join(dir, "it's 张 三")
	gbsh = filepath.Join(binDir, tools.Exe("gbsh"))
	if err := errors.Join(os.Mkdir(binDir, 0o700), tools.Install(binDir), build()); err != nil {
		panic(err)
	}
	m.Run()
}

// build makes gbsh: from GBSH_TEST_BINARY if that is set, else with Go, and without Go from this binary.
func build() error {
	source := os.Getenv("GBSH_TEST_BINARY")
	if _, err := exec.LookPath("go"); err == nil && source == "" {
		output, err := exec.Command("go", append(append([]string{"build"}, buildFlags...), "-o", gbsh, "../cmd/gbsh")...).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	} else if source == "" {
		source, _ = os.Executable()
	}
	program, err := os.ReadFile(source)
	return errors.Join(err, os.WriteFile(gbsh, program, 0o700))
}

// world is one user's machine: a home, a GBSH_HOME and a project.
type world struct {
	testing.TB
	home, gbshHome, project string
	env                     []string
}

// newWorld has the stance allow, unless env says otherwise, since the policy does not know the tests' programs.
func newWorld(t testing.TB, env ...string) *world {
	t.Helper()
	home := filepath.Join(t.TempDir(), "李 o'Neil")
	w := &world{TB: t, home: home, gbshHome: filepath.Join(home, ".gbsh"), project: filepath.Join(home, "my project")}
	w.env = append(append(tools.Env(home, binDir), "GBSH_HOME="+w.gbshHome, "GBSH_POLICY=allow"), env...)
	w.must(os.MkdirAll(w.project, 0o700))
	t.Cleanup(func() {
		for _, pid := range w.daemons() {
			w.cli("daemon", "stop")
			w.gone(pid)
		}
	})
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(path, text string) {
	w.Helper()
	w.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func (w *world) configure(text string) { w.write(filepath.Join(w.gbshHome, "config.toml"), text) }

// daemons returns the pids of the world's running daemons.
func (w *world) daemons() (pids []int) {
	entries, _ := os.ReadDir(filepath.Join(w.gbshHome, "run"))
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(w.gbshHome, "run", entry.Name()))
		if pid, _ := strconv.Atoi(string(text)); filepath.Ext(entry.Name()) == ".pid" && pid != 0 && tools.Alive(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("never happened: %s", what)
		}
	}
}

func (w *world) gone(pid int) {
	w.Helper()
	w.eventually(fmt.Sprint("the end of process ", pid), func() bool { return !tools.Alive(pid) })
}

// command returns gbsh with arguments, ready to start in the project.
func (w *world) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 60*patience)
	w.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, gbsh, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.project, w.env, time.Second
	return cmd
}

type outcome struct {
	stdout, stderr string
	code           int
}

// finish runs a command to its end.
func (w *world) finish(cmd *exec.Cmd) outcome {
	w.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	w.must(cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait()
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (w *world) cli(args ...string) outcome {
	w.Helper()
	return w.finish(w.command(args...))
}

// agent is an MCP client with its own `gbsh mcp`.
type agent struct {
	*world
	session *mcp.ClientSession
	front   *exec.Cmd
}

type args map[string]any

type connection struct {
	options  mcp.ClientOptions
	protocol string
	root     string // a URI
	env      []string
}

func (w *world) connect(c connection) (*agent, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "test-client", Version: "1"}, &c.options)
	if c.root != "" {
		client.AddRoots(&mcp.Root{URI: c.root}) //nolint:staticcheck // clients still send them
	}
	a := &agent{world: w, front: w.command("mcp")}
	a.front.Env, a.front.Stderr = append(a.front.Env[:len(w.env):len(w.env)], c.env...), os.Stderr
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var err error
	if a.session, err = client.Connect(ctx, &mcp.CommandTransport{Command: a.front}, &mcp.ClientSessionOptions{ProtocolVersion: c.protocol}); err == nil {
		w.Cleanup(a.close)
	}
	return a, err
}

func (w *world) agentWith(c connection) *agent {
	w.Helper()
	a, err := w.connect(c)
	w.must(err)
	return a
}

func (w *world) agent(env ...string) *agent {
	w.Helper()
	return w.agentWith(connection{env: env})
}

func (a *agent) close() { _ = a.session.Close() }

// result is a tool's reply.
type result struct {
	Text                      string `json:"-"`
	Failed                    bool   `json:"-"`
	Status, Job, Session, Cwd string
	ExitCode                  *int  `json:"exit_code"`
	StdoutBytes               int64 `json:"stdout_bytes"`
	StderrBytes               int64 `json:"stderr_bytes"`
}

func (r result) code() int {
	if r.ExitCode == nil {
		return -1
	}
	return *r.ExitCode
}

func (a *agent) try(ctx context.Context, tool string, arguments args) (r result, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	reply, err := a.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return r, err
	}
	if len(reply.Content) != 1 || reply.StructuredContent != nil {
		return r, fmt.Errorf("the reply is not one text block: %+v", reply)
	}
	meta, _ := json.Marshal(reply.Meta["gbsh"])
	r.Text, r.Failed = reply.Content[0].(*mcp.TextContent).Text, reply.IsError
	return r, json.Unmarshal(meta, &r)
}

func (a *agent) call(tool string, arguments args) result {
	a.Helper()
	r, err := a.try(context.Background(), tool, arguments)
	a.must(err)
	return r
}

func (a *agent) bash(command string) result {
	a.Helper()
	return a.call("bash", args{"command": command})
}

// want runs a command whose whole reply must be text.
func (a *agent) want(command, text string) {
	a.Helper()
	if r := a.bash(command); r.Text != text || r.Failed {
		a.Errorf("%.80q: got %q, want %q", command, r.Text, text)
	}
}

// has checks a result's status, or "error", and that its text holds all the parts.
func (w *world) has(r result, status string, parts ...string) result {
	w.Helper()
	if r.Failed != (status == "error") || !r.Failed && r.Status != status {
		w.Fatalf("want status %s, got %+v", status, r)
	}
	for _, part := range parts {
		if !strings.Contains(r.Text, part) {
			w.Errorf("%q is not in %.2000q", part, r.Text)
		}
	}
	return r
}

// number waits for a job to print "name=N".
func (a *agent) number(r result, name string) int {
	a.Helper()
	pattern := regexp.MustCompile(name + `=(\d+)\s`)
	if !pattern.MatchString(r.Text) {
		r = a.call("bash_output", args{"job": r.Job, "offset": 0})
	}
	if !pattern.MatchString(r.Text) {
		a.call("bash_output", args{"job": r.Job, "until": pattern.String()})
		r = a.call("bash_output", args{"job": r.Job, "offset": 0})
	}
	match := pattern.FindStringSubmatch(r.Text)
	if match == nil {
		a.Fatalf("no %s in %+v", name, r)
	}
	n, _ := strconv.Atoi(match[1])
	return n
}

// in returns the same world for a subtest.
func (w *world) in(t testing.TB) *world {
	sub := *w
	sub.TB = t
	return &sub
}

// nowhere checks that no file of gbsh's holds a secret, also not in base 64 as a journal has it.
func (w *world) nowhere(secret string) {
	w.Helper()
	w.must(filepath.WalkDir(w.gbshHome, func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, _ := os.ReadFile(path)
		for _, word := range regexp.MustCompile(`"inline":"(.*?)"`).FindAllSubmatch(text, -1) {
			text, _ = base64.StdEncoding.AppendDecode(text, word[1])
		}
		if bytes.Contains(text, []byte(secret)) {
			w.Errorf("%q is in %s", secret, path)
		}
		return nil
	}))
}
