package agent

import (
	"context"
	"time"

	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
)

// A Front carries a model's calls to the daemon.
type Front struct {
	wire.Link
	Doctor func(context.Context) string // the report for bash_info
}

// Configure gives a call the user's settings. They are read each time, so an edit needs no restart.
func (f *Front) Configure(c *Call) (err error) {
	if c.Caller.Config, err = config.Load(f.Home); c.Topic == "doctor" {
		return nil // it reports what is wrong with them
	}
	if c.Timeout == 0 {
		c.Timeout = time.Duration(c.Caller.Config.TimeoutMS) * time.Millisecond
	}
	return err
}

// Do carries out a configured call.
func (f *Front) Do(ctx context.Context, c Call) (wire.Result, error) {
	switch settings := c.Caller.Config; {
	case c.Op == wire.Info && c.Topic == "doctor":
		return wire.Result{Text: f.Doctor(ctx)}, nil
	case c.Op == wire.Info && c.Topic == "policy":
		return wire.Result{Text: policy.Of(settings, nil).Describe()}, nil
	}
	response, err := f.Call(ctx, c.Request, nil)
	return response.Result, err
}

// Meta returns a result's facts, for programs.
func Meta(r wire.Result) map[string]any {
	meta := map[string]any{
		"status": r.Status, "exit_code": nil, "job": r.Job, "session": r.Session, "cwd": r.Cwd,
		"duration_ms": r.Duration.Milliseconds(), "stdout_bytes": r.StdoutBytes, "stderr_bytes": r.StderrBytes,
	}
	if r.ExitCode >= 0 {
		meta["exit_code"] = r.ExitCode
	}
	return meta
}
