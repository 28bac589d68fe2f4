package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/daemon"
	"gbsh/cmd/gbsh/internal/wire"
)

func init() {
	options, relay := daemon.Options{Release: version, Idle: 24 * time.Hour}, false
	start := &cobra.Command{
		Use:   "daemon",
		Short: "Run the daemon in the foreground",
		Long: `Run the daemon that holds the shells, until it is stopped. It normally starts and
ends by itself. Start it yourself for a client that ends all its children, such as
Codex on Windows, so that shells outlive that client.`,
		Example: "  gbsh daemon\n  gbsh daemon stop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := config.Home()
			if err == nil && relay {
				err = wire.Relay(home)
			} else if err == nil {
				err = serve(cmd, home, options)
			}
			if err != nil && options.OnDemand {
				fmt.Println(err) // for the client that waits
			}
			return err
		},
	}
	flags := start.Flags()
	flags.BoolVar(&options.OnDemand, wire.OnDemandFlag, false, "")
	flags.IntVar(&options.For, wire.ForFlag, 0, "")
	flags.BoolVar(&relay, wire.RelayFlag, false, "")
	for _, name := range []string{wire.OnDemandFlag, wire.ForFlag, wire.RelayFlag} {
		flags.Lookup(name).Hidden = true
	}
	start.AddCommand(&cobra.Command{
		Use:     "stop",
		Short:   "End all sessions, their jobs and the daemon",
		Example: "  gbsh daemon stop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			daemons, err := dialDaemons()
			for _, d := range daemons {
				if _, failed := d.Call(cmd.Context(), wire.Request{Op: wire.Stop}, nil); !errors.Is(failed, wire.ErrCutOff) {
					err = errors.Join(err, failed)
				}
				d.AwaitEnd()
			}
			if len(daemons) == 0 && err == nil {
				fmt.Println("No daemon is running.")
			}
			return err
		},
	})
	root.AddCommand(start)
}

func serve(cmd *cobra.Command, home string, options daemon.Options) error {
	var patience time.Duration
	if options.Endpoint = wire.Shared(home); options.For != 0 {
		options.Endpoint = wire.Private(home, options.For)
	} else if options.OnDemand {
		patience = 2 * time.Second
	}
	listener, err := options.Endpoint.Listen(patience)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if options.OnDemand {
		fmt.Println(wire.Ready)
	} else {
		fmt.Println("The gbsh daemon is running. Ctrl-C or 'gbsh daemon stop' ends it and its sessions.")
	}
	oneThread()
	daemon.Serve(ctx, listener, options)
	return nil
}
