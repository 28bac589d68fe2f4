package conpty

import (
	"encoding/gob"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
)

const keeperFlag = "--conpty-keeper"

// An order goes to the keeper. The first names the program; the later ones are for the terminal.
type order struct {
	Args, Env []string
	Dir       string
	Extra     int // how many extra files the program gets
	Console   string
}

// A report answers an order, or says that the program has exited.
type report struct {
	PID     int
	Error   string
	Written bool // something was written to the console
	Exited  bool
	Code    int
}

func init() {
	if len(os.Args) > 1 && os.Args[1] == keeperFlag {
		keep()
		os.Exit(0)
	}
}

// keep is the keeper's whole life.
func keep() {
	// Caught, not ignored: the program would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
	k, err := newKeeper()
	if err != nil {
		return
	}
	var sending sync.Mutex
	orders, reports := gob.NewDecoder(k.orders), gob.NewEncoder(k.reports)
	send := func(r report, err error) {
		sending.Lock()
		defer sending.Unlock()
		if err != nil {
			r.Error = err.Error()
		}
		_ = reports.Encode(r) // a dead caller shows as the end of its orders
	}
	var first order
	if orders.Decode(&first) != nil {
		return
	}
	program := &exec.Cmd{Path: first.Args[0], Args: first.Args, Env: first.Env, Dir: first.Dir}
	if err := k.start(program, first.Extra); err != nil {
		send(report{}, err)
		return
	}
	send(report{PID: program.Process.Pid}, nil)
	go k.wait(program, func(code int) { send(report{Exited: true, Code: code}, nil) })
	for {
		var next order
		if orders.Decode(&next) != nil {
			break
		}
		send(k.obey(next))
	}
	k.leave(sweep(k.family))
}
