package wire

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
)

// maxMessage bounds what a peer can make us hold. The longest command is well below it.
const maxMessage = 24 << 20

// Conn carries messages. They are gobs, which keep text that is not UTF-8 as it is.
type Conn struct {
	net.Conn
	limited io.LimitedReader
	reader  *bufio.Reader
	decoder *gob.Decoder

	sending sync.Mutex
	writer  *bufio.Writer
	encoder *gob.Encoder
}

// NewConn wraps a connection.
func NewConn(conn net.Conn) *Conn {
	c := &Conn{Conn: conn, limited: io.LimitedReader{R: conn, N: maxMessage}, writer: bufio.NewWriter(conn)}
	c.reader = bufio.NewReader(&c.limited)
	c.decoder, c.encoder = gob.NewDecoder(c.reader), gob.NewEncoder(c.writer)
	return c
}

// Send sends a message. It is safe for concurrent use.
func (c *Conn) Send(message any) error { return c.SendWith(message, nil) }

// SendWith sends a message and then bulk bytes, whose number the message must give.
func (c *Conn) SendWith(message any, bulk []byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if err := c.encoder.Encode(message); err != nil {
		return err
	}
	_, _ = c.writer.Write(bulk) // Flush reports it
	return c.writer.Flush()
}

// Receive reads the next message.
func (c *Conn) Receive(message any) error {
	c.limited.N = maxMessage
	return c.decoder.Decode(message)
}

const banner = "gbsh wire %d\n"

// SendVersion is a daemon's first word, in a form that every release reads.
func (c *Conn) SendVersion() error {
	_, err := fmt.Fprintf(c.Conn, banner, Version)
	return err
}

// ErrOtherVersion says that a daemon is of a release that this one cannot talk to.
var ErrOtherVersion = errors.New("it belongs to another release of gbsh, which can still reach its sessions")

func (c *Conn) checkVersion() error {
	line, err := c.reader.ReadSlice('\n')
	if err == nil && string(line) != fmt.Sprintf(banner, Version) {
		return ErrOtherVersion
	}
	return err
}
