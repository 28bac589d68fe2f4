// Package wire is how gbsh's fronts reach its daemons: the messages, the endpoints and the client.
// Unlike the command line and the configuration, none of it is stable.
package wire

import (
	"slices"
	"time"

	"gbsh/cmd/gbsh/internal/config"
	"gbsh/session"
)

// Version changes when an older daemon would misread a newer front. Each version has its own daemon.
const Version = 1

// Hello is a client's first message.
type Hello struct {
	Size  bool     // asks how large the daemon is, which tells a leak
	Env   []string // a new shell's environment
	Probe int      // if set, all that is asked is whether this process runs in one of the daemon's shells
}

// Welcome answers a Hello.
type Welcome struct {
	Refusal string
	Inside  bool // answers a probe
	PID     int
	Release string // the daemon's own --version
	Private bool   // it serves one client, and ends with it

	// If the hello asks for them.
	Goroutines int
	LiveBytes  uint64 // of its heap
}

// Op is an operation of the daemon.
type Op string

// The agent's operations, which are judged and answered with a Result.
const (
	Bash   Op = "bash"
	Output Op = "output"
	Input  Op = "input"
	Kill   Op = "kill" // a job, or a session
	Info   Op = "info"
)

// The person's operations, and those of any front.
const (
	Run     Op = "run"     // like Bash, but not judged; with Raw, its output comes as events
	Stdin   Op = "stdin"   // Keys for the stdin of the Run called Target; none closes it
	Type    Op = "type"    // Keys for the terminal of Job, or else of the job that holds Session
	Follow  Op = "follow"  // the events of Job or Session
	Resize  Op = "resize"  // Session's terminal fits Cols by Rows while this client is connected
	List    Op = "list"    // Sessions
	Approve Op = "approve" // answers Approval with Scope, or refuses it if that is empty
	Cancel  Op = "cancel"  // the request called Target; not answered
	Stop    Op = "stop"    // ends all sessions and the daemon
)

// Caller says whose request it is.
type Caller struct {
	Client       string // such as "claude-code"
	Project      string // its root, or else its working directory
	Conversation string // tells a restarted client from another, if it is known
	Config       config.Config
	Sandbox      *Sandbox // if the agent has its own; its session is then its Conversation's, and no other agent's
}

// Sandbox is how an agent's harness wants its shell confined.
type Sandbox struct {
	Confinement
	Escalation *Confinement      // the user has granted it to this request
	Unconfined bool              // the user lets bash run where it cannot be confined
	Subagent   bool              // the session ends with its client
	HadShell   bool              // the agent may count on an earlier shell's state
	Env        map[string]string // the harness's variables
}

// Granted returns the confinement that is meant for this request.
func (s *Sandbox) Granted() Confinement {
	if s.Escalation != nil {
		return *s.Escalation
	}
	return s.Confinement
}

// Confinement is a mode, and the program with arguments that enforces it.
type Confinement struct {
	Mode    Mode
	Wrap    []string
	Failure string // why nothing enforces it
}

// Equal reports whether two confinements are the same.
func (c Confinement) Equal(other Confinement) bool {
	return c.Mode == other.Mode && c.Failure == other.Failure && slices.Equal(c.Wrap, other.Wrap)
}

// Mode is one of DSH's sandbox modes. Any but these two counts as read-only.
type Mode string

const (
	WorkspaceWrite Mode = "workspace-write"
	FullAccess     Mode = "danger-full-access"
)

// Exceeds reports whether a mode allows more than another.
func (m Mode) Exceeds(other Mode) bool {
	wider := []Mode{WorkspaceWrite, FullAccess}
	return slices.Index(wider, m) > slices.Index(wider, other)
}

// Variable is one entry of a command's env.
type Variable struct {
	Name, Value string
	Unset       bool
}

// Request is any operation with its arguments.
type Request struct {
	ID, Target uint64
	Op         Op
	Caller     Caller
	Session    string
	Job        string

	Command, Cwd        string
	Env                 []Variable
	Wait, Timeout       time.Duration
	Patient             bool // Wait was asked for, so a prompt that the caller knows of does not end it
	Background, TTY     bool
	Raw                 bool
	PipedStdin, NoStdin bool // else stdin is the terminal

	Until, Stream, Encoding string
	Paged                   bool
	Offset                  int64

	Keys       []byte
	Live       bool // Follow goes on until the job or session ends
	Glance     bool // Follow gives only recent history, and skips what its reader cannot keep up with
	Cols, Rows int

	Approval, Scope, By string

	Sent func() // if set, the client calls it once the request is on its way
}

// Response is one of a request's events, or its answer.
type Response struct {
	ID       uint64
	Event    *Event
	Bulk     int // this many bytes follow the message; they are the event's Data, valid only until the next event
	Error    string
	Result   Result
	Sessions []SessionInfo
}

// The statuses of a Result, besides those of a session.Job.
const (
	WaitingInput     = "waiting_input"
	Busy             = "busy"
	ApprovalRequired = "approval_required"
	Denied           = "denied"
	CannotConfine    = "cannot_confine" // Text says why, and the request may be repeated with Sandbox.Unconfined
)

// Result is the answer to an agent, and the facts in it for programs.
type Result struct {
	Text     string
	Notes    []string // for Run, in place of Text
	Approval Approval // if it is required

	Status, Job, Session, Cwd string
	ExitCode                  int // or session.NoExitCode
	Duration                  time.Duration
	StdoutBytes, StderrBytes  int64
	Unconfined                bool // although the caller's sandbox mode confines
}

// Approval is a question for the person.
type Approval struct {
	ID, Session, Client string
	Command, Dir        string // raw: escape them before they are shown
	Reason              string
	Covers              string // what more than "once" would allow; if empty, once is the only choice
}

// SessionInfo describes a session.
type SessionInfo struct {
	Name, Client, Dir string
	State             string // idle, running, waiting_input or approval_required
	Started           time.Time
	Jobs              []JobInfo // the running ones
	Approvals         []Approval
	Withheld          []string
	Cols, Rows        int
}

// JobInfo describes a job.
type JobInfo struct {
	ID, Command, Dir        string
	Status                  string
	ExitCode                int
	Background, TTY, Person bool
	Left                    bool // it is what a command left running
	Started                 time.Time
	Duration                time.Duration
}

// Event has one of its fields set, and the job's id.
type Event struct {
	Job     string
	Started *JobInfo
	Ended   *JobInfo
	Session *SessionInfo // it has changed
	Waiting bool         // a Run's command waits for input
	Data    []byte       // output, on Stream
	Skipped int64        // bytes of Stream that are not sent
	Stream  session.Stream
}
