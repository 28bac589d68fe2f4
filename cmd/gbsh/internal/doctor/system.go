package doctor

import (
	"fmt"
	"os"
	"runtime"

	"gbsh/cmd/gbsh/internal/wire"
)

func (e *exam) describeSystem(s *section) {
	self, _ := os.Executable()
	s.info("gbsh", fmt.Sprintf("%s (%s, %s/%s) at %s", e.release, runtime.Version(), runtime.GOOS, runtime.GOARCH, self))
	describeOS(s)
	switch rank := wire.OwnRank(); {
	case rank == wire.Confined && runtime.GOOS == "windows":
		s.fail("rights", "this process has a restricted token or low integrity, under which Git Bash cannot start",
			"start the client, or at least gbsh, outside its sandbox")
	case rank == wire.Confined:
		s.info("rights", "confined (no_new_privs), so it shares no daemon with processes outside its sandbox")
	case rank == wire.Elevated:
		s.warn("rights", "elevated, so commands run as administrator, in a daemon that ordinary terminals cannot reach",
			"start the client without 'Run as administrator', unless you want that")
	default:
		s.ok("rights", "neither sandboxed nor elevated")
	}
}
