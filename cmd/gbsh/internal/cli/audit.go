package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/audit"
	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/syntax"
)

type auditQuery struct {
	session, client, job, class, decision, text, since string
	failed, json                                       bool
	last                                               int
}

func init() {
	var q auditQuery
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List the commands that were run, asked about or denied",
		Long: `List commands from the audit log, oldest first, each with its decision and
how it ended. Secret-looking values were redacted when they were logged.`,
		Example: `  gbsh audit
  gbsh audit --decision deny --since 24h
  gbsh audit -s myproject --grep 'git push' --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if q.json && !cmd.Flags().Changed("last") {
				q.last = 0
			}
			return q.run(cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&q.session, "session", "s", "", "only this session")
	flags.StringVar(&q.client, "client", "", "only this client")
	flags.StringVar(&q.job, "job", "", "only this job")
	flags.StringVar(&q.class, "class", "", "only read-only, project, mutating, unknown, opaque or catastrophic")
	flags.StringVar(&q.decision, "decision", "", "only allow, ask or deny")
	flags.StringVar(&q.text, "grep", "", "only commands that contain this text")
	flags.StringVar(&q.since, "since", "", "only from a time on: 90m, 24h, 7d or 2027-01-31")
	flags.BoolVar(&q.failed, "failed", false, "only commands that ended with a status other than 0")
	flags.IntVarP(&q.last, "last", "n", 50, "only the last N; 0, as with --json, for all")
	flags.BoolVar(&q.json, "json", false, "print one JSON object a command")
	root.AddCommand(cmd)
}

func (q auditQuery) run(w io.Writer) error {
	since, err := q.start()
	if err != nil {
		return err
	}
	if q.class != "" {
		if err := new(syntax.Class).UnmarshalText([]byte(q.class)); err != nil {
			return fmt.Errorf("--class: %w; see 'gbsh audit --help'", err)
		}
	}
	if !slices.Contains([]policy.Action{"", policy.Allow, policy.Ask, policy.Deny}, policy.Action(q.decision)) {
		return fmt.Errorf("--decision is %q; it must be allow, ask or deny", q.decision)
	}
	home, err := config.Home()
	if err != nil {
		return err
	}
	entries, err := audit.Commands(home)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e audit.Entry) bool { return e.Time.Before(since) || !q.fits(e) })
	total := len(entries)
	if q.last > 0 {
		entries = entries[max(0, total-q.last):]
	}
	if !q.json {
		return printAuditTable(w, entries, total)
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, e := range entries {
		if err := enc.Encode(e); err != nil {
			return err
		}
	}
	return nil
}

func (q auditQuery) start() (time.Time, error) {
	if q.since == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.Atoi(strings.TrimSuffix(q.since, "d")); err == nil && strings.HasSuffix(q.since, "d") {
		return time.Now().AddDate(0, 0, -days), nil
	}
	if ago, err := time.ParseDuration(q.since); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, q.since, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since is %q; give a span such as 90m, 24h or 7d, or a date such as 2027-01-31", q.since)
}

func (q auditQuery) fits(e audit.Entry) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	return is(q.session, e.Session) && is(q.client, e.Client) && is(q.job, e.Job) && is(q.class, e.Class) && is(q.decision, e.Decision) &&
		strings.Contains(e.Command, q.text) && (!q.failed || e.ExitCode != nil && *e.ExitCode != 0)
}

func printAuditTable(w io.Writer, entries []audit.Entry, total int) error {
	if total == 0 {
		fmt.Fprintln(w, "No commands found.")
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TIME\tSESSION\tJOB\tCLASS\tDECISION\tRESULT\tCOMMAND")
	for _, e := range entries {
		decision, result, command := e.Decision, e.Status, []rune(e.Command)
		if e.ApprovedBy != "" {
			decision += " by " + e.ApprovedBy
		}
		if e.ExitCode != nil && (result == "" || result == "exited") {
			result = "exit " + strconv.Itoa(*e.ExitCode)
		} else if e.Event == audit.Start {
			result = "started"
		}
		if len(command) > 100 {
			command = append(command[:99], '…')
		}
		if e.Input {
			command = append([]rune("typed: "), command...)
		}
		cells := []string{e.Time.Local().Format(time.DateTime), e.Session, e.Job, e.Class, decision, result, string(command)}
		for i, cell := range cells {
			cells[i] = policy.Show(cmp.Or(cell, "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if len(entries) < total {
		fmt.Fprintf(table, "The last %d of %d; -n 0 lists all.\n", len(entries), total)
	}
	return table.Flush()
}
