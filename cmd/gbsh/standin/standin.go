// Package standin lets a test binary run as gbsh where there is no Go to build it with, as in the Windows rig.
package standin

import "gbsh/cmd/gbsh/internal/cli"

// Main is gbsh's main function, and returns the exit status.
func Main() int { return cli.Main() }
