package marker

import "bytes"

// maxPayload bounds what a scanner holds back. A longer line that starts like a marker is output.
const maxPayload = 200

// A Scanner divides a stream into output and markers. A marker is the byte 0x1E, the nonce, a payload and
// a newline. How the stream is cut into chunks makes no difference.
type Scanner struct {
	prefix []byte
	held   []byte // the end of the last chunk, which may be the start of a marker
}

// NewScanner returns a scanner for the markers that carry nonce.
func NewScanner(nonce Nonce) *Scanner { return &Scanner{prefix: []byte("\x1e" + nonce)} }

// Scan takes the next chunk and returns the output before the next marker. If it found one, rest is what
// followed it and is yet to be scanned. The slices may share the chunk's memory.
func (s *Scanner) Scan(chunk []byte) (output []byte, payload string, rest []byte, found bool) {
	if len(s.held) > 0 {
		chunk, s.held = append(s.held, chunk...), nil
	}
	for from := 0; ; {
		i := bytes.Index(chunk[from:], s.prefix)
		if i < 0 {
			return s.hold(chunk, s.partialPrefix(chunk)), "", nil, false
		}
		start := from + i
		from = start + len(s.prefix)
		line := chunk[from:min(len(chunk), from+maxPayload+1)]
		if n := bytes.IndexByte(line, '\n'); n >= 0 {
			return chunk[:start], string(line[:n]), chunk[from+n+1:], true
		}
		if len(line) <= maxPayload {
			return s.hold(chunk, start), "", nil, false
		}
	}
}

// Flush returns the output that was held back, for when the stream has ended.
func (s *Scanner) Flush() []byte {
	held := s.held
	s.held = nil
	return held
}

// partialPrefix returns where a prefix that the chunk cuts short starts, or else the chunk's length.
func (s *Scanner) partialPrefix(chunk []byte) int {
	from := max(0, len(chunk)-len(s.prefix))
	if i := bytes.LastIndexByte(chunk[from:], s.prefix[0]); i >= 0 && bytes.HasPrefix(s.prefix, chunk[from+i:]) {
		return from + i
	}
	return len(chunk)
}

func (s *Scanner) hold(chunk []byte, from int) []byte {
	s.held = bytes.Clone(chunk[from:])
	return chunk[:from]
}
