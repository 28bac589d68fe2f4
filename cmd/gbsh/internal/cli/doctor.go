package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/doctor"
)

func init() {
	var asJSON bool
	var part string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and test gbsh on this machine",
		Long: `Report which bash is used and why, the settings, the daemons and the clients, and run
a self-test in a scratch shell. Each failure comes with a fix, and makes the exit
status 1. The report names secrets but never holds their values: attach it to a bug.`,
		Example: "  gbsh doctor\n  gbsh doctor --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			if part != "" {
				return doctor.Child(part, args)
			} else if err := cobra.NoArgs(cmd, args); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			report := doctor.Run(ctx, version)
			if ctx.Err() != nil {
				return exitCode(130) // what was cut short would read as a failure
			} else if asJSON {
				_ = json.NewEncoder(os.Stdout).Encode(report)
			} else {
				fmt.Print(report)
			}
			if report.Failures > 0 {
				return exitCode(1)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	cmd.Flags().StringVar(&part, doctor.ChildFlag, "", "")
	cmd.Flags().Lookup(doctor.ChildFlag).Hidden = true
	root.AddCommand(cmd)
}
