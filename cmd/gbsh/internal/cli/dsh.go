package cli

import (
	"os"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/dsh"
)

func init() {
	var describe, unconfined bool
	command := &cobra.Command{
		Use:    "dsh",
		Short:  "Serve the DSH plugin, which starts this itself, on stdin and stdout",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			front, err := newFront()
			if err != nil {
				return err
			}
			if describe {
				return dsh.Describe(os.Stdout, front.Home)
			}
			return dsh.Serve(cmd.Context(), front, os.Stdin, os.Stdout, unconfined)
		},
	}
	command.Flags().BoolVar(&describe, "describe", false, "print the tools and the prompt section")
	command.Flags().BoolVar(&unconfined, "unconfined", false, "where the sandbox cannot run bash, run it unconfined without asking")
	root.AddCommand(command)
}
