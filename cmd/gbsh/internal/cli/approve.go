package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/attach"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "approve",
		Short: "Answer agents' requests for approval",
		Long: `Go through the commands that wait for your approval, in all sessions. One key
answers each: y once, s this kind for the session, a always in this project, n no.
An approved command runs when the agent repeats its call. It needs a terminal.`,
		Example:           "  gbsh approve",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !attach.IsTerminal(os.Stdin) || !attach.IsTerminal(os.Stdout) {
				return errors.New("approving needs a terminal: run 'gbsh approve' in one, with no pipe or redirect (in an old Git Bash window, 'winpty gbsh approve')")
			}
			var unreachable error
			asked := map[string]bool{}
			err := attach.Approve(cmd.Context(), func() (attach.Pending, bool) {
				var all []located
				all, unreachable = listSessions(cmd.Context())
				for _, s := range all {
					for _, a := range s.Approvals {
						if !asked[a.ID] {
							asked[a.ID] = true
							return attach.Pending{Approval: a, Daemon: s.daemon}, true
						}
					}
				}
				return attach.Pending{}, false
			})
			if err = errors.Join(err, unreachable); err == nil && len(asked) == 0 {
				fmt.Println("Nothing waits for approval. If an agent says that it needs one, have it repeat its call, then run 'gbsh approve' again.")
			}
			return err
		},
	})
}
