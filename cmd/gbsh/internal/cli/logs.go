package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/attach"
	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/daemon"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

func init() {
	var follow bool
	logs := &cobra.Command{
		Use:   "logs [-f] [JOB|SESSION]",
		Short: "Print a job's or a session's output",
		Long: `Print a job's output, its stdout to stdout and the rest to stderr, or a session's
commands with their output. With no name it takes the only session. A pipe or a
file gets the raw bytes; a terminal gets text and colours only. Finished jobs
can be read after their session and the daemon have ended.`,
		Example: `  gbsh logs
  gbsh logs -f myproject
  gbsh logs k3x9a-12 > build.log 2>&1`,
		Args:              optionalArgument("one job's id or one session's name; 'gbsh ls' and 'gbsh audit' list them"),
		ValidArgsFunction: completeSession,
		RunE:              func(cmd *cobra.Command, args []string) error { return printLogs(cmd.Context(), args, follow) },
	}
	logs.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the job or the session ends")
	root.AddCommand(logs)
}

func printLogs(ctx context.Context, args []string, follow bool) error {
	ofSession := func(s located) error {
		return attach.PrintSession(attach.Follow(ctx, s.daemon, wire.Request{Session: s.Name, Live: follow}))
	}
	if len(args) == 0 {
		s, err := chooseSession(ctx, nil)
		if errors.Is(err, errNoSessions) {
			return errors.New("no session is running; name a job or an earlier session, which 'gbsh audit' lists")
		} else if err != nil {
			return err
		}
		return ofSession(s)
	}
	home, err := config.Home()
	if err != nil {
		return err
	}
	name, store := args[0], daemon.NewStore(home)
	all, unreachable := listSessions(ctx)
	stored := store.Job(name)
	for _, s := range all {
		if s.Name == name {
			return ofSession(s)
		}
		// A job's own daemon also knows the order in which its streams were written.
		if stored != nil && stored.Session == s.Name || slices.ContainsFunc(s.Jobs, func(j wire.JobInfo) bool { return j.ID == name }) {
			return attach.PrintJob(attach.Follow(ctx, s.daemon, wire.Request{Job: name, Live: follow}))
		}
	}
	if stored != nil {
		return attach.PrintJob(daemon.Replay([]*session.Job{stored}))
	} else if jobs := store.Jobs(name); len(jobs) > 0 {
		return attach.PrintSession(daemon.Replay(jobs))
	} else if unreachable != nil {
		return unreachable
	}
	return fmt.Errorf("there is no job or session %q; 'gbsh ls' lists those that run, and 'gbsh audit' earlier ones", name)
}
