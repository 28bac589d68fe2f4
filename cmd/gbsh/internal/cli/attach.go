package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/attach"
	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/cmd/gbsh/internal/wire"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "attach [SESSION]",
		Short: "Watch a session, or step in",
		Long: `Show a session's recent commands, and then each one as it runs. With no name it
takes the only session, or offers a list. If stdout is not a terminal, it prints
plain text.

  i        take the keyboard: answer a prompt, press Ctrl-C, or run a command
  Ctrl-]   give the keyboard back
  Tab      choose a background job to look at or type to
  PgUp     scroll back; also PgDn, the arrows, Home or <, and End or >
  y s a n  answer a request for approval
  q        detach; everything runs on`,
		Example: `  gbsh attach
  gbsh attach myproject
  gbsh attach myproject | tee session.txt`,
		Args:              optionalArgument("one session's name; 'gbsh ls' lists them"),
		ValidArgsFunction: completeSession,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := chooseSession(cmd.Context(), args)
			if err != nil {
				return err
			}
			caller := wire.Caller{Client: "gbsh attach"}
			if caller.Config, err = config.Load(s.daemon.Endpoint.Home); err != nil {
				return err
			}
			return attach.Attach(cmd.Context(), s.daemon, s.SessionInfo, caller)
		},
	})
}

func optionalArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return oneArgument(what)(cmd, args)
	}
}

var errNoSessions = errors.New("there are no sessions; an agent's first command starts one, and so does 'gbsh run'")

// chooseSession returns the session that is named, or the only one, or the one that the person picks.
func chooseSession(ctx context.Context, args []string) (located, error) {
	if len(args) > 0 {
		return findSession(ctx, args[0])
	}
	all, err := listSessions(ctx)
	switch {
	case len(all) == 1:
		return all[0], nil
	case len(all) == 0 && err != nil:
		return located{}, err
	case len(all) == 0:
		return located{}, errNoSessions
	}
	names, rows := make([]string, len(all)), make([]sessionRow, len(all))
	for i, s := range all {
		names[i], rows[i] = policy.Show(s.Name), rowOf(s)
		rows[i].Name = fmt.Sprint(i+1, "  ", s.Name)
	}
	unnamed := errors.New("name one of the sessions: " + strings.Join(names, ", "))
	if !attach.IsTerminal(os.Stdin) || !attach.IsTerminal(os.Stdout) {
		return located{}, unnamed
	}
	printSessions(os.Stdout, rows)
	fmt.Printf("Which one (1-%d)? ", len(all))
	var answer string
	_, _ = fmt.Scanln(&answer) // an empty line matches none
	for i, s := range all {
		if answer == strconv.Itoa(i+1) || answer == s.Name {
			return s, nil
		}
	}
	return located{}, unnamed
}
