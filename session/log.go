package session

import (
	"os"
	"sync"
)

const (
	inlineBytes = 900      // a log this short gets no file of its own
	memoryBytes = 16 << 10 // of each end, so that a full disk never empties a reply
	ringBlocks  = 64       // the last quarter of a full log is a ring of this many blocks
)

// A Log holds the raw bytes of one stream of one job. Past its cap it keeps both ends.
// Offsets count all that was written, kept or not.
type Log struct {
	store *Store
	path  string
	block int64

	mu sync.Mutex
	extent
	first, last []byte
	file        *os.File // open while the job runs
	lost        bool     // the disk took no more
}

// extent says which part of a stream its file holds: the first Head bytes, then the last Tail.
type extent struct {
	Size int64 `json:"size,omitempty"`
	Head int64 `json:"head,omitempty"`
	Tail int64 `json:"tail,omitempty"`
}

func (l *Log) headCap() int64 { return 3 * l.ringCap() }
func (l *Log) ringCap() int64 { return ringBlocks * l.block }

func (l *Log) write(p []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Size+int64(len(p)) > inlineBytes {
		l.open()
	}
	l.first = append(l.first, p[:min(len(p), memoryBytes-len(l.first))]...)
	if l.Size+int64(len(p)) > memoryBytes {
		if len(l.last) > memoryBytes {
			l.last = append(l.last[:0], l.last[len(l.last)-memoryBytes:]...)
		}
		if len(p) >= memoryBytes {
			l.last = l.last[:0]
		}
		l.last = append(l.last, p[max(0, len(p)-memoryBytes):]...)
	}
	if l.file != nil {
		l.save(p, l.Size)
	}
	l.Size += int64(len(p))
}

// open gives the log its file.
func (l *Log) open() {
	if l.file != nil || l.lost {
		return
	}
	var err error
	if l.file, err = l.store.create(l.path); err != nil {
		l.lost = true
		return
	}
	l.save(l.first, 0)
}

// save writes the bytes at a stream offset to their place in the file.
func (l *Log) save(p []byte, offset int64) {
	for len(p) > 0 && !l.lost {
		at, room := l.place(offset)
		n := min(int64(len(p)), room)
		grows := max(0, at+n-l.Head-l.Tail)
		if l.lost = !l.store.reserve(grows); !l.lost {
			_, err := l.file.WriteAt(p[:n], at)
			l.lost = err != nil
		}
		switch {
		case l.lost:
			l.Tail = 0 // it no longer ends where the stream does
		case at < l.headCap():
			l.Head += n
		default:
			l.Tail += grows
		}
		p, offset = p[n:], offset+n
	}
}

// place returns where in an open file a stream offset lies, and how many bytes follow it there.
func (l *Log) place(offset int64) (at, room int64) {
	if offset < l.headCap() {
		return offset, l.headCap() - offset
	}
	turn := (offset - l.headCap()) % l.ringCap()
	return l.headCap() + turn, l.ringCap() - turn
}

// persist puts a running job's log on disk, however short it is.
func (l *Log) persist() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open()
}

// close leaves the file as the stream's head followed by its tail. It returns what has no file.
func (l *Log) close() (e extent, inline []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return l.extent, l.first[:min(len(l.first), inlineBytes)]
	}
	if l.Head+l.Tail < l.Size && !l.lost && l.unroll() != nil {
		l.lost, l.Tail = true, 0
	}
	if l.Head+l.Tail < l.Size {
		_ = l.file.Truncate(l.Head + l.Tail)
	}
	l.store.finish(l.file, l.Head == 0)
	if l.file = nil; !l.lost {
		l.first, l.last = nil, nil
	}
	return l.extent, nil
}

// unroll turns the ring so that its oldest whole block comes first, moving each block once.
func (l *Log) unroll() error {
	used := (l.Size - l.headCap()) % l.ringCap()
	shift := (used + l.block - 1) / l.block
	l.Tail -= shift*l.block - used
	at := func(block int64) int64 { return l.headCap() + block%ringBlocks*l.block }
	held, moving := make([]byte, l.block), make([]byte, l.block)
	for start, moved := int64(0), 0; moved < ringBlocks; start++ {
		if _, err := l.file.ReadAt(held, at(start)); err != nil {
			return err
		}
		for to, closed := start, false; !closed; to += shift {
			source := held
			if closed = (to+shift)%ringBlocks == start; !closed {
				source = moving
				if _, err := l.file.ReadAt(moving, at(to+shift)); err != nil {
					return err
				}
			}
			if _, err := l.file.WriteAt(source, at(to)); err != nil {
				return err
			}
			moved++
		}
	}
	return nil
}

// Len returns how many bytes were written.
func (l *Log) Len() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Size
}

// File returns the path of the log's file, or "" if it has none, and whether that holds every byte.
func (l *Log) File() (path string, whole bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Head == 0 {
		return "", false
	}
	return l.path, l.Head+l.Tail == l.Size
}

// Read returns up to n bytes that follow each other, from the first offset at or after from that is still kept.
func (l *Log) Read(from int64, n int) (data []byte, at int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	at = min(from, l.Size)
	for len(data) < n && at+int64(len(data)) < l.Size {
		next := at + int64(len(data))
		piece := l.piece(next, min(int64(n-len(data)), l.Size-next))
		switch {
		case len(data) == 0 && len(piece) > 0:
			data = piece
		case len(piece) > 0:
			data = append(data, piece...)
		case len(data) > 0:
			return data, at
		case at < l.Size-l.Tail && l.Tail > 0:
			at = l.Size - l.Tail
		case at < l.Size-int64(len(l.last)):
			at = l.Size - int64(len(l.last))
		default:
			at = l.Size
		}
	}
	return data, at
}

// piece returns a copy of up to n bytes at an offset, or none if they are not kept.
func (l *Log) piece(offset, n int64) []byte {
	if lastFrom := l.Size - int64(len(l.last)); offset >= lastFrom {
		return append([]byte(nil), l.last[offset-lastFrom:][:n]...)
	}
	if kept := int64(len(l.first)); offset < kept {
		return append([]byte(nil), l.first[offset:min(kept, offset+n)]...)
	}
	at, room, file := offset, l.Head-offset, l.file
	switch {
	case offset < l.Head:
	case offset < l.Size-l.Tail:
		return nil
	case file != nil:
		at, room = l.place(offset)
	default:
		at, room = l.Head+offset-(l.Size-l.Tail), n
	}
	if file == nil {
		var err error
		if file, err = os.Open(l.path); err != nil {
			return nil // swept
		}
		defer closeFiles(file)
	}
	data := make([]byte, min(n, room))
	read, _ := file.ReadAt(data, at)
	return data[:read]
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
