package cli

import (
	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/wire"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:               "kill SESSION",
		Short:             "End a session and its jobs",
		Long:              "End a session, its jobs and all their processes. Editors and browsers are left open.",
		Example:           "  gbsh kill myproject",
		Args:              oneArgument("a session's name; 'gbsh ls' lists them"),
		ValidArgsFunction: completeSession,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := findSession(cmd.Context(), args[0])
			if err == nil {
				_, err = s.daemon.Call(cmd.Context(), wire.Request{Op: wire.Kill, Session: s.Name}, nil)
			}
			return err
		},
	})
}
