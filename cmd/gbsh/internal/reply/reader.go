package reply

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"gbsh/session"
)

// window is how much raw output is looked at, at each end of a stream, to fill a reply of the usual size.
const window = 256 << 10

// Streams are all of a job's streams, in the order of a reply.
var Streams = []session.Stream{session.Stdout, session.Stderr, session.Terminal}

// A Reader gives what is new in a job's output each time.
type Reader struct {
	Job    *session.Job
	seen   [3]int64
	screen *screen
}

// Seen returns how much of a stream was given or skipped.
func (r *Reader) Seen(stream session.Stream) int64 { return r.seen[stream] }

// section is the new part of one stream: its two ends, or all of it in first.
type section struct {
	stream      session.Stream
	from, to    int64
	first, last []byte
	whole       bool
	clean       string // all of it, if that is short enough
	need        int
}

// New returns the new output of some streams in at most limit bytes. The terminal has this size.
func (r *Reader) New(streams []session.Stream, limit, cols, rows int) string {
	var sections []*section
	if r.Job.Result().Status != session.Running {
		defer func() { r.screen = nil }() // it is large
	}
	for _, stream := range streams {
		if s := r.take(stream, max(window, 4*limit), cols, rows); s != nil {
			used := 0
			if s.whole && len(s.first) > 0 {
				s.clean, used = head(s.first, limit)
			}
			if s.need = len(s.clean); used < len(s.first) || !s.whole {
				s.need = limit
			}
			if s.need += len(r.title(s)) + len(r.encodingNote(s)) + 2; len(s.first) > 0 || !s.whole {
				sections = append(sections, s)
			}
		}
	}
	// The short sections take what they need, and the long ones share the rest.
	texts, byNeed := map[*section]string{}, slices.SortedFunc(slices.Values(sections), func(a, b *section) int { return a.need - b.need })
	for i, s := range byNeed {
		texts[s] = r.fit(s, limit/(len(byNeed)-i))
		limit -= len(texts[s]) + 1
	}
	text := ""
	for _, s := range sections {
		text = Join(text, texts[s])
	}
	return text
}

func (r *Reader) take(stream session.Stream, window, cols, rows int) *section {
	running, log := r.Job.Result().Status == session.Running, r.Job.Log(stream)
	s := &section{stream: stream, from: r.seen[stream], to: log.Len()}
	if s.from == s.to {
		return nil
	}
	if stream == session.Terminal {
		window /= 4 // drawing is slow
	}
	var at int64
	if s.first, at = log.Read(s.from, int(min(int64(window), s.to-s.from))); at != s.from {
		s.first = nil
	}
	end := &s.first
	if s.whole = int64(len(s.first)) == s.to-s.from; !s.whole {
		end, s.last = &s.last, lastKept(log, max(s.from, s.to-int64(window)), s.to)
	}
	if running && stream != session.Terminal {
		n := complete(*end)
		s.to, *end = s.to-int64(len(*end)-n), (*end)[:n]
	}
	if r.seen[stream] = s.to; stream == session.Terminal {
		r.draw(s, cols, rows)
	}
	return s
}

// lastKept returns the bytes before to, back to from or to a gap in the log.
func lastKept(log *session.Log, from, to int64) []byte {
	for from < to {
		data, at := log.Read(from, int(to-from))
		if from = at + int64(len(data)); from >= to && at < to {
			return data[:to-at]
		}
	}
	return nil
}

// draw replaces what was sent to the terminal with the text that it shows.
func (r *Reader) draw(s *section, cols, rows int) {
	if r.screen == nil {
		r.screen = newScreen(cols, rows)
	}
	if s.first = r.screen.draw(s.first, cols, rows); !s.whole {
		s.last = r.screen.draw(s.last[min(len(s.last), int(max(0, int64(window/2)-(s.to-s.from)))):], cols, rows)
		if s.whole = s.to-s.from <= window/2; s.whole {
			s.first = append(s.first, s.last...)
		}
	}
}

func (r *Reader) title(s *section) string {
	if s.stream == session.Stdout || s.stream == session.Terminal && r.Job.TTY {
		return ""
	}
	return "[" + s.stream.String() + "]\n"
}

