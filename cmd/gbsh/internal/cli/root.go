// Package cli is gbsh's command line. Each subcommand has a file of its own and registers itself.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// version is set by the release build.
var version = "0.1.0-dev"

var root = &cobra.Command{
	Use:   "gbsh",
	Short: "A persistent bash for AI agents",
	Long: `gbsh gives each agent session one real, long-lived bash (Git Bash on Windows),
so cd, export and functions last from one call to the next.`,
	Example: `  gbsh init              add gbsh to your agent clients
  gbsh run 'cd src; ls'  run a command in a living shell
  gbsh attach            watch an agent's shell, or step in`,
	Version:       version,
	SilenceErrors: true,
	SilenceUsage:  true,
}

// exitCode ends the program with a status and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Main runs the command line and returns the exit status.
func Main() int {
	cobra.MousetrapHelpText = "" // its check lists every process on Windows
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	err := root.Execute()
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gbsh:", err)
		return 1
	}
	return 0
}

// oneArgument is cobra.ExactArgs(1) with a message that says what is wanted.
func oneArgument(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("give " + what)
		}
		return nil
	}
}
