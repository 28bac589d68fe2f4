// Package conpty runs a process tree on a terminal: a ConPTY and a job object on Windows, a PTY elsewhere.
//
// A keeper stands between the caller and the program. It is the calling binary, started again, which this
// package's init turns aside. It holds the terminal open after the program has ended, and ends the tree
// when the caller closes it or dies.
package conpty

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// Spec describes a program to start. Its stderr is the terminal.
type Spec struct {
	Args, Env     []string
	Dir           string
	Stdin, Stdout *os.File
	ExtraFiles    []*os.File // descriptors 3 and up; not on Windows
	Cols, Rows    int
	Output        func([]byte) // receives what is written to the terminal, and must not keep the slice
}

// A Tree is a program and all that it starts.
type Tree struct {
	platform
	PID int // the program's

	orders  *os.File
	asking  sync.Mutex
	encoder *gob.Encoder
	answers chan report
	exited  chan struct{}
	code    int
	closing sync.Once
}

// Start starts the program. The caller may close the files in spec afterwards.
func Start(spec Spec) (*Tree, error) {
	ordersIn, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	reports, reportsOut, err := os.Pipe()
	if err != nil {
		closeAll(ordersIn, orders)
		return nil, err
	}
	t := &Tree{orders: orders, encoder: gob.NewEncoder(orders), answers: make(chan report, 1), exited: make(chan struct{})}
	if err := t.startKeeper(spec, ordersIn, reportsOut); err != nil {
		closeAll(ordersIn, orders, reports, reportsOut)
		return nil, fmt.Errorf("cannot open a terminal: %w", err)
	}
	go t.readReports(reports)
	started, err := t.ask(order{Args: spec.Args, Env: spec.Env, Dir: spec.Dir, Extra: len(spec.ExtraFiles)}, 30*time.Second)
	closeAll(ordersIn, reportsOut)
	if err != nil {
		t.Close()
		return nil, fmt.Errorf("cannot start %s: %w", spec.Args[0], err)
	}
	t.PID = started.PID
	return t, nil
}

func (t *Tree) readReports(reports *os.File) {
	t.code = 128 + 9 // stands if the keeper is killed
	exit := sync.OnceFunc(func() { close(t.exited) })
	for decoder := gob.NewDecoder(reports); ; {
		var r report
		if decoder.Decode(&r) != nil {
			break
		}
		if r.Exited {
			t.code = r.Code
			exit()
		} else {
			t.answers <- r
		}
	}
	closeAll(reports)
	close(t.answers)
	exit()
}

// ask has the keeper carry out an order.
func (t *Tree) ask(o order, patience time.Duration) (report, error) {
	t.asking.Lock()
	defer t.asking.Unlock()
	if len(t.answers) > 0 {
		<-t.answers // it came too late
	}
	if err := t.encoder.Encode(o); err != nil {
		return report{}, err
	}
	select {
	case r, ok := <-t.answers:
		if !ok {
			return r, errors.New("the terminal's keeper has ended")
		}
		if r.Error != "" {
			return r, errors.New(r.Error)
		}
		return r, nil
	case <-time.After(patience):
		return report{}, errors.New("the terminal's keeper does not answer")
	}
}

// Exited is closed when the program has ended. Its descendants may live on.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// ExitCode waits for the program and returns its status, on Unix 128 plus the signal that ended it.
func (t *Tree) ExitCode() int {
	<-t.exited
	return t.code
}

// Close ends every process in the tree, except desktop programs, which may hold unsaved work.
func (t *Tree) Close() {
	t.closing.Do(func() {
		sweep(t.family)
		closeAll(t.orders)
		t.release()
	})
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
