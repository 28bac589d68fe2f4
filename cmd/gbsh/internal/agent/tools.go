// Package agent is the set of tools that a model gets, whichever front it comes through.
package agent

// A Tool is described to the model.
type Tool struct {
	Name, Description string
	Schema            string // of its arguments, in JSON
	ReadOnly          bool
}

// Tools are all the tools.
var Tools = []Tool{
	{
		Name: "bash",
		Description: "Run a command in a persistent bash (Git Bash on Windows): cd, variables, functions and virtualenvs last between calls. " +
			"exit and set -e end only the command. Gives stdout, [stderr], and bracketed notes such as a non-zero exit code; long output keeps its head and tail. " +
			"A command that outlasts wait_ms or waits for input runs on as a job. Use run_in_background for servers. " +
			"Subagents must pass their own session. On Windows write paths as C:/x or /c/x, and /FLAG as //FLAG.",
		Schema: `{"type":"object","required":["command"],"properties":{
"command":{"type":"string"},
"session":{"type":"string","description":"Name of a separate shell"},
"cwd":{"type":"string","description":"cd here first; it lasts"},
"env":{"type":"object","description":"Variables for this command only; null unsets"},
"wait_ms":{"type":"integer","description":"How long this call waits (default 45000)"},
"timeout_ms":{"type":"integer","description":"Kill the command after this long (default never)"},
"run_in_background":{"type":"boolean","description":"Start as a job with a copy of the shell's state, and return at once"},
"tty":{"type":"boolean","description":"Give it a terminal, for REPLs and full-screen programs"}}}`,
	},
	{
		Name:        "bash_output",
		Description: "Wait for a job to end, want input or print a match, and get its new output. With offset, page through its log.",
		ReadOnly:    true,
		Schema: `{"type":"object","required":["job"],"properties":{
"job":{"type":"string"},
"wait_ms":{"type":"integer","description":"Default 45000; 0 looks without waiting"},
"until":{"type":"string","description":"Regular expression to wait for"},
"stream":{"type":"string","enum":["stdout","stderr","terminal"]},
"offset":{"type":"integer","description":"Byte offset in the stream"},
"encoding":{"type":"string","description":"Read the log as e.g. gbk"}}}`,
	},
	{
		Name:        "bash_input",
		Description: "Type text, then keys, to a running job, and get what follows. End a line with \\n or the key enter.",
		Schema: `{"type":"object","required":["job"],"properties":{
"job":{"type":"string"},
"text":{"type":"string"},
"keys":{"type":"array","items":{"type":"string"},"description":"enter, tab, esc, backspace, up, down, left, right, pagedown, f1, ctrl-c, ctrl-d..."},
"wait_ms":{"type":"integer","description":"Default 5000"}}}`,
	},
	{
		Name:        "bash_kill",
		Description: "Interrupt a job and kill its process tree; the shell keeps its state. Or reset a session: its jobs end and its state is dropped.",
		Schema:      `{"type":"object","properties":{"job":{"type":"string"},"session":{"type":"string"}}}`,
	},
	{
		Name:        "bash_info",
		Description: "List sessions and jobs, diagnose the set-up, or show the command policy.",
		ReadOnly:    true,
		Schema:      `{"type":"object","properties":{"topic":{"type":"string","enum":["jobs","doctor","policy"]}}}`,
	},
}
