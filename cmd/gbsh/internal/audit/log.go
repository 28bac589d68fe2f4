// Package audit records what agents asked to run and what came of it, one JSON line an event.
package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gbsh/cmd/gbsh/internal/config"
)

// The events of a job, in their order. A job that was not allowed has only the first.
const (
	Decision = "decision"
	Start    = "start"
	End      = "end"
)

const (
	version      = 1
	maxText      = 16 << 10 // of a command or a reason
	segmentBytes = 8 << 20
	keptSegments = 8
)

// An Entry is one line of the log. Entries with the same Job belong together,
// so a later one need not repeat what an earlier one said.
type Entry struct {
	Version int       `json:"v"`    // set by Write
	Time    time.Time `json:"time"` // set by Write, if zero
	Event   string    `json:"event"`
	Job     string    `json:"job,omitempty"`
	Session string    `json:"session,omitempty"`
	Client  string    `json:"client,omitempty"`

	Command      string   `json:"command,omitempty"`
	CommandBytes int      `json:"command_bytes,omitempty"` // set by Write, if it cut the command
	Input        bool     `json:"input,omitempty"`         // Command is text typed to the job
	Dir          string   `json:"dir,omitempty"`
	Env          []string `json:"env,omitempty"` // names only
	EnvValues    []string `json:"-"`             // kept out of Reason, which may name a path that one of them gave

	Class      string `json:"class,omitempty"`
	Decision   string `json:"decision,omitempty"`
	Reason     string `json:"reason,omitempty"`
	ApprovedBy string `json:"approved_by,omitempty"`

	Status     string `json:"status,omitempty"`
	ExitCode   *int   `json:"exit_code,omitempty"`
	DurationMS int64  `json:"duration_ms,omitempty"`
	Log        string `json:"log,omitempty"`
}

// A Log appends entries. It is safe for concurrent use, also by several processes: each line is
// one append, and a full file is followed by the next number instead of being renamed, which
// Windows refuses while another process has it open.
type Log struct {
	dir   string
	limit int64

	mu   sync.Mutex
	file *os.File
}

// Dir returns the folder of the log in GBSH_HOME.
func Dir(home string) string { return filepath.Join(home, "audit") }

// New returns the log in GBSH_HOME. The first Write creates it.
func New(home string) *Log { return &Log{dir: Dir(home), limit: segmentBytes} }

// Write appends an entry, with secrets redacted and a huge command cut.
func (l *Log) Write(e Entry) error {
	e.Version = version
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	e.Time = e.Time.UTC().Truncate(time.Microsecond)
	if len(e.Command) > maxText {
		e.CommandBytes = len(e.Command)
	}
	for _, value := range e.EnvValues {
		if len(value) >= 4 { // a shorter one hides nothing, and would match all over
			e.Reason = strings.ReplaceAll(head(e.Reason), value, "[env]")
		}
	}
	e.Command, e.Reason = Redact(head(e.Command)), Redact(head(e.Reason))
	var line bytes.Buffer
	enc := json.NewEncoder(&line)
	enc.SetEscapeHTML(false) // keeps && and > fit for grep
	if err := enc.Encode(&e); err != nil {
		return err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	for l.file == nil || l.full() {
		if err := l.openNewest(); err != nil {
			return fmt.Errorf("audit log: %w", err)
		}
	}
	return appendLine(l.file, line.Bytes())
}

// Close releases the file. A later Write opens it again.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.release()
}

func (l *Log) release() error {
	if l.file == nil {
		return nil
	}
	defer func() { l.file = nil }()
	return l.file.Close()
}

func (l *Log) full() bool {
	size, err := l.file.Seek(0, io.SeekEnd)
	return err == nil && size >= l.limit
}

func (l *Log) openNewest() error {
	if err := errors.Join(l.release(), config.MakePrivate(l.dir)); err != nil {
		return err
	}
	numbers, err := segments(l.dir)
	if err != nil {
		return err
	}
	newest := 1
	if len(numbers) > 0 {
		newest = numbers[len(numbers)-1]
	}
	if info, err := os.Stat(segmentPath(l.dir, newest)); err == nil && info.Size() >= l.limit {
		newest++
	}
	for _, n := range numbers {
		if n <= newest-keptSegments {
			_ = os.Remove(segmentPath(l.dir, n)) // if an idle daemon holds it, the next turn tries again
		}
	}
	l.file, err = os.OpenFile(segmentPath(l.dir, newest), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	return err
}

func head(s string) string {
	if len(s) <= maxText {
		return s
	}
	return strings.ToValidUTF8(s[:maxText], "")
}

func segmentPath(dir string, n int) string { return filepath.Join(dir, fmt.Sprintf("%06d.jsonl", n)) }

// segments lists the numbers of the log's files, oldest first.
func segments(dir string) ([]int, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []int
	for _, file := range files {
		name, ok := strings.CutSuffix(file.Name(), ".jsonl")
		if n, err := strconv.Atoi(name); ok && err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}
