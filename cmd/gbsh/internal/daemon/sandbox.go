package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

// sandbox is the part of a session that belongs to an agent with a sandbox of its own, as in DSH.
type sandbox struct {
	env      map[string]string // the agent's variables, as the shell began with them
	orphaned func()            // called when its client has gone

	mu      sync.Mutex       // held while a command starts, so that no change of mode passes it by
	offered wire.Confinement // by the agent
	actual  wire.Confinement // which has a Failure, and no Wrap, if bash cannot start so
}

// escalated tags a job that was granted a wider mode than its session's.
type escalated wire.Mode

// sandboxed makes an agent's operation pass through the sandbox's door.
func sandboxed(operation func(*request) (wire.Response, error)) func(*request) (wire.Response, error) {
	return func(r *request) (wire.Response, error) { return r.throughSandbox(operation) }
}

func (r *request) throughSandbox(operation func(*request) (wire.Response, error)) (wire.Response, error) {
	if r.Op == wire.Kill && r.Caller.Client == "" { // a person's `gbsh kill`
		return operation(r)
	}
	if err := r.checkTarget(); err != nil {
		return wire.Response{}, err
	}
	asked := r.Caller.Sandbox
	if asked == nil {
		return operation(r)
	}
	var err error
	if h := r.ownSession(); h != nil && r.Op != wire.Bash { // a command enters as it starts
		r.Session = h.name
		h.sandbox.mu.Lock()
		err = r.enter(h)
		h.sandbox.mu.Unlock()
		if refused, ok := errors.AsType[*refusal](err); ok {
			return wire.Response{Result: refused.Result}, nil
		}
	}
	var response wire.Response
	if err == nil {
		response, err = operation(r)
	}
	response.Result.Unconfined = asked.Unconfined && asked.Failure != ""
	return response, err
}

// ownSession returns the session of a sandboxed caller, if it has one.
func (r *request) ownSession() *hosted {
	all := r.daemon.all()
	if i := slices.IndexFunc(all, r.mayUse); i >= 0 {
		return all[i]
	}
	return nil
}

// mayUse keeps sandboxed agents to their own sessions, and other agents out of them.
func (r *request) mayUse(h *hosted) bool {
	if r.Caller.Sandbox == nil {
		return h.sandbox == nil
	}
	return h.sandbox != nil && h.origin.conversation == r.Caller.Conversation
}

// checkTarget checks the session and the job that a request names. That they do not exist is for the operation to say.
func (r *request) checkTarget() error {
	named, _ := r.daemon.find(r.Session)
	if named != nil && !r.mayUse(named) || named == nil && r.Session != "" && r.Caller.Sandbox != nil {
		return fmt.Errorf("session %.100q is not yours, and a DSH agent's shell is not shared; bash_info lists what you can use", r.Session)
	}
	if r.Job == "" {
		return nil
	}
	t, _ := r.daemon.job(r.Job)
	if t == nil || t.host == nil {
		return nil
	}
	if !r.mayUse(t.host) {
		return fmt.Errorf("job %s is not yours, and a DSH agent's shell is not shared; bash_info lists what you can use", t.ID)
	}
	if mode, ok := cmp.Or(t.From, t.Job).Tag.(escalated); ok && r.Op == wire.Input && wire.Mode(mode).Exceeds(r.Caller.Sandbox.Granted().Mode) {
		return fmt.Errorf("job %s runs with %s, which was granted for one call: to type to it, give sandbox_permissions and a justification again", t.ID, mode)
	}
	return nil
}

