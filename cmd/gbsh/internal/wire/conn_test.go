package wire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"
	"testing"
)

// tape is a connection that reads back what was written to it.
type tape struct {
	net.Conn
	bytes *bytes.Buffer
}

func (t tape) Read(p []byte) (int, error)  { return t.bytes.Read(p) }
func (t tape) Write(p []byte) (int, error) { return t.bytes.Write(p) }

func playing(data []byte) *Conn { return NewConn(tape{bytes: bytes.NewBuffer(data)}) }

var sample = Request{ID: 1, Op: Bash, Command: "echo \xff\x00汉", Env: []Variable{{Name: "A", Unset: true}}, Keys: []byte{3}}

func TestMessagesArriveUnchanged(t *testing.T) {
	c := playing(nil)
	var got Request
	if err := errors.Join(c.SendVersion(), c.Send(sample), c.checkVersion(), c.Receive(&got)); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := c.Send(Request{Command: strings.Repeat("x", maxMessage+8192)}); err != nil || !errors.Is(c.Receive(&got), io.ErrUnexpectedEOF) {
		t.Errorf("a message over the limit was taken (%v)", err)
	}
	if err := playing([]byte("gbsh wire 0\n")).checkVersion(); !errors.Is(err, ErrOtherVersion) {
		t.Errorf("another version: %v", err)
	}
}

// FuzzReceive checks that any bytes give an error or a request that can be sent on, and never a panic.
func FuzzReceive(f *testing.F) {
	var seed bytes.Buffer
	if err := NewConn(tape{bytes: &seed}).Send(sample); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Request
		if playing(data).Receive(&first) != nil {
			return
		}
		c := playing(nil)
		if err := errors.Join(c.Send(first), c.Receive(&second)); err != nil || first.Command != second.Command || first.Op != second.Op {
			t.Fatalf("%+v became %+v: %v", first, second, err)
		}
	})
}
