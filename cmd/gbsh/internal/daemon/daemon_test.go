package daemon

import (
	"context"
	"os"
	"runtime"
	"testing"
	"time"

	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/tests/tools"
)

// inProcess runs a daemon until the test ends, and returns a way to connect and a channel for its own end.
func inProcess(t *testing.T, idle time.Duration) (dial func() (*wire.Client, func(wire.Request) wire.Response), ended chan struct{}) {
	endpoint, home := wire.Shared(t.TempDir()), t.TempDir()
	listener, err := endpoint.Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	ended = make(chan struct{})
	go func() {
		defer close(ended)
		Serve(ctx, listener, Options{Endpoint: endpoint, OnDemand: true, Idle: idle})
		if ctx.Err() == context.DeadlineExceeded {
			t.Error("the daemon never ended")
		}
	}()
	t.Cleanup(func() { stop(); <-ended })
	caller := wire.Caller{Project: home, Config: config.Default}
	caller.Config.Policy, caller.Config.Bash = "off", os.Getenv("GBSH_BASH")
	return func() (*wire.Client, func(wire.Request) wire.Response) {
		client, err := endpoint.Dial(wire.Hello{Env: tools.Env(home, home)})
		if err != nil {
			t.Fatal(err)
		}
		return client, func(r wire.Request) wire.Response {
			r.Caller = caller
			response, err := client.Call(ctx, r, nil)
			if err != nil {
				t.Fatal(err)
			}
			return response
		}
	}, ended
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func TestOnlySessionsWithNoClientAndNoJobExpire(t *testing.T) {
	dial, ended := inProcess(t, 50*time.Millisecond)
	staying, stay := dial()
	leaving, leave := dial()
	stay(wire.Request{Op: wire.Bash, Session: "with a client", Command: ":", Wait: time.Minute})
	job := leave(wire.Request{Op: wire.Bash, Session: "with a job", Command: "read"}).Result.Job
	leave(wire.Request{Op: wire.Bash, Session: "idle", Command: ":", Wait: time.Minute})
	leaving.Close()
	var sessions []wire.SessionInfo
	eventually(t, "a session's end", func() bool { sessions = stay(wire.Request{Op: wire.List}).Sessions; return len(sessions) < 3 })
	if len(sessions) != 2 || sessions[1].Name != "with a job" {
		t.Fatalf("left: %+v", sessions)
	}
	stay(wire.Request{Op: wire.Kill, Job: job})
	staying.Close()
	<-ended
}

func TestNoGoroutineOutlivesItsSession(t *testing.T) {
	dial, _ := inProcess(t, time.Hour)
	_, call := dial()
	call(wire.Request{Op: wire.Bash, Session: "kept", Command: ":", Wait: time.Minute})
	before := runtime.NumGoroutine()
	client, other := dial()
	for _, r := range []wire.Request{
		{Command: "echo hi"}, {Command: "exec awk 'BEGIN {}'"}, {Command: "read -t 99 </dev/tty &"}, {Command: "echo hi", TTY: true},
		{Command: "echo hi", Background: true}, {Command: "while :; do :; done", Timeout: time.Millisecond}, {Command: "read"},
	} {
		r.Op, r.Session, r.Wait = wire.Bash, "busy", time.Minute
		other(r)
	}
	other(wire.Request{Op: wire.Kill, Session: "busy"})
	client.Close()
	eventually(t, "the goroutines' end", func() bool { return runtime.NumGoroutine() <= before })
}
