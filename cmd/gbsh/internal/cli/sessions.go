package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/wire"
)

// dialDaemons connects to the daemons that run. The error is about those that cannot be reached.
func dialDaemons() ([]*wire.Client, error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	return wire.DialAll(home, wire.Hello{})
}

// located is a session and the daemon that has it.
type located struct {
	wire.SessionInfo
	daemon *wire.Client
}

// listSessions lists the sessions of all daemons, oldest first. The error is about those that are left out.
func listSessions(ctx context.Context) (all []located, err error) {
	daemons, err := dialDaemons()
	for _, d := range daemons {
		response, failed := d.Call(ctx, wire.Request{Op: wire.List}, nil)
		err = errors.Join(err, failed)
		for _, info := range response.Sessions {
			all = append(all, located{info, d})
		}
	}
	slices.SortStableFunc(all, func(a, b located) int { return a.Started.Compare(b.Started) })
	return all, err
}

func findSession(ctx context.Context, name string) (located, error) {
	all, err := listSessions(ctx)
	if i := slices.IndexFunc(all, func(s located) bool { return s.Name == name }); i >= 0 {
		return all[i], nil
	} else if err != nil {
		return located{}, err
	}
	return located{}, fmt.Errorf("there is no session %q; 'gbsh ls' lists them", name)
}

func completeSession(cmd *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		all, _ := listSessions(cmd.Context())
		for _, s := range all {
			names = append(names, s.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
