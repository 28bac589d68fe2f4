package dsh

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

const ours = "persistent bash (Git Bash on Windows)"

// code runs a command from a program, as in code mode.
func (a *agent) code(command string) string {
	a.Helper()
	return a.call("run_code", args{"description": "a test", "code": "const r = await tools.bash({command: `" + command + "`}); return r.text + r.exit_code"})
}

func TestHeadless(t *testing.T) {
	w := newWorld(t, "DSH_STALE=1")
	w.write(".gbsh/config.toml", `pass_env = ["DEEPSEEK_API_KEY"]`)
	p, a := w.headless()
	has(t, a.tool("bash"), ours, "sandbox_permissions", "!fresh shell", "!their own session")
	has(t, a.tool("bash_output")+a.tool("bash_input")+a.tool("bash_kill")+a.tool("bash_info"), "Wait for", "Type", "Interrupt", "List")
	has(t, a.system(), "one living shell")

	a.want("mkdir sub; cd sub; export A=1; B=(x y); f() { echo \"f$1\"; }", "[cwd: "+w.project+"/sub]")
	a.want(`echo "${PWD##*/} $A ${B[1]} $(f 2)"`, "sub 1 y f2\n")
	a.want("true", "(no output)")
	a.want("echo no >&2; exit 3", "[stderr]\nno\n[exit code: 3]")
	a.want(`echo "$DSH_SESSION_ID $DSH_SHELL $DSH_HOME ${DSH_STALE-none} ${DEEPSEEK_API_KEY-none}"`, a.id+" 1 "+w.path(".dsh")+" none none\n")
	has(t, a.call("bash", args{"command": 1}), "Error: command cannot be of type number")
	if client := w.sessions()["project"]; client != "dsh" {
		t.Errorf("gbsh ls shows the client as %q", client)
	}
	shown, err := os.Create(w.path("shown"))
	w.must(err)
	defer shown.Close()
	attach := w.command(gbsh, "attach", "project")
	attach.Stdout = shown
	w.must(attach.Start())
	a.bash("echo live $((6*7))")
	w.eventually("the commands in gbsh attach", func() bool {
		return strings.Contains(w.read("shown"), "sub 1 y f2") && strings.Contains(w.read("shown"), "live 42")
	})
	w.must(attach.Process.Kill())
	_ = attach.Wait()

	a.finish()
	w.must(receive(t, p.ended, "the end of DSH"))
}

// The shell is the daemon's, so it outlives the process that the plugin talks to.
func TestPipeStartsAgain(t *testing.T) {
	w := newWorld(t)
	p, a := w.headless()
	a.begin("bash", args{"command": "A=kept; echo $$ > shell; sleep 600"})
	w.pid("shell")
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", p.cmd.Process.Pid))
	w.must(err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(children)))
	w.must(err)
	front, err := os.FindProcess(pid)
	w.must(err)
	w.must(front.Kill())
	has(t, a.await(), "Error: gbsh did not answer")
	has(t, a.bash("echo $A"), "kept\n")
}

func TestCodeMode(t *testing.T) {
	_, a := newWorld(t, "DSH_TOOLS_MODE=code").headless()
	has(t, a.system(), ours, "!fresh shell")
	a.code("A=41")
	has(t, a.code("echo $((A+1)); exit 7"), "42", "[exit code: 7]7")
}

func TestWebPresets(t *testing.T) {
	w := newWorld(t)
	w.write(".dsh/.agent-presets/shellless/agent.cordis.yml", "- {id: todo, name: '@deepseek-ai/dsh-tool-ask-user'}\n")
	p := w.web()
	for _, preset := range []string{"standard", "minimal", "cordis"} {
		a := p.open(preset)
		has(t, a.tool("bash"), ours)
		a.want(`echo "${A-unset}"; A=`+preset, "unset\n")
		a.want("echo $A", preset+"\n")
	}
	a := p.open("code")
	has(t, a.system(), ours, "!fresh shell")
	a.code("A=41")
	has(t, a.code("echo $((A+1))"), "42")

	for _, change := range [][2]string{{"standard", "shellless"}, {"shellless", "standard"}} {
		session := p.rpc("session.create", args{"cwd": w.project, "agentPreset": change[0]})
		p.rpc("agentPreset.select", args{"sessionId": session, "agentPreset": change[1]})
		p.prompt(session)
		if tool := p.next().tool("bash_input"); (tool != "") != (change[1] == "standard") {
			t.Errorf("after a change of preset %v, bash_input is %q", change, tool)
		}
	}
}

// DSH has these rows on Windows.
func TestReplacesPwsh(t *testing.T) {
	w := newWorld(t)
	w.patch(`[{id: tool-bash, disabled: true}, {id: tool-pwsh, disabled: false}]`)
	p, a := w.headless()
	check := func(a *agent) {
		has(t, a.system(), "one living shell", "!On Windows a killed process")
		if a.want("echo $((6*7))", "42\n"); a.tool("pwsh") != "" {
			t.Error("pwsh is still offered")
		}
	}
	check(a)
	check(p.delegate(a))
}

func TestKeepsItsOwnShellWithoutBash(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "GBSH_BASH="+w.path("missing"))
	p, a := w.headless()
	has(t, a.tool("bash"), "fresh shell")
	has(t, w.read(p.log), "gbsh leaves DSH's own shell in place", "missing")
}

func TestDeniedShellStaysDenied(t *testing.T) {
	w := newWorld(t)
	w.patch(`[{id: tool-subagent, config: {provider: spawn, toolName: subagent, toolFilter: {deny: [bash]}}}]`)
	p, a := w.headless()
	child := p.delegate(a)
	if tools := child.tool("bash") + child.tool("bash_input"); tools != "" {
		t.Errorf("the subagent has %q", tools)
	}
	has(t, child.bash("echo ran > ran"), "Error")
	if w.exists("project/ran") {
		t.Error("it ran a command")
	}
}

func TestUninstall(t *testing.T) {
	w := bareWorld(t)
	const own = "# mine\n- id: system-prompt\n  config:\n    persona: !!js \"'Persona ' + 6 * 7\" # computed\n"
	w.write(".dsh/cordis.patch.yml", own)
	w.run(gbsh, "init", "dsh", "--yes")
	_, a := w.headless()
	has(t, a.system(), "Persona 42", "one living shell")

	w.run(gbsh, "uninstall", "dsh")
	if left := w.read(".dsh/cordis.patch.yml"); left != own {
		t.Errorf("the file is now %q", left)
	}
	_, a = w.headless()
	has(t, a.tool("bash"), "fresh shell")
}

func TestBundle(t *testing.T) {
	w := bareWorld(t)
	folder := w.path("plugin")
	w.must(os.CopyFS(folder, os.DirFS("../../cmd/gbsh/internal/dsh/plugin")))
	add := w.command(node, dshMain, "plugin", "--profile", "headless", "add", folder)
	add.Env = append(add.Env, "npm_config_offline=true", "npm_config_update_notifier=false")
	if output, err := add.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	_, a := w.headless()
	a.bash("A=bundle")
	a.want("echo $A", "bundle\n")

	// Mounted both ways at once.
	w.run(gbsh, "init", "dsh", "--yes")
	p, a := w.headless()
	has(t, w.read(p.log), "!leaves DSH's own shell")
	a.bash("A=both")
	a.want("echo $A", "both\n")
}
