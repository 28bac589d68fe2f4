package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/setup"
)

func init() {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "uninstall [CLIENT...]",
		Short: "Remove gbsh from your agent clients",
		Long: `Remove gbsh's entry from the clients that you name, or from all of them.
The rest of each file stays as it is. The binary, GBSH_HOME and running shells are left.`,
		Example: `  gbsh uninstall
  gbsh uninstall cursor --dry-run`,
		ValidArgsFunction: completeClients,
		RunE:              func(cmd *cobra.Command, names []string) error { return runUninstall(cmd, names, dryRun) },
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the diff and change nothing")
	cmd.Flags().BoolP("yes", "y", false, "accepted as for init; uninstall never asks")
	root.AddCommand(cmd)
}

func runUninstall(cmd *cobra.Command, names []string, dryRun bool) error {
	clients, err := setup.Clients(names...)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		clients = slices.DeleteFunc(clients, func(c setup.Client) bool { return !c.Installed() })
	}
	if len(clients) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "Found no agent client, so there is nothing to remove.")
	}
	changed, err := changeClients(cmd, clients, dryRun, "removed", "not set up", setup.Client.Uninstall)
	if changed {
		fmt.Fprintln(cmd.OutOrStdout(), "Restart the client to unload gbsh. 'gbsh daemon stop' ends the shells that are still running.")
	}
	return err
}
