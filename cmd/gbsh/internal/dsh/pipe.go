package dsh

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"gbsh/cmd/gbsh/internal/agent"
	"gbsh/cmd/gbsh/internal/wire"
)

// A message is one line of JSON from the plugin. Modes and wrappers come this way only, never from a model.
type message struct {
	ID int
	// "call" calls a tool, "cancel" ends that call, and "answer" answers its question.
	// "mode" says that an agent's sandbox has changed, and "gone" that the agent has ended.
	Op string

	Agent     identity
	Sandbox   sandbox // with an answer, that of the mode that was asked for
	Tool      string
	Arguments json.RawMessage
	Outcome   string // of DSH's approval
}

// identity is one of DSH's agents.
type identity struct {
	ID        string
	Root      string // the top-level session, which is ID unless this is a subagent
	Workspace string
	Env       map[string]string
	History   bool // it called tools before the plugin met it
}

// sandbox is how DSH would confine a program.
type sandbox struct {
	Mode    wire.Mode
	Wrap    []string
	Denials []string // what a program prints when the sandbox refuses it, in lower case
	Failure string   // why there is no Wrap
}

// A reply is one line of JSON to the plugin: a question, or the end of a call.
type reply struct {
	ID       int       `json:"id"`
	Question *question `json:"question,omitempty"`
	Result   *result   `json:"result,omitempty"`
	Error    string    `json:"error,omitempty"`
}

type question struct {
	Reason string    `json:"reason"`
	Mode   wire.Mode `json:"mode,omitempty"` // that it would grant
	Root   bool      `json:"root,omitempty"` // it is for the top-level session
}

type result struct {
	Text     string `json:"text"`
	Status   string `json:"status,omitempty"`
	Job      string `json:"job,omitempty"`
	ExitCode *int   `json:"exit_code,omitempty"`
}

// server serves one DSH process.
type server struct {
	*agent.Front
	unconfined bool // the user's standing consent

	sending sync.Mutex
	out     *json.Encoder
	calls   sync.Map // id → *call

	// Only the reader of the pipe uses these maps.
	agents   map[string]*member
	consents map[string]*consent // by top-level session
}

// member is what is known of an agent.
type member struct {
	sandbox atomic.Pointer[sandbox] // the latest, as it may change while a call waits for the user
	ran     atomic.Bool             // it has had a shell
	consent *consent
}

// Serve serves the plugin until in ends. With unconfined, a shell that cannot be confined runs without a question.
func Serve(ctx context.Context, front *agent.Front, in io.Reader, out io.Writer, unconfined bool) error {
	s := &server{Front: front, unconfined: unconfined, out: json.NewEncoder(out), agents: map[string]*member{}, consents: map[string]*consent{}}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for lines := json.NewDecoder(in); ; {
		var m message
		if err := lines.Decode(&m); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		s.receive(ctx, m)
	}
}

func (s *server) receive(ctx context.Context, m message) {
	if m.Op == "cancel" || m.Op == "answer" {
		if found, ok := s.calls.Load(m.ID); ok && m.Op == "cancel" {
			found.(*call).cancel()
		} else if ok && len(found.(*call).answers) == 0 {
			found.(*call).answers <- m
		}
		return
	}
	c := &call{server: s, message: m, member: s.member(m.Agent), answers: make(chan message, 1)}
	if m.Op == "gone" {
		delete(s.agents, m.Agent.ID)
	} else {
		c.member.sandbox.Store(&m.Sandbox)
	}
	c.Context, c.cancel = context.WithCancel(ctx)
	s.calls.Store(m.ID, c)
	go func() {
		defer c.cancel()
		defer s.calls.Delete(m.ID)
		if result, err := c.serve(); err != nil {
			s.send(reply{ID: m.ID, Error: err.Error()})
		} else {
			s.send(reply{ID: m.ID, Result: &result})
		}
	}()
}

func (s *server) member(who identity) *member {
	if s.consents[who.Root] == nil {
		s.consents[who.Root] = newConsent(s.unconfined)
	}
	if s.agents[who.ID] == nil {
		s.agents[who.ID] = &member{consent: s.consents[who.Root]}
	}
	return s.agents[who.ID]
}

func (s *server) send(r reply) {
	s.sending.Lock()
	defer s.sending.Unlock()
	_ = s.out.Encode(r) // if the plugin has gone, its pipe ends too
}
