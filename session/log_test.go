package session

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// checkEnds checks that a log gives true bytes only, with at least this many of each end.
func checkEnds(t *testing.T, l *Log, all []byte, head, tail int) {
	t.Helper()
	kept := make([]bool, len(all))
	for from := int64(0); from < l.Len(); {
		data, at := l.Read(from, 7001)
		if !bytes.Equal(data, all[at:at+int64(len(data))]) {
			t.Fatalf("wrong bytes at %d of %d", at, len(all))
		}
		for from = at; from < at+int64(len(data)); from++ {
			kept[from] = true
		}
	}
	for i := range all {
		if !kept[i] && (i < head || i >= len(all)-tail) || i == 0 && l.Len() != int64(len(all)) {
			t.Fatalf("byte %d of %d is lost; the log counts %d", i, len(all), l.Len())
		}
	}
}

func TestLogKeepsBothEndsWithinItsCap(t *testing.T) {
	const limit = 256 << 10
	source := rand.NewChaCha8([32]byte{})
	rng, store := rand.New(source), NewStore(t.TempDir())
	defer store.Close()
	store.Limit(limit, 1<<30)
	for _, size := range []int{0, 1, inlineBytes, inlineBytes + 1, memoryBytes + 1, limit - 1, limit, limit + 1, limit + 1024, limit * 5 / 4, 777_777, 1_000_003} {
		job, all := store.newJob(), make([]byte, size)
		_, _ = source.Read(all)
		l := job.Log(Stdout)
		for rest := all; len(rest) > 0; {
			n := min(len(rest), 1+rng.IntN(1<<rng.IntN(18)))
			l.write(rest[:n])
			rest = rest[n:]
		}
		checkEnds(t, l, all, limit*3/4, limit/4)
		r := job.record(Result{Status: Exited, Ended: time.Now()})
		r.Logs[Stdout].extent, r.Logs[Stdout].Inline = l.close()
		store.note(r)
		checkEnds(t, l, all, limit*3/4, limit/4-limit/256)
		checkEnds(t, NewStore(store.dir).Job(job.ID).Log(Stdout), all, limit*3/4, limit/4-limit/256)
		if path, whole := l.File(); path != "" {
			if data, _ := os.ReadFile(path); len(data) > limit || whole != (size <= limit) || !bytes.HasSuffix(data, all[size-min(size, 60000):]) {
				t.Errorf("of %d bytes the file has %d; whole: %v", size, len(data), whole)
			}
		}
	}
}

func TestStoreStaysWithinItsCap(t *testing.T) {
	const limit = 1 << 20
	store := NewStore(t.TempDir())
	defer store.Close()
	store.Limit(limit, limit)
	old := filepath.Join(store.dir, "old-1.stdout")
	if err := os.WriteFile(old, nil, 0o600); err != nil || os.Chtimes(old, time.Time{}, time.Now().Add(-maxLogAge-time.Hour)) != nil {
		t.Fatal(err)
	}
	all := bytes.Repeat([]byte("0123456789"), 30_000)
	for i := range 20 {
		l := store.newJob().Log(Stdout)
		l.write(all)
		if i < 12 {
			l.close()
			checkEnds(t, l, all, len(all), 0)
		} else { // running jobs fill the store
			defer l.close()
			checkEnds(t, l, all, memoryBytes, memoryBytes)
		}
		entries, _ := os.ReadDir(store.dir)
		var used int64
		for _, entry := range entries {
			info, _ := os.Stat(filepath.Join(store.dir, entry.Name()))
			used += info.Size()
		}
		if _, err := os.Stat(old); used > limit || err == nil {
			t.Fatalf("%d bytes are used; the old log: %v", used, err)
		}
	}
}
