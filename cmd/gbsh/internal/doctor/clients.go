package doctor

import (
	"strings"

	"gbsh/cmd/gbsh/internal/setup"
)

func checkClients(s *section) {
	statuses, err := setup.Statuses()
	if err != nil {
		s.warn("clients", err.Error(), "set HOME, or on Windows USERPROFILE and APPDATA")
		return
	}
	self, _ := setup.Binary()
	var absent []string
	some := false
	for _, c := range statuses {
		some = some || c.SetUp
		switch problem, fix, _ := strings.Cut(c.Problem, "; "); {
		case problem != "" && c.SetUp:
			s.fail(c.Client, c.File+": "+problem, fix)
		case problem != "":
			s.warn(c.Client, c.File+": "+problem, fix)
		case c.SetUp && c.Binary != self:
			s.ok(c.Client, "set up in "+c.File+", to start "+c.Binary)
		case c.SetUp:
			s.ok(c.Client, "set up in "+c.File)
		case c.Installed:
			s.info(c.Client, "not set up; 'gbsh init "+c.Client+"' does that")
		default:
			absent = append(absent, c.Client)
		}
	}
	if len(absent) > 0 {
		s.info("not installed", list(absent))
	}
	if !some {
		s.warn("clients", "none is set up", "run 'gbsh init'")
	}
}
