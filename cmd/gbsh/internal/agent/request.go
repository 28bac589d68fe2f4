package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

const (
	defaultWait = 45 * time.Second
	inputWait   = 5 * time.Second
)

// A Call is a tool call, ready for [Front.Do].
type Call struct {
	wire.Request
	Topic string // of bash_info
}

// arguments are those of all the tools.
type arguments struct {
	Command    *string            `json:"command"`
	Session    string             `json:"session"`
	Cwd        string             `json:"cwd"`
	Env        map[string]*string `json:"env"`
	Wait       *float64           `json:"wait_ms"`
	Timeout    *float64           `json:"timeout_ms"`
	Background bool               `json:"run_in_background"`
	TTY        bool               `json:"tty"`
	Job        string             `json:"job"`
	Until      string             `json:"until"`
	Stream     string             `json:"stream"`
	Offset     *float64           `json:"offset"`
	Encoding   string             `json:"encoding"`
	Text       string             `json:"text"`
	Keys       keyNames           `json:"keys"`
	Topic      string             `json:"topic"`

	Description string `json:"description"` // models that know other shell tools add one
}

// Parse checks a tool's arguments, which are JSON.
func Parse(tool string, raw []byte) (Call, error) {
	var a arguments
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&a); err != nil && len(raw) > 0 {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			if strings.HasPrefix(wrong.Field, "env") {
				return Call{}, errors.New(`env must be an object of strings, such as {"PORT": "80"}; null unsets`)
			}
			return Call{}, fmt.Errorf("%s cannot be of type %s", cmp.Or(wrong.Field, "the arguments"), wrong.Value)
		}
		return Call{}, errors.New(strings.Replace(err.Error(), "json: unknown field", "unknown argument", 1))
	}
	for name, number := range map[string]*float64{"wait_ms": a.Wait, "timeout_ms": a.Timeout, "offset": a.Offset} {
		if number != nil && *number < 0 {
			return Call{}, fmt.Errorf("%s must not be negative", name)
		}
	}
	c := Call{Topic: a.Topic, Request: wire.Request{Session: a.Session, Job: a.Job, Wait: milliseconds(a.Wait, defaultWait)}}
	var err error
	switch tool {
	case "bash":
		err = c.bash(a)
	case "bash_output":
		c.Op, c.Until, c.Stream, c.Encoding, c.Patient = wire.Output, a.Until, a.Stream, a.Encoding, a.Wait != nil || a.Until != ""
		if c.Paged = a.Offset != nil; c.Paged {
			c.Offset = int64(min(*a.Offset, 1<<62))
		}
	case "bash_input":
		c.Op, c.Wait = wire.Input, milliseconds(a.Wait, inputWait)
		c.Keys, err = keystrokes(a.Text, a.Keys)
	case "bash_kill":
		if c.Op = wire.Kill; a.Job == "" && a.Session == "" {
			err = errors.New("give a job to kill, or a session to reset; bash_info lists them")
		}
	case "bash_info":
		if c.Op = wire.Info; !slices.Contains([]string{"", "jobs", "doctor", "policy"}, a.Topic) {
			err = errors.New("topic must be jobs, doctor or policy")
		}
	default:
		err = fmt.Errorf("there is no tool %q", tool)
	}
	if (c.Op == wire.Output || c.Op == wire.Input) && a.Job == "" {
		err = errors.New("job is required; bash_info lists the jobs")
	}
	return c, err
}

func (c *Call) bash(a arguments) error {
	if a.Command == nil {
		return errors.New("command is required")
	}
	c.Op, c.Command, c.Cwd, c.Background, c.TTY = wire.Bash, *a.Command, a.Cwd, a.Background, a.TTY
	if c.Timeout = milliseconds(a.Timeout, 0); a.Background {
		c.Wait = milliseconds(a.Wait, 0)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		v := wire.Variable{Name: name, Unset: a.Env[name] == nil}
		if !v.Unset {
			v.Value = *a.Env[name]
		}
		c.Env = append(c.Env, v)
	}
	return session.Command{Text: c.Command, Env: a.Env}.Check()
}

func milliseconds(ms *float64, otherwise time.Duration) time.Duration {
	if ms == nil {
		return otherwise
	}
	return time.Duration(min(*ms, 1e12) * float64(time.Millisecond))
}