// sandboxFor gives a new session its caller's sandbox, if it has one, and returns the environment for its shell.
func (r *request) sandboxFor(h *hosted) []string {
	asked, d := r.Caller.Sandbox, r.daemon
	if asked == nil {
		return r.env
	}
	h.sandbox = &sandbox{env: asked.Env, orphaned: func() {
		if asked.Subagent {
			go d.end(h)
		}
	}}
	// Inherited DSH_ variables may describe another DSH, and its own key is withheld whatever pass_env says.
	env := slices.DeleteFunc(slices.Clone(r.env), func(entry string) bool {
		entry = strings.ToUpper(entry)
		return strings.HasPrefix(entry, "DSH_") || strings.HasPrefix(entry, "DEEPSEEK_API_KEY=")
	})
	for name, value := range asked.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// startInSandbox starts a command, under the caller's sandbox if it has one. A person's command finds the shell as it is.
func (r *request) startInSandbox(ctx context.Context, h *hosted, c session.Command) (*session.Job, error) {
	asked := r.Caller.Sandbox
	if asked == nil {
		return h.Start(ctx, c)
	}
	h.sandbox.mu.Lock()
	defer h.sandbox.mu.Unlock()
	if asked.HadShell && h.State() == nil {
		h.Tell("this is a new shell: any directory, variables and jobs from earlier in the conversation are gone")
	}
	if err := r.enter(h); err != nil {
		return nil, err
	}
	if asked.Escalation != nil {
		c.Background, c.Wrap, c.Tag = true, &asked.Wrap, escalated(asked.Mode)
	}
	for name, value := range asked.Env { // they change when DSH restarts
		if _, set := c.Env[name]; !set && value != h.sandbox.env[name] {
			if c.Env == nil {
				c.Env = map[string]*string{}
			}
			c.Env[name] = &value
		}
	}
	return h.Start(ctx, c)
}

// enter brings the session to the caller's mode. It leaves in the request the confinement and the stance that really hold for it.
func (r *request) enter(h *hosted) (err error) {
	asked := r.Caller.Sandbox
	if err := r.changeMode(h, asked.Confinement); err != nil {
		return err
	}
	if asked.Confinement = h.sandbox.actual; asked.Escalation != nil {
		if asked.Confinement, err = r.try(h, *asked.Escalation); err != nil {
			return err
		}
	}
	stance, label := &r.Caller.Config.Policy, string(asked.Mode)
	switch {
	case asked.Failure == "" && *stance == string(policy.StanceAsk):
		*stance = string(policy.StanceAllow)
	case asked.Failure == "":
	case !asked.Unconfined && (r.Op == wire.Bash || r.Op == wire.Input):
		return &refusal{wire.Result{Status: wire.CannotConfine, Text: asked.Failure, ExitCode: session.NoExitCode}}
	case asked.Mode == wire.WorkspaceWrite:
		*stance, label = string(policy.StanceAsk), label+", unconfined"
	default:
		*stance, label = string(policy.StanceReadOnly), label+", unconfined"
	}
	if asked.Escalation != nil {
		label += ", escalated"
	}
	r.Caller.Client += " (" + label + ")" // for the audit log
	return nil
}

func (r *request) changeMode(h *hosted, offered wire.Confinement) error {
	s := h.sandbox
	if offered.Equal(s.offered) {
		return nil
	}
	actual, failed := r.try(h, offered)
	if failed != nil {
		actual = offered // what ran in the old mode must end all the same
	}
	if actual.Mode != s.actual.Mode || !slices.Equal(actual.Wrap, s.actual.Wrap) {
		ended := ""
		if slices.ContainsFunc(h.Jobs(), isRunning) {
			ended = ", and its jobs were ended"
		}
		if err := h.Rewrap(actual.Wrap); err != nil {
			return fmt.Errorf("the shell cannot change to %s mode: %w", actual.Mode, err)
		}
		if h.State() != nil {
			h.Tell(fmt.Sprintf("the sandbox is now %s: the shell was restarted with its directory, variables and functions%s", actual.Mode, ended))
		}
	}
	if s.actual, s.offered = actual, offered; failed != nil {
		s.offered = wire.Confinement{} // to be tried again
	}
	return failed
}

// try finds out whether bash starts under a confinement. It fails if bash does not start without it either.
func (r *request) try(h *hosted, c wire.Confinement) (wire.Confinement, error) {
	switch {
	case c.Mode == wire.FullAccess:
		return wire.Confinement{Mode: c.Mode}, nil
	case len(c.Wrap) == 0:
		c.Failure = cmp.Or(c.Failure, "there is no sandbox program")
	default:
		failure := r.probe(h, c.Wrap)
		if failure == nil {
			return c, nil
		}
		if err := r.probe(h, nil); err != nil {
			return c, err
		}
		c.Wrap, c.Failure = nil, failure.Error()
	}
	return c, nil
}

// probe starts a shell and runs nothing in it.
func (r *request) probe(h *hosted, wrap []string) error {
	trial := session.New(session.Options{Bash: h.bash, Dir: r.Caller.Project, Env: r.env, NoProfile: true, Wrap: wrap, Store: r.daemon.store})
	defer trial.Close()
	started := errors.New("bash has started")
	_, err := trial.Start(context.Background(), session.Command{Admit: func(string, string, *session.State) error { return started }})
	if errors.Is(err, started) {
		return nil
	}
	return err
}
