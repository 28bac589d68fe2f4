package session

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"gbsh/marker"
)

var (
	stopShells = flag.Int("stop.shells", 2, "shells that are stopped at random moments")
	stopRounds = flag.Int("stop.rounds", 8, "stops in each")
	stopSeed   = flag.Uint64("stop.seed", 1, "chooses the commands and the moments")
)

// The moments fall while a command's processes are starting, where signals race with forks.
func TestStopAtAnyMoment(t *testing.T) {
	endless := []string{
		"t-sleep 60", "t-sleep 60 | t-cat", "(t-sleep 60; echo DEPLOY)", "x=$(t-sleep 60)", "echo DEPLOY $(t-sleep 60)",
		"while :; do t-args >/dev/null; done", `"$BASH" -c 't-sleep 60; echo DEPLOY'`, "t-sleep 60 & wait", "read x",
		"set -e; trap : EXIT; t-sleep 60",
	}
	var all sync.WaitGroup
	for i := range *stopShells {
		h, rng := start(t), rand.New(rand.NewPCG(*stopSeed, uint64(i)))
		all.Go(func() {
			h.want("kept=yes", "")
			for round := range *stopRounds {
				began := time.Now()
				h.want("t-args", "")
				moment := time.Duration(rng.Float64() * 3 * float64(time.Since(began)))
				command, ends := endless[rng.IntN(len(endless))]+"; echo DEPLOY", rng.IntN(4) == 0
				if ends { // then the stop may come too late, and must not hit the next command
					command = "t-args"
				}
				job := h.start(Command{Text: command})
				time.Sleep(moment)
				stops := rng.IntN(3) > 0 || strings.Contains(command, "&") // which Ctrl-C leaves running
				if stops {
					job.Stop(Killed)
				} else {
					_ = job.Type([]byte{3}) // it may have ended
				}
				if !closesWithin(job.Done(), patience) {
					t.Errorf("%q, stopped after %v, hangs", command, moment)
					return
				}
				if r := job.Result(); !ends && (r.ExitCode < 128 || stops && r.Status != Killed) || r.Left != nil || strings.Contains(text(job, Stdout), "DEPLOY") {
					t.Errorf("%q, stopped after %v: %+v, %q, %q", command, moment, r, text(job, Stdout), text(job, Stderr))
				}
				h.want(fmt.Sprintf("t-args $kept %d", round), fmt.Sprintf("yes\n%d", round))
			}
		})
	}
	all.Wait()
}

func TestALateWordOfAnEarlierStartIsNotThisCommands(t *testing.T) {
	earlier, job := &Job{ID: "a-1"}, &Job{ID: "a-11", begun: make(chan struct{})}
	sh := &shell{current: job}
	if sh.onFrame(frame{payload: marker.Started + earlier.ID}); isClosed(job.begun) {
		t.Error("it counts as begun, so a signal would come too early to stop it")
	}
	if sh.onFrame(frame{payload: marker.Started + job.ID}); !isClosed(job.begun) {
		t.Error("it does not count as begun")
	}
}
