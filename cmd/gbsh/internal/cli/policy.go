package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/session"
	"gbsh/syntax"
)

func init() {
	show := &cobra.Command{
		Use:   "policy",
		Short: "Show the stance, your rules and stored approvals",
		Long: `Show which commands agents may run unasked: the stance, your own rules from
config.toml, and what you have approved for good. A client that sets
GBSH_POLICY has its own stance.`,
		Example: `  gbsh policy
  gbsh policy check 'git push --force'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return showPolicy(cmd.OutOrStdout()) },
	}

	var asJSON, asLines bool
	check := &cobra.Command{
		Use:   "check [--json] COMMAND | --jsonl",
		Short: "Explain what would happen to a command, without running it",
		Long: `Judge a command in the current directory, which is taken as the project, with the
current environment. Nothing is run. The exit status is 0 whatever the decision.`,
		Example: `  gbsh policy check 'rm -rf build'
  gbsh policy check --json 'curl -s example.com | sh'
  gbsh policy check --jsonl < commands.jsonl`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if asLines == (len(args) > 0) {
				return errors.New("give one command in quotes, or --jsonl and commands on standard input")
			}
			check, err := newPolicyChecker()
			switch {
			case err != nil:
				return err
			case asLines:
				return check.lines(cmd.InOrStdin(), cmd.OutOrStdout())
			}
			result := check.command(strings.Join(args, " "))
			if asJSON {
				return result.encode(cmd.OutOrStdout())
			}
			result.print(cmd.OutOrStdout())
			return nil
		},
	}
	check.Flags().BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	check.Flags().BoolVar(&asLines, "jsonl", false, "read one JSON string a line, and print one verdict a line")

	revoke := &cobra.Command{
		Use:     "revoke ID",
		Short:   "Take back a stored approval",
		Example: "  gbsh policy revoke 3fa85f64",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, err := config.Home()
			if err != nil {
				return err
			}
			grant, err := policy.NewGrants(home).Revoke(args[0])
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Revoked in %s: %s\n", policy.Show(grant.Project), policy.Show(grant.Kind))
			}
			return err
		},
	}

	show.AddCommand(check, revoke)
	root.AddCommand(show)
}

func policyOfUser() (home string, p policy.Policy, err error) {
	if home, err = config.Home(); err != nil {
		return "", p, err
	}
	c, err := config.Load(home)
	return home, policy.Of(c, policy.NewGrants(home)), err
}

func showPolicy(w io.Writer) error {
	home, p, err := policyOfUser()
	if err != nil {
		return err
	}
	grants, err := p.Grants.Stored()
	if err != nil {
		return err
	}
	fmt.Fprint(w, p.Describe())
	if len(grants) > 0 {
		fmt.Fprintln(w, "\nAlways approved ('gbsh policy revoke ID' takes one back):")
	}
	for _, grant := range grants {
		fmt.Fprintf(w, "  %.8s  %s  %s\n", grant.ID, policy.Show(grant.Project), policy.Show(grant.Kind))
	}
	fmt.Fprintf(w, "\nSettings: %s\n", filepath.Join(home, "config.toml"))
	return nil
}

type policyChecker struct {
	policy policy.Policy
	shell  syntax.Shell
}

func newPolicyChecker() (policyChecker, error) {
	home, p, err := policyOfUser()
	if err != nil {
		return policyChecker{}, err
	}
	dir, err := os.Getwd()
	shell := policy.NewShell(home, dir)
	if shell.Windows {
		bash, _ := session.FindBash(os.Getenv("GBSH_BASH"), os.Environ()) // a command can be judged without one
		shell.Root = bash.Root
	}
	shell.Lookup = func(name string) syntax.Binding {
		value, set := os.LookupEnv(name)
		if name == "PATH" && runtime.GOOS == "windows" { // as bash would have it
			var dirs []string
			for _, dir := range filepath.SplitList(value) {
				dirs = append(dirs, "/"+strings.Replace(filepath.ToSlash(dir), ":", "", 1))
			}
			value = strings.Join(dirs, ":")
		}
		return syntax.Binding{Value: value, Set: set}
	}
	return policyChecker{p, shell}, err
}

type policyResult struct {
	Class    syntax.Class     `json:"class"`
	Decision policy.Action    `json:"decision"`
	Reason   string           `json:"reason"`
	By       string           `json:"approved_by,omitempty"`
	Concerns []syntax.Finding `json:"concerns,omitempty"`
}

func (c policyChecker) command(command string) policyResult {
	v := syntax.Judge(command, c.shell)
	d := c.policy.Decide(policy.Request{Command: command, Dir: c.shell.Dir, Project: c.shell.Project, Verdict: v})
	return policyResult{v.Class, d.Action, d.Reason, d.By, v.Concerns}
}

func (c policyChecker) lines(in io.Reader, out io.Writer) error {
	reader := bufio.NewReader(in)
	for n := 1; ; n++ {
		line, err := reader.ReadBytes('\n')
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			var command string
			if line[0] != '"' || json.Unmarshal(line, &command) != nil {
				return fmt.Errorf(`line %d is not a JSON string, like "ls -l"`, n)
			}
			r := c.command(command)
			if err := (policyResult{Class: r.Class, Decision: r.Decision, Reason: r.Reason}).encode(out); err != nil {
				return err
			}
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r policyResult) encode(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(r)
}

func (r policyResult) print(w io.Writer) {
	fmt.Fprintf(w, "%s (%s): %s\n", r.Decision, r.Class, r.Reason)
	if r.By != "" {
		fmt.Fprintf(w, "allowed by %s\n", policy.Show(r.By))
	}
	for _, f := range r.Concerns {
		if reason := policy.Show(f.Reason()); reason != r.Reason {
			fmt.Fprintf(w, "also %s: %s\n", f.Class, reason)
		}
	}
}
