package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/setup"
)

func init() {
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use:   "init [CLIENT...]",
		Short: "Add gbsh to your agent clients",
		Long: `Add gbsh to the clients that you name, or choose among those that are installed.
Only gbsh's entry in each file changes, and the file is backed up in GBSH_HOME first.

Clients: dsh, claude-code, claude-desktop, codex, cursor, vscode, gemini.`,
		Example: `  gbsh init                   choose from a checklist
  gbsh init --yes             set up every client that is installed
  gbsh init codex --dry-run   show what would change`,
		ValidArgsFunction: completeClients,
		RunE:              func(cmd *cobra.Command, names []string) error { return runInit(cmd, names, yes, dryRun) },
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "ask nothing")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the diff and change nothing")
	root.AddCommand(cmd)
}

func runInit(cmd *cobra.Command, names []string, yes, dryRun bool) error {
	in, out := bufio.NewScanner(cmd.InOrStdin()), cmd.OutOrStdout()
	ask := !yes && !dryRun
	binary, err := setup.Binary()
	if err != nil {
		return err
	}
	clients, err := setup.Clients(names...)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		if clients, err = chooseClients(in, out, clients, ask); err != nil {
			return err
		}
	}
	if strings.Contains(binary, string(os.PathSeparator)+"go-build") {
		cmd.PrintErrln("gbsh: warning: this binary is a temporary one from 'go run'; use 'go install ./cmd/gbsh' and run init again")
	}
	unconfined := ask && offerUnconfined(in, out, clients)
	changed, err := changeClients(cmd, clients, dryRun, "set up", "already set up", func(c setup.Client) ([]setup.Change, error) {
		return c.Install(setup.Entry{Binary: binary, Unconfined: unconfined && c.Name == "dsh"})
	})
	if changed {
		fmt.Fprintln(out, "Restart the client to load gbsh. 'gbsh doctor' checks the set-up, and 'gbsh uninstall' undoes it.")
	}
	return err
}

// chooseClients returns the installed clients, or those that the person ticks.
// The checklist is read by lines, which works in any terminal, also a mintty without a console.
func chooseClients(in *bufio.Scanner, out io.Writer, all []setup.Client, ask bool) ([]setup.Client, error) {
	found, ticked := map[string]bool{}, map[string]bool{}
	for _, c := range all {
		if c.Installed() {
			found[c.Name], ticked[c.Name] = true, true
		}
	}
	if len(found) == 0 {
		return nil, errors.New("found no agent client; name yours, as in 'gbsh init claude-code' ('gbsh init --help' lists them)")
	}
	for ask {
		fmt.Fprintln(out, "Add gbsh to:")
		for i, c := range all {
			box, where := "[ ]", "not found"
			if ticked[c.Name] {
				box = "[x]"
			}
			if found[c.Name] {
				where = strings.Join(c.Files(), ", ")
			}
			fmt.Fprintf(out, "  %d %s %-17s %s\n", i+1, box, c.Title, where)
		}
		answer, ok := askLine(in, out, "Type numbers to tick or untick, Enter to go on, or q to quit: ")
		switch {
		case !ok:
			return nil, errors.New("no answer, so nothing was changed; run 'gbsh init --yes', or name the clients")
		case slices.Contains([]string{"q", "quit", "n", "no"}, answer):
			clear(ticked)
			ask = false
		case slices.Contains([]string{"", "y", "yes"}, answer):
			ask = false
		default:
			for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
				if n, _ := strconv.Atoi(word); n >= 1 && n <= len(all) {
					word = all[n-1].Name
				}
				if !slices.ContainsFunc(all, func(c setup.Client) bool { return c.Name == word }) {
					fmt.Fprintf(out, "%q is not on the list.\n", word)
				}
				ticked[word] = !ticked[word]
			}
		}
	}
	chosen := slices.DeleteFunc(all, func(c setup.Client) bool { return !ticked[c.Name] })
	if len(chosen) == 0 {
		fmt.Fprintln(out, "Nothing was changed.")
	}
	return chosen, nil
}

// offerUnconfined asks for DSH's standing opt-in, if DSH is among the clients and does not have it yet.
func offerUnconfined(in *bufio.Scanner, out io.Writer, clients []setup.Client) bool {
	i := slices.IndexFunc(clients, func(c setup.Client) bool { return c.Name == "dsh" })
	if i < 0 {
		return false
	}
	if entry := clients[i].Entry(); entry != nil && entry.Unconfined {
		return false
	}
	answer, _ := askLine(in, out, `On Windows, Git Bash cannot start inside DSH's sandbox, so each DSH session asks once whether to run outside it.
With unconfinedInSandboxedModes it does so without asking; gbsh's own command policy stays on.
Turn that on? [y/N] `)
	return answer == "y" || answer == "yes"
}

func askLine(in *bufio.Scanner, out io.Writer, question string) (answer string, ok bool) {
	fmt.Fprint(out, question)
	ok = in.Scan()
	fmt.Fprintln(out)
	return strings.ToLower(strings.TrimSpace(in.Text())), ok
}

// changeClients carries out or shows each client's plan. One that fails does not stop the others.
func changeClients(cmd *cobra.Command, clients []setup.Client, dryRun bool, done, unchanged string,
	plan func(setup.Client) ([]setup.Change, error),
) (changed bool, failed error) {
	out := cmd.OutOrStdout()
	for _, c := range clients {
		changes, err := plan(c)
		for i := 0; i < len(changes) && err == nil && !dryRun; i++ {
			err = changes[i].Apply()
		}
		switch {
		case err != nil:
			cmd.PrintErrf("gbsh: %s: %v\n", c.Title, err)
			failed = exitCode(1)
			continue
		case len(changes) == 0:
			fmt.Fprintf(out, "%s: %s\n", c.Title, unchanged)
		case dryRun:
			fmt.Fprintf(out, "%s: would be %s\n", c.Title, done)
		default:
			fmt.Fprintf(out, "%s: %s\n", c.Title, done)
			changed = true
		}
		for _, change := range changes {
			switch {
			case dryRun && !change.Ours:
				fmt.Fprint(out, change.Diff())
			case change.Backup != "":
				fmt.Fprintf(out, "  %s (backup: %s)\n", change.Path, change.Backup)
			default:
				fmt.Fprintf(out, "  %s\n", change.Path)
			}
			if change.Warning != "" {
				cmd.PrintErrln("gbsh: warning:", change.Warning)
			}
		}
	}
	return changed, failed
}

func completeClients(_ *cobra.Command, given []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	clients, _ := setup.Clients()
	for _, c := range clients {
		if !slices.Contains(given, c.Name) {
			names = append(names, cobra.CompletionWithDesc(c.Name, c.Title))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
