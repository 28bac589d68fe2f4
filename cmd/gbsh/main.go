// Command gbsh gives each AI agent session one long-lived bash.
package main

import (
	"os"

	"gbsh/cmd/gbsh/internal/cli"
)

func main() { os.Exit(cli.Main()) }
