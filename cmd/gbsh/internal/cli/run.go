package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/wire"
	"gbsh/session"
)

func init() {
	var name string
	run := &cobra.Command{
		Use:   "run [-s NAME] COMMAND",
		Short: "Run a command in a living shell",
		Long: `Run bash text in a session, with its raw stdout, stderr and exit code. Piped stdin
goes to the command. Several arguments are joined with spaces, as ssh does.
Without -s, each folder has its own shell, which is kept for 30 minutes between
commands. The command is recorded in the audit log, and not judged.`,
		Example: `  gbsh run 'cd src && export DEBUG=1'
  gbsh run 'echo $DEBUG; pwd'
  git diff | gbsh run -s review 'wc -l'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give a command, such as: gbsh run 'echo hi'")
			}
			return runCommand(cmd.Context(), name, strings.Join(args, " "))
		},
	}
	run.Flags().SetInterspersed(false)
	run.Flags().StringVarP(&name, "session", "s", "", "the session, which is made if it does not exist")
	_ = run.RegisterFlagCompletionFunc("session", completeSession)
	root.AddCommand(run)
}

func runCommand(ctx context.Context, name, command string) error {
	home, err := config.Home()
	if err != nil {
		return err
	}
	request := wire.Request{Op: wire.Run, Session: name, Command: command, Raw: true, Caller: wire.Caller{Client: "gbsh run"}}
	if request.Caller.Config, err = config.Load(home); err != nil {
		return err
	}
	if request.Caller.Project, err = os.Getwd(); err != nil {
		return err
	}
	client, err := daemonWith(ctx, home, name)
	if err != nil {
		return err
	}
	interactive := term.IsTerminal(int(os.Stdin.Fd()))
	request.ID, request.PipedStdin = client.NewID(), !interactive
	if info, err := os.Stdin.Stat(); !interactive && (err != nil || info.Mode()&os.ModeCharDevice != 0) {
		request.PipedStdin, request.NoStdin = false, true
	}
	r := relay{client: client, request: request.ID, interactive: interactive, piped: request.PipedStdin}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	response, err := client.Call(ctx, request, r.onEvent)
	r.keyboard.release()
	if errors.Is(err, context.Canceled) {
		return exitCode(130)
	} else if err != nil {
		return err
	}
	for _, note := range response.Result.Notes {
		fmt.Fprintln(os.Stderr, "gbsh:", note)
	}
	return exitCode(response.Result.ExitCode)
}

// daemonWith connects to the daemon that has a session, or else to this process's own.
func daemonWith(ctx context.Context, home, name string) (*wire.Client, error) {
	if endpoints := wire.Endpoints(home); name != "" && (len(endpoints) > 1 || len(endpoints) == 1 && endpoints[0] != wire.Shared(home)) {
		if s, err := findSession(ctx, name); err == nil {
			return s.daemon, nil
		}
	}
	return (&wire.Link{Home: home}).Client()
}

// relay joins a command to this process's streams.
type relay struct {
	client             *wire.Client
	request            uint64
	interactive, piped bool
	keyboard           keyboard
}

func (r *relay) onEvent(e wire.Event) {
	switch {
	case e.Started != nil && r.piped:
		go r.send(wire.Request{Op: wire.Stdin, Target: r.request})
	case e.Started != nil && r.interactive:
		// Only a command that takes a while gets the keyboard, so that typing ahead reaches the user's own shell.
		// In a pipeline or in the background it may be another's, and is taken only for a prompt.
		if term.IsTerminal(int(os.Stdout.Fd())) && inForeground() {
			time.AfterFunc(50*time.Millisecond, func() { r.typeTo(e.Job) })
		}
	case e.Waiting && r.interactive:
		go r.typeTo(e.Job)
	case e.Waiting:
		fmt.Fprintln(os.Stderr, "gbsh: the command waits for the terminal, which stdin is not; answer it in 'gbsh attach'")
	case e.Stream == session.Stdout:
		r.keyboard.write(os.Stdout, e.Data)
	case e.Stream == session.Stderr || r.interactive:
		r.keyboard.write(os.Stderr, e.Data)
	}
}

func (r *relay) typeTo(job string) {
	if r.keyboard.take() {
		r.send(wire.Request{Op: wire.Type, Job: job})
	}
}

func (r *relay) send(request wire.Request) {
	buffer := make([]byte, 256<<10)
	for n := -1; n != 0; {
		n, _ = io.ReadAtLeast(os.Stdin, buffer, 1)
		request.Keys = buffer[:n]
		if _, err := r.client.Call(context.Background(), request, nil); err != nil {
			return
		}
	}
}
