package session

import (
	"bytes"
	"slices"
	"time"
)

const (
	keptTurns  = 256
	echoDelay  = 50 * time.Millisecond // a terminal's echo of a line may come after the program's answer to it
	overtaking = 5 * time.Millisecond  // and a prompt on stderr before the stdout that preceded it
)

// A Turn is how long each of a job's logs was at some moment.
type Turn [3]int64

// turns remembers in which order a job's streams were written, which their logs do not say.
type turns struct {
	stream   Stream
	ends     []Turn
	prompted time.Time // when stream left a line unfinished
	typed    time.Time // the latest keys that output has followed
	unechoed int       // how many of ends lie after those keys, until their line is echoed
}

// noteTurn is called, under the job's lock, before p is written.
func (j *Job) noteTurn(stream Stream, p []byte) {
	t := &j.turns
	newKeys := j.typed.After(t.typed)
	if !newKeys && stream < t.stream && time.Since(t.prompted) < overtaking && time.Since(t.typed) > echoDelay {
		return // within a turn, this stream comes first
	}
	if t.prompted = (time.Time{}); p[len(p)-1] != '\n' {
		t.prompted = time.Now()
	}
	if newKeys || stream != t.stream {
		t.ends = append(t.ends[max(0, len(t.ends)-keptTurns):], j.lengths())
		if t.stream, t.typed = stream, j.typed; newKeys {
			t.unechoed = 1
		} else if t.unechoed > 0 {
			t.unechoed = min(t.unechoed+1, len(t.ends))
		}
	}
	if stream == Terminal && time.Since(t.typed) < echoDelay && bytes.ContainsRune(p, '\n') {
		for ; t.unechoed > 0; t.unechoed-- {
			t.ends[len(t.ends)-t.unechoed][Terminal] = j.logs[Terminal].Len() + int64(len(p))
		}
	}
}

func (j *Job) lengths() Turn {
	return Turn{j.logs[Stdout].Len(), j.logs[Stderr].Len(), j.logs[Terminal].Len()}
}

// Turns returns the latest moments at which the job went on to another stream, and then the present.
// It waits a moment for an echo that is due. A job from the store has only the present.
func (j *Job) Turns() []Turn {
	j.mu.Lock()
	defer j.mu.Unlock()
	if t := j.turns; t.unechoed > 0 && t.stream != Terminal {
		j.mu.Unlock()
		time.Sleep(echoDelay - time.Since(t.typed))
		j.mu.Lock()
	}
	return append(slices.Clone(j.turns.ends), j.lengths())
}
