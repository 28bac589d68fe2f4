package session

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// record is a line of a journal. A job has one when it is released to run on, and one when it ends.
type record struct {
	ID       string    `json:"id"`
	Session  string    `json:"session"`
	Label    string    `json:"label"`
	TTY      bool      `json:"tty,omitempty"`
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended,omitzero"`
	Status   Status    `json:"status"`
	ExitCode int       `json:"exit_code"`
	Logs     [3]struct {
		extent
		Inline []byte `json:"inline,omitempty"`
	} `json:"logs"`
}

func (j *Job) record(r Result) record {
	return record{
		ID: j.ID, Session: j.Session, Label: j.Label, TTY: j.TTY, Started: j.Started,
		Ended: r.Ended, Status: r.Status, ExitCode: r.ExitCode,
	}
}

// note appends a record. On a full disk the job is only forgotten sooner.
func (s *Store) note(r record) {
	line, _ := json.Marshal(r)
	line = append(line, '\n')
	s.reserve(int64(len(line)))
	s.mu.Lock()
	defer s.mu.Unlock()
	journal := s.journal
	if key, _, _ := strings.Cut(r.ID, "-"); key != s.key {
		journal, _ = os.OpenFile(s.journalPath(key), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		defer closeFiles(journal)
	}
	_, _ = journal.Write(line)
}

// Job returns a job as the journal has it, or nil. One whose end was never recorded has the status [Lost].
func (s *Store) Job(id string) *Job {
	if key, _, _ := strings.Cut(id, "-"); filepath.IsLocal(key) && key == filepath.Base(key) {
		if jobs := s.find([]string{s.journalPath(key)}, "id", id); len(jobs) > 0 {
			return jobs[0]
		}
	}
	return nil
}

// Jobs returns the recorded jobs of the sessions that had a name, oldest first.
func (s *Store) Jobs(session string) []*Job {
	entries, _ := os.ReadDir(s.dir)
	var journals []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".jsonl" {
			journals = append(journals, filepath.Join(s.dir, entry.Name()))
		}
	}
	return s.find(journals, "session", session)
}

func (s *Store) find(journals []string, field, value string) (jobs []*Job) {
	quoted, _ := json.Marshal(value)
	wanted := append([]byte(`"`+field+`":`), quoted...)
	latest := map[string]record{}
	for _, path := range journals {
		data, _ := os.ReadFile(path)
		for line := range bytes.Lines(data) {
			var r record
			if bytes.Contains(line, wanted) && json.Unmarshal(line, &r) == nil && latest[r.ID].Ended.IsZero() {
				latest[r.ID] = r
			}
		}
	}
	for _, r := range latest {
		jobs = append(jobs, s.revive(r))
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return a.Started.Compare(b.Started) })
	return jobs
}

func (s *Store) revive(r record) *Job {
	s.mu.Lock()
	j := s.job(r.ID)
	s.mu.Unlock()
	j.Session, j.Label, j.Text, j.TTY, j.Started = r.Session, r.Label, r.Label, r.TTY, r.Started
	j.result, j.sealed = Result{Status: r.Status, ExitCode: r.ExitCode, Ended: r.Ended}, true
	if r.Status == Running {
		j.result = Result{Status: Lost, ExitCode: NoExitCode, Ended: r.Started}
	}
	for stream := range j.logs {
		l := &j.logs[stream]
		l.extent, l.first = r.Logs[stream].extent, r.Logs[stream].Inline
		if info, err := os.Stat(l.path); err == nil && r.Status == Running {
			l.extent = extent{Size: info.Size(), Head: min(info.Size(), l.headCap())} // where the ring stood is not known
		}
	}
	close(j.done)
	return j
}