func (r *Reader) encodingNote(s *section) string {
	first, last := s.first, s.last
	if !s.whole { // the cuts may lie inside characters
		first, last = first[:wholeRunes(first)], last[min(len(last), 3):]
		for len(last) > 0 && !utf8.RuneStart(last[0]) {
			last = last[1:]
		}
	}
	if utf8.Valid(first) && utf8.Valid(last) {
		return ""
	}
	return fmt.Sprintf(`[bytes that are not UTF-8 were replaced; to read them use bash_output job=%q stream=%q with an encoding such as "gbk"]`, r.Job.ID, s.stream)
}

// fit returns a section in at most budget bytes.
func (r *Reader) fit(s *section, budget int) string {
	title, note, text := r.title(s), r.encodingNote(s), s.clean
	if s.need > budget {
		room := max(0, budget-len(title)-len(note)-len(r.gap(s, s.to, 0))-12)
		first, used := head(s.first, room*2/5)
		if s.whole {
			s.last = s.first[used:]
		} else if unread := s.to - s.from - int64(used); s.stream != session.Terminal && int64(len(s.last)) > unread {
			s.last = s.last[int64(len(s.last))-unread:]
		}
		last, usedLast := tail(s.last, room-len(first))
		if text = first + last; int64(used+usedLast) < s.to-s.from {
			text = Join(first, r.gap(s, s.from+int64(used), s.to-int64(usedLast))+last)
		}
	}
	if text == "" {
		return ""
	}
	return title + Join(text, note)
}

// gap says what is left out, and how to get it.
func (r *Reader) gap(s *section, from, to int64) string {
	where := ""
	if path, whole := r.Job.Log(s.stream).File(); whole {
		where = ", or read " + filepath.ToSlash(path)
	} else if path != "" {
		where = "; the log keeps both ends: " + filepath.ToSlash(path)
	}
	if s.stream == session.Terminal { // its text and its bytes do not line up
		return fmt.Sprintf("[lines left out here, of %d bytes in all; page with bash_output job=%q stream=\"terminal\" offset=%d%s]\n", s.to, r.Job.ID, s.from, where)
	}
	return fmt.Sprintf("[%d of %d bytes left out here; page with bash_output job=%q stream=%q offset=%d%s]\n", to-from, s.to, r.Job.ID, s.stream, from, where)
}

// Page returns about limit bytes of a stream from an offset on, decoded from the named encoding, and says how to go on.
func Page(job *session.Job, stream session.Stream, offset int64, encoding string, limit int) (text string, notes []string, err error) {
	log := job.Log(stream)
	if offset > log.Len() {
		return "", nil, fmt.Errorf("offset %d is past the end: %s has %d bytes", offset, stream, log.Len())
	}
	raw, at := log.Read(offset, 4*limit)
	if at > offset {
		notes = append(notes, fmt.Sprintf("bytes %d to %d are no longer in the log", offset, at))
	}
	last := at+int64(len(raw)) == log.Len() && job.Result().Status != session.Running
	used := 0
	if encoding == "" {
		if !last {
			raw = raw[:complete(raw)]
		}
		if text, used = head(raw, limit); !utf8.Valid(raw[:used]) {
			notes = append(notes, `bytes that are not UTF-8 were replaced; name an encoding such as "gbk" to read them`)
		}
	} else {
		codec, err := htmlindex.Get(cmp.Or(codePages[strings.ToLower(encoding)], encoding))
		if err != nil {
			return "", nil, fmt.Errorf("unknown encoding %q; use a name such as gbk, big5, shift_jis, euc-kr, windows-1252 or utf-16le", encoding)
		}
		decoded, n := make([]byte, limit), 0
		n, used, _ = codec.NewDecoder().Transform(decoded, raw, last) // it stops where the page is full
		text, _ = head(decoded[:n], limit)
	}
	if next := at + int64(used); next < log.Len() {
		notes = append(notes, fmt.Sprintf("%s bytes %d to %d of %d; go on with offset=%d", stream, at, next, log.Len(), next))
	}
	return text, notes, nil
}

// codePages gives the names by which Windows users know some encodings.
var codePages = map[string]string{"cp936": "gbk", "cp950": "big5", "cp932": "shift_jis", "cp949": "euc-kr"}

// Join puts more after text, on a line of its own.
func Join(text, more string) string {
	if text == "" || more == "" || strings.HasSuffix(text, "\n") {
		return text + more
	}
	return text + "\n" + more
}
