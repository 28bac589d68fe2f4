package dsh

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// model stands in for DeepSeek's API on loopback, and for the person who approves. The test speaks for both.
type model struct {
	*httptest.Server
	arrivals chan *agent
	outcomes chan string // for the next approvals; without one there is nobody to ask
	asked    chan string // their reasons

	mu     sync.Mutex
	agents map[string]*agent
	calls  int
}

// agent is one of DSH's sessions, as its model sees it.
type agent struct {
	testing.TB
	model *model
	id    string
	turns chan *turn
	*turn // the one that waits for an answer
}

// turn is one request for a completion.
type turn struct {
	Messages []struct {
		Role, Content string
		CallID        string `json:"tool_call_id"`
	}
	Tools []struct {
		Function struct{ Name, Description string }
	}
	answer chan args
}

type args = map[string]any

func newModel(t testing.TB) *model {
	m := &model{arrivals: make(chan *agent, 16), outcomes: make(chan string, 16), asked: make(chan string, 16), agents: map[string]*agent{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /chat/completions", func(w http.ResponseWriter, r *http.Request) { m.complete(t, w, r) })
	routes.HandleFunc("POST /approval", func(w http.ResponseWriter, r *http.Request) {
		reason, _ := io.ReadAll(r.Body)
		m.asked <- string(reason)
		select {
		case outcome := <-m.outcomes:
			fmt.Fprint(w, outcome)
		default:
			fmt.Fprint(w, "unavailable")
		}
	})
	m.Server = httptest.NewServer(routes)
	t.Cleanup(m.Close)
	return m
}

func (m *model) complete(t testing.TB, w http.ResponseWriter, r *http.Request) {
	current := &turn{answer: make(chan args, 1)}
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, current) != nil {
		t.Errorf("DSH sent %.1000s", body)
	}
	if len(current.Tools) == 0 {
		current.answer <- args{"content": "a title"}
	} else {
		m.agent(t, r.Header.Get("x-deepseek-harness-session-id")).turns <- current
	}
	select {
	case delta := <-current.answer:
		reason := "stop"
		if delta["tool_calls"] != nil {
			reason = "tool_calls"
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, choice := range []args{{"index": 0, "delta": delta}, {"index": 0, "delta": args{}, "finish_reason": reason}} {
			chunk, _ := json.Marshal(args{"choices": []args{choice}})
			fmt.Fprintf(w, "data: %s\n\n", chunk)
		}
		fmt.Fprint(w, "data: [DONE]\n\n")
	case <-r.Context().Done():
	}
}

func (m *model) agent(t testing.TB, id string) *agent {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.agents[id] == nil {
		m.agents[id] = &agent{TB: t, model: m, id: id, turns: make(chan *turn, 16)}
		m.arrivals <- m.agents[id]
	}
	return m.agents[id]
}

func receive[T any](t testing.TB, from <-chan T, what string) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("never came: %s", what)
	}
	return value
}

// await waits until DSH asks the model again, and returns the latest tool result.
func (a *agent) await() (result string) {
	a.Helper()
	a.turn = receive(a, a.turns, "the next turn of "+a.id)
	for _, message := range a.Messages {
		if message.Role == "tool" {
			result = message.Content
		}
	}
	return result
}

// begin calls a tool, and does not wait.
func (a *agent) begin(tool string, arguments args) {
	a.model.calls++
	text, _ := json.Marshal(arguments)
	a.answer <- args{"tool_calls": []args{{
		"index": 0, "id": fmt.Sprint("call", a.model.calls), "type": "function", "function": args{"name": tool, "arguments": string(text)},
	}}}
}

func (a *agent) call(tool string, arguments args) string {
	a.Helper()
	a.begin(tool, arguments)
	return a.await()
}

func (a *agent) bash(command string) string {
	a.Helper()
	return a.call("bash", args{"command": command, "description": "a test"})
}

// want runs a command whose whole result must be text.
func (a *agent) want(command, text string) {
	a.Helper()
	if got := a.bash(command); got != text {
		a.Errorf("%q: got %q, want %q", command, got, text)
	}
}

// finish gives the final answer.
func (a *agent) finish() { a.answer <- args{"content": "done"} }

// tool returns the description of a tool, or "" if the model has none of that name.
func (a *agent) tool(name string) string {
	for _, tool := range a.Tools {
		if tool.Function.Name == name {
			return tool.Function.Description
		}
	}
	return ""
}

func (a *agent) system() string { return a.Messages[0].Content }

// has checks that a text holds the parts, and lacks those that begin with "!".
func has(t testing.TB, text string, parts ...string) string {
	t.Helper()
	for _, part := range parts {
		if part, lacks := strings.CutPrefix(part, "!"); strings.Contains(text, part) == lacks {
			t.Errorf("%q should be there (%v) in %.3000q", part, !lacks, text)
		}
	}
	return text
}
