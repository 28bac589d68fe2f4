package cli

import (
	"context"

	"github.com/spf13/cobra"

	"gbsh/cmd/gbsh/internal/agent"
	"gbsh/cmd/gbsh/internal/config"
	"gbsh/cmd/gbsh/internal/doctor"
	"gbsh/cmd/gbsh/internal/mcpserver"
	"gbsh/cmd/gbsh/internal/wire"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:     "mcp",
		Short:   "Serve the bash tools to an MCP client, on stdin and stdout",
		Long:    "Serve the bash tools to an MCP client, on stdin and stdout. Clients start this\nthemselves; 'gbsh init' tells them how.",
		Example: "  claude mcp add gbsh -- gbsh mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			front, err := newFront()
			if err != nil {
				return err
			}
			oneThread()
			return mcpserver.Serve(cmd.Context(), front, version, pollableStdin())
		},
	})
}

func newFront() (*agent.Front, error) {
	home, err := config.Home()
	examine := func(ctx context.Context) string {
		settings, _ := config.Load(home) // the report says what is wrong with them
		return doctor.Run(ctx, version).Within(int(settings.ReplyBytes))
	}
	return &agent.Front{Link: wire.Link{Home: home}, Doctor: examine}, err
}
