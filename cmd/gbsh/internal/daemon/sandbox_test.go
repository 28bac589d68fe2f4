package daemon

import (
	"os"
	"testing"
	"time"

	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/wire"
)

func TestSandboxedSessionIdlesOutWhileItsClientStays(t *testing.T) {
	dial, _ := inProcess(t, 5*time.Second) // longer than a shell takes to start
	client, call := dial()
	defer client.Close()
	caller := wire.Caller{Client: "dsh", Project: os.TempDir(), Conversation: "one", Config: config.Default}
	caller.Config.Bash = os.Getenv("GBSH_BASH")
	caller.Sandbox = &wire.Sandbox{Confinement: wire.Confinement{Mode: wire.FullAccess}}
	response, err := client.Call(t.Context(), wire.Request{Op: wire.Bash, Caller: caller, Command: "echo hi", Wait: time.Minute}, nil)
	if err != nil || response.Result.Text != "hi\n" {
		t.Fatalf("got %q, %v", response.Result.Text, err)
	}
	eventually(t, "the session's end", func() bool { return len(call(wire.Request{Op: wire.List}).Sessions) == 0 })
}
