package dsh

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"runtime"
	"strings"

	"gbsh/cmd/gbsh/internal/agent"
	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

const (
	ownSessionAdvice = "Subagents must pass their own session."
	sandboxAdvice    = "Each agent has its own shell. It may run under a file sandbox, whose denials are marked and are policy, not bugs. " +
		"After a real denial, retry that command once with sandbox_permissions and a justification, which asks the user; " +
		"it then runs in a copy of the shell, so its cd and variables do not last. A rejection is final: do not work around it."

	prompt = "The bash tool is one living shell: the directory, variables and functions last between calls. " +
		"Check the [exit code: N] marker on every result. Its jobs belong to bash_output, bash_input and bash_kill, " +
		"not to job_output or job_kill, and the end of one is reported with your next bash result, not by a notification."
	windowsPrompt = " The shell is Git Bash on Windows, not PowerShell, cmd or WSL: write bash, with paths as C:/x or /c/x. " +
		"For a cmdlet, run powershell.exe -NoProfile -Command '...'."

	resultSchema = `{"type":"object","required":["text"],"additionalProperties":false,"properties":{
"text":{"type":"string","description":"stdout, [stderr] and bracketed notes"},
"status":{"type":"string"},"job":{"type":"string"},"exit_code":{"type":"integer"}}}`
)

type object = map[string]any

var escalationParameters = object{
	"sandbox_permissions": object{"type": "string", "enum": []wire.Mode{wire.WorkspaceWrite, wire.FullAccess},
		"description": "The narrowest wider sandbox mode that this one call needs"},
	"justification": object{"type": "string", "description": "With sandbox_permissions: one sentence that tells the user why"},
}

// Describe writes what the plugin registers with DSH. It fails where there is no bash, and DSH then keeps its own shell.
func Describe(w io.Writer, home string) error {
	settings, _ := config.Load(home) // each call reports a faulty file
	if _, err := session.FindBash(settings.Bash, os.Environ()); err != nil {
		return err
	}
	var tools []object
	for _, t := range agent.Tools {
		var schema object
		if err := json.Unmarshal([]byte(t.Schema), &schema); err != nil {
			return err
		}
		switch parameters := schema["properties"].(object); t.Name {
		case "bash":
			delete(parameters, "session")
			parameters["description"] = object{"type": "string", "description": "What it does, in 5-10 words, for the user"}
			fallthrough
		case "bash_input":
			maps.Copy(parameters, escalationParameters)
		}
		tools = append(tools, object{"name": t.Name, "description": strings.Replace(t.Description, ownSessionAdvice, sandboxAdvice, 1), "parameters": schema})
	}
	section := prompt
	if runtime.GOOS == "windows" {
		section += windowsPrompt
	}
	return json.NewEncoder(w).Encode(object{"tools": tools, "result": json.RawMessage(resultSchema), "prompt": section})
}
