// Package doctor reports how gbsh is set up on this machine, and tests that it works there.
package doctor

import (
	"context"
	"os"
	"sync"
	"time"

	"gbsh/cmd/gbsh/internal/config"
)

// limit is for the whole examination, and below the time after which MCP clients give up.
const limit = 40 * time.Second

// exam is what the sections of a report share.
type exam struct {
	context.Context
	release  string
	home     string
	settings config.Config
	scratch  string // the only place where it leaves files, until it ends
}

// Run examines the machine as this process sees it. Its shell, logs and daemon are its own, and end with it.
func Run(ctx context.Context, release string) Report {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	e := &exam{Context: ctx, release: release}
	system, settings := &section{title: "System"}, &section{title: "Settings"}
	e.describeSystem(system)
	e.readSettings(settings)

	var err error
	if e.scratch, err = os.MkdirTemp("", "gbsh-doctor"); err != nil {
		system.fail("temporary folder", err.Error(), "point TMPDIR, or on Windows TEMP and TMP, at a folder that you can write to")
		return newReport(release, system, settings)
	}
	daemons, clients := &section{title: "Daemons"}, &section{title: "Clients"}
	bash, shell, tests := &section{title: "Bash"}, &section{title: "Shell"}, &section{title: "Self-test"}
	var all sync.WaitGroup
	all.Go(func() { e.checkDaemons(daemons) })
	all.Go(func() { checkClients(clients) })
	if found, ok := e.findBash(bash); ok {
		e.checkShell(found, shell, tests)
	}
	all.Wait()
	if err := remove(e.scratch); err != nil {
		system.warn("temporary folder", err.Error(), "delete "+e.scratch)
	}
	return newReport(release, system, settings, bash, shell, tests, daemons, clients)
}

// remove waits a little, since Windows keeps a folder until the processes that were in it are quite gone.
func remove(dir string) (err error) {
	for _, pause := range []time.Duration{0, 20, 100, 400, 1500} {
		time.Sleep(pause * time.Millisecond)
		if err = os.RemoveAll(dir); err == nil {
			break
		}
	}
	return err
}
