package syntax

import (
	"strings"
	"testing"
)

func TestJudgeInput(t *testing.T) {
	shell := newShell(t)
	for _, c := range []struct {
		job  Job
		text string
		want Class
	}{
		{Job{Command: "bash"}, "ls\n", ReadOnly},
		{Job{Command: "bash"}, "rm a\n", Mutating},
		{Job{Command: "winpty bash -i"}, "rm -rf ~\r", Catastrophic},
		{Job{Command: "cd ~ && sh"}, "rm -rf *\n", Catastrophic},

		// A line counts when it is entered, with all that came before it.
		{Job{Command: "bash"}, "rm -rf /", ReadOnly},
		{Job{Command: "bash", Typed: "rm -rf /"}, "\r", Catastrophic},
		{Job{Command: "bash", Typed: "r"}, "m -rf /\n", Catastrophic},
		{Job{Command: "bash", Typed: "rm -rf \\\n"}, "/\n", Catastrophic},
		{Job{Command: "bash", Typed: "for d in /; do\nrm -rf $d\n"}, "done\n", Catastrophic},
		{Job{Command: "bash", Typed: "rm -rf '/"}, "'\x0f", Catastrophic},
		{Job{Command: "bash", Typed: "rm -rf /\x03"}, "ls\n", ReadOnly},
		{Job{Command: "bash", Typed: "rm a\n"}, "ls\n", ReadOnly},
		{Job{Command: "bash", Typed: "cd ~\n"}, "rm -rf *\n", Catastrophic},
		{Job{Command: "bash", Typed: "cat <<E\n"}, "rm -rf /\nE\n", ReadOnly},
		{Job{Command: "bash", Typed: "\x1b[A"}, "\r", Opaque},
		{Job{Command: "bash"}, "ls\x7f\x7frm a\n", Opaque},
		{Job{Command: "bash"}, "echo !!\n", Opaque},
		{Job{Command: "bash", Typed: "python\n"}, "ls\n", Opaque},

		{Job{Command: "python3"}, "print(1)\n", Opaque},
		{Job{Command: "python3"}, "exit()\n", ReadOnly},
		{Job{Command: "ssh host"}, "ls\n", Opaque},
		{Job{Command: "less README.md"}, "!rm a\n", Opaque},
		{Job{Command: "less README.md"}, "q", ReadOnly},
		{Job{Command: "cmd"}, "dir\r\n", ReadOnly},
		{Job{Command: "cmd"}, "rd /s /q C:\\\r", Catastrophic},
		{Job{Command: "pwsh -NoLogo"}, "Stop-Computer\n", Catastrophic},

		{Job{Command: "read -rsp 'Passphrase: ' v"}, "rm -rf / $(x\n", ReadOnly},
		{Job{Command: "cat >notes"}, "reboot\n", ReadOnly},
		{Job{Command: "npm init", Programs: []string{"node.exe", "sh"}}, "my-app\n", ReadOnly},
		{Job{Command: "./setup", Programs: []string{`C:\Git\usr\bin\bash.exe`}}, "it's me\n", ReadOnly},
		{Job{Command: "./setup", Programs: []string{"bash"}}, "rm a\n", Mutating},
		{Job{Command: "./setup", Programs: []string{"bash"}}, "[ a = b ] || rm a\n", Mutating},
		{Job{Command: "python ask.py", Programs: []string{"python"}}, "Ada L\n", ReadOnly},
		{Job{Command: "pytest --pdb", Programs: []string{"python3.12"}}, "os.remove('a')\n", Opaque},
	} {
		if v := JudgeInput(c.text, c.job, shell); v.Class != c.want {
			t.Errorf("%q to %+v is %v, want %v: %s", c.text, c.job, v.Class, c.want, v.Reason())
		}
	}
}

func TestAnAnswerIsNotQuoted(t *testing.T) {
	for _, job := range []Job{{Command: "read -s v"}, {Command: "./login", Programs: []string{"bash"}}, {Command: "ssh host"}} {
		if v := JudgeInput("hunter2\n", job, newShell(t)); strings.Contains(v.Reason(), "hunter2") || len(v.Calls) > 0 {
			t.Errorf("%+v: %+v", job, v)
		}
	}
}
