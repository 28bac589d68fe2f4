package session

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	maxLogAge      = 7 * 24 * time.Hour
	jobsPerJournal = 2000
	diskBlock      = 4096
)

// A Store keeps jobs' output in a folder, within a cap, for later readers too. Several may share a folder.
//
// A job's id is KEY-N. KEY.jsonl is the journal that records it, and KEY-N.stdout and so on are its longer logs.
type Store struct {
	dir string

	mu                sync.Mutex
	streamCap, allCap int64
	used              int64
	swept             time.Time
	full              bool            // the last sweep could not make room
	busy              map[string]bool // files that are being written
	key               string
	count             int
	journal           *os.File
}

// NewStore returns the store in dir, which it creates when it first needs it.
func NewStore(dir string) *Store {
	return &Store{dir: dir, streamCap: 64 << 20, allCap: 1 << 30, busy: map[string]bool{}}
}

// Limit sets the caps, in bytes, on each stream of the jobs to come and on the whole folder.
func (s *Store) Limit(stream, all int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streamCap, s.allCap = stream, all
}

// newJob returns a job that has its id and its logs.
func (s *Store) newJob() *Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count%jobsPerJournal == 0 {
		s.nextJournal()
	}
	s.count++
	return s.job(s.key + "-" + strconv.Itoa(s.count))
}

func (s *Store) job(id string) *Job {
	j := &Job{ID: id, done: make(chan struct{})}
	for stream := range j.logs {
		path := s.dir + string(filepath.Separator) + id + "." + Stream(stream).String()
		j.logs[stream] = Log{store: s, path: path, block: max(1, min(s.streamCap, s.allCap/2)/4/ringBlocks)}
	}
	return j
}

func (s *Store) journalPath(key string) string { return filepath.Join(s.dir, key+".jsonl") }

func (s *Store) nextJournal() {
	closeFiles(s.journal)
	delete(s.busy, s.journalPath(s.key))
	_ = os.MkdirAll(s.dir, 0o700)
	for err := fs.ErrExist; os.IsExist(err); {
		s.key, s.count = strings.ToLower(rand.Text()[:5]), 0
		s.journal, err = os.OpenFile(s.journalPath(s.key), os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
	}
	s.busy[s.journalPath(s.key)] = true
}

func (s *Store) create(path string) (*os.File, error) {
	s.reserve(diskBlock)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if os.IsNotExist(err) && os.MkdirAll(s.dir, 0o700) == nil { // the user cleared the logs away
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.busy[path] = true
	}
	return file, err
}

func (s *Store) finish(file *os.File, empty bool) {
	closeFiles(file)
	if empty {
		_ = os.Remove(file.Name())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.busy, file.Name())
	s.full = false
}

// reserve makes room for n more bytes, and reports whether there is any.
func (s *Store) reserve(n int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used+n > s.allCap && !s.full || time.Since(s.swept) > time.Hour {
		s.sweep(n)
	}
	if s.used+n > s.allCap {
		s.full = true
		return false
	}
	s.used += n
	return true
}

// sweep removes old logs, and then the oldest until n bytes fit with some to spare.
func (s *Store) sweep(n int64) {
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	s.used, s.swept = 0, time.Now()
	for _, entry := range entries {
		// Not entry.Info: on Windows a listing has stale sizes for open files.
		if info, err := os.Stat(filepath.Join(s.dir, entry.Name())); err == nil {
			files = append(files, info)
			s.used += max(info.Size(), diskBlock)
		}
	}
	target := s.allCap
	if s.used+n > target-target/16 {
		target -= target / 8
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return cmp.Compare(a.ModTime().UnixNano(), b.ModTime().UnixNano()) })
	for _, info := range files {
		if s.used+n <= target && time.Since(info.ModTime()) < maxLogAge {
			break
		}
		if path := filepath.Join(s.dir, info.Name()); !s.busy[path] && os.Remove(path) == nil {
			s.used -= max(info.Size(), diskBlock)
		}
	}
}

// Close closes the journal.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	closeFiles(s.journal)
	s.count = 0
}
