package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/policy"
)

func init() {
	var asJSON bool
	ls := &cobra.Command{
		Use:     "ls",
		Short:   "List the sessions",
		Example: "  gbsh ls\n  gbsh ls --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := listSessions(cmd.Context())
			rows := make([]sessionRow, len(all))
			for i, s := range all {
				rows[i] = rowOf(s)
			}
			switch {
			case err != nil && len(all) == 0:
			case asJSON:
				_ = json.NewEncoder(os.Stdout).Encode(rows)
			case len(all) == 0:
				fmt.Println("No sessions. An agent's first command starts one, and so does 'gbsh run'.")
			default:
				printSessions(os.Stdout, rows)
			}
			return err
		},
	}
	ls.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	root.AddCommand(ls)
}

type sessionRow struct {
	Name    string    `json:"name"`
	Client  string    `json:"client"`
	Cwd     string    `json:"cwd"`
	State   string    `json:"state"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	Jobs    []jobRow  `json:"jobs"`
	Daemon  int       `json:"daemon_pid"`
}

type jobRow struct {
	ID         string `json:"id"`
	Command    string `json:"command"`
	Status     string `json:"status"`
	Background bool   `json:"background"`
}

func rowOf(s located) sessionRow {
	row := sessionRow{Name: s.Name, Client: s.Client, Cwd: s.Dir, State: s.State, Started: s.Started, Jobs: []jobRow{}, Daemon: s.daemon.PID}
	for _, job := range s.Jobs {
		if row.Jobs = append(row.Jobs, jobRow{job.ID, job.Command, job.Status, job.Background}); !job.Background {
			row.Command = job.Command
		}
	}
	return row
}

func printSessions(w io.Writer, rows []sessionRow) {
	table := [][]string{{"NAME", "CLIENT", "DIRECTORY", "STATE", "COMMAND", "AGE"}}
	brief := func(command string) string { return ansi.Truncate(policy.Show(command), 40, "...") }
	for _, r := range rows {
		table = append(table, []string{policy.Show(r.Name), policy.Show(r.Client), policy.Show(r.Cwd), r.State, brief(r.Command), age(r.Started)})
		for _, job := range r.Jobs {
			if job.Background {
				table = append(table, []string{"  job " + job.ID, "", "", job.Status, brief(job.Command), ""})
			}
		}
	}
	// Not text/tabwriter, which takes a Chinese character for one column.
	widths := make([]int, len(table[0]))
	for _, row := range table {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	for _, row := range table {
		line := ""
		for i, cell := range row {
			line += cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2)
		}
		_, _ = fmt.Fprintln(w, strings.TrimRight(line, " "))
	}
}

func age(since time.Time) string {
	switch d := time.Since(since); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", int(d.Seconds()))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	default:
		return fmt.Sprintf("%dd", int(d.Hours()/24))
	}
}
