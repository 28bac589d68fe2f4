package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
)

// Entries yields the log in GBSH_HOME, oldest first. It skips what a crash left half written.
func Entries(home string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		numbers, err := segments(Dir(home))
		if err != nil {
			yield(Entry{}, err)
			return
		}
		for _, n := range numbers {
			data, err := os.ReadFile(segmentPath(Dir(home), n))
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !yield(Entry{}, err) {
				return
			}
			for line := range bytes.Lines(data) {
				// A whole entry may follow a torn one. Inside a string these quotes would be escaped.
				line = line[max(0, bytes.LastIndex(line, []byte(`{"v":`))):]
				var e Entry
				if json.Unmarshal(line, &e) == nil && e.Version > 0 && !yield(e, nil) {
					return
				}
			}
		}
	}
}

// Commands returns one entry for each decision, oldest first, with what the job's start and end
// added to it. Its Event is the last one seen, and its Time the first.
func Commands(home string) ([]Entry, error) {
	var all []Entry
	type key struct{ session, job string }
	open := map[key]int{}
	for e, err := range Entries(home) {
		if err != nil {
			return nil, err
		}
		k := key{e.Session, e.Job}
		i, ok := open[k]
		if ok && e.Event != Decision {
			all[i].add(e)
		} else {
			if e.Job != "" && !e.Input {
				open[k] = len(all)
			}
			all = append(all, e)
		}
		if e.Event == End {
			delete(open, k)
		}
	}
	return all, nil
}

func (e *Entry) add(later Entry) {
	e.Event = later.Event
	e.Client = cmp.Or(e.Client, later.Client)
	e.Command = cmp.Or(e.Command, later.Command)
	e.Dir = cmp.Or(e.Dir, later.Dir)
	e.ApprovedBy = cmp.Or(later.ApprovedBy, e.ApprovedBy)
	e.Status = cmp.Or(later.Status, e.Status)
	e.ExitCode = cmp.Or(later.ExitCode, e.ExitCode)
	e.DurationMS = cmp.Or(later.DurationMS, e.DurationMS)
	e.Log = cmp.Or(later.Log, e.Log)
}
