package doctor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gbsh/cmd/gbsh/internal/wire"
)

func (e *exam) checkDaemons(s *section) {
	// A gbsh shell is kept from the daemons, and its job from outliving it, on purpose.
	if os.Getenv("GBSH_SESSION") != "" {
		s.warn("daemons", "not examined from inside a gbsh shell", "run 'gbsh doctor' in a terminal, or call bash_info with the topic doctor")
		return
	}
	shared := false
	if e.home != "" {
		for _, endpoint := range wire.Endpoints(e.home) {
			shared = e.describeDaemon(s, endpoint) && endpoint == wire.Shared(e.home) || shared
		}
	}
	if len(s.findings) == 0 {
		s.info("running", "none; the first command starts one")
	}
	e.tryDaemon(s, shared)
}

// describeDaemon reports whether the daemon answers.
func (e *exam) describeDaemon(s *section, endpoint wire.Endpoint) bool {
	var response wire.Response
	d, err := endpoint.Dial(wire.Hello{Size: true})
	if err == nil {
		defer d.Close()
		response, err = d.Call(e, wire.Request{Op: wire.List}, nil)
	}
	const name = "daemon"
	switch {
	case errors.Is(err, wire.ErrAbsent):
	case err != nil && endpoint == wire.Shared(e.home):
		s.failWith(name, err, "end the process whose id is in "+filepath.Join(e.home, "run", endpoint.Name+".pid"))
	case err != nil:
		s.warn(name, err.Error(), "this gbsh does not need it; reach it with the release and the rights that started it")
	default:
		detail := fmt.Sprintf("%s, pid %d, release %s, %s", endpoint.Name, d.PID, d.Release, count(len(response.Sessions), "session"))
		if d.Goroutines > 0 {
			detail += fmt.Sprintf(", %d goroutines, %d KB in use", d.Goroutines, d.LiveBytes>>10)
		}
		if d.Private {
			s.warn(name, detail+"; it serves one client and ends with it", fixPrivate)
		} else if d.Release != e.release {
			s.warn(name, detail+"; new shells are still its own", "when its sessions can go, run 'gbsh daemon stop'")
		} else {
			s.ok(name, detail)
		}
	}
	return err == nil
}

const fixPrivate = "to keep shells, run 'gbsh daemon' in a terminal or at logon, before the client starts (see docs/clients.md)"

// tryDaemon starts one as a client would, for a scratch home, and stops it.
func (e *exam) tryDaemon(s *section, shared bool) {
	const name = "starting one"
	defer s.took(time.Now())
	d, err := (&wire.Link{Home: filepath.Join(e.scratch, "home")}).Client()
	if err != nil {
		s.failWith(name, err, "run 'gbsh daemon' in a terminal to see why, and check whether security software blocks gbsh")
		return
	}
	defer d.Close()
	_, _ = d.Call(e, wire.Request{Op: wire.Stop}, nil) // it also ends with its last client
	d.AwaitEnd()
	switch {
	case !d.Private:
		s.ok(name, "it starts detached, answers and stops")
	case shared:
		s.ok(name, "this process's job object forbids breakaway, but the daemon that it uses is already running")
	default:
		s.fail(name, "this process's job object forbids breakaway, so its daemon and shells end with the client", fixPrivate)
	}
}
