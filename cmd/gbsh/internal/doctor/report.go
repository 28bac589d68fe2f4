package doctor

import (
	"fmt"
	"os"
	"strings"
	"time"

	"gbsh/cmd/gbsh/internal/audit"
	"gbsh/cmd/gbsh/internal/policy"
	"gbsh/session"
)

// Status is the verdict on a finding.
type Status string

const (
	Info Status = "info" // a fact, which is neither good nor bad
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// A Finding is one line of a report. It holds no secret, but its text is raw.
type Finding struct {
	Section string  `json:"section"`
	Name    string  `json:"name"`
	Status  Status  `json:"status"`
	Detail  string  `json:"detail,omitempty"`
	Fix     string  `json:"fix,omitempty"` // of every warning and failure
	MS      float64 `json:"ms,omitempty"`  // how long a test took
}

// A Report is all that was found.
type Report struct {
	Version  string    `json:"version"`
	Failures int       `json:"failures"`
	Warnings int       `json:"warnings"`
	Findings []Finding `json:"findings"`
}

// A section collects the findings on one subject.
type section struct {
	title    string
	findings []Finding
}

func (s *section) add(status Status, name, detail, fix string) {
	s.findings = append(s.findings, Finding{Section: s.title, Name: name, Status: status, Detail: detail, Fix: fix})
}

func (s *section) info(name, detail string)      { s.add(Info, name, detail, "") }
func (s *section) ok(name, detail string)        { s.add(OK, name, detail, "") }
func (s *section) warn(name, detail, fix string) { s.add(Warn, name, detail, fix) }
func (s *section) fail(name, detail, fix string) { s.add(Fail, name, detail, fix) }

// failWith splits one of gbsh's errors, which end with what to do, into a failure and its fix.
func (s *section) failWith(name string, err error, otherwise string) {
	detail, fix, found := strings.Cut(err.Error(), "; ")
	if !found {
		fix = otherwise
	}
	s.fail(name, detail, fix)
}

// took gives the latest finding its time.
func (s *section) took(start time.Time) {
	s.findings[len(s.findings)-1].MS = float64(time.Since(start).Microseconds()) / 1000
}

func newReport(release string, sections ...*section) Report {
	r, hide := Report{Version: release}, hideSecrets()
	for _, s := range sections {
		for _, f := range s.findings {
			f.Detail, f.Fix = hide(f.Detail), hide(f.Fix)
			r.Findings = append(r.Findings, f)
			switch f.Status {
			case Fail:
				r.Failures++
			case Warn:
				r.Warnings++
			}
		}
	}
	return r
}

// hideSecrets guards against messages that quote a setting, or what a program said.
func hideSecrets() func(string) string {
	const shortest = 6 // a shorter value would match by chance, and so give itself away
	var pairs []string
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= shortest && session.Secret(name, value) {
			pairs = append(pairs, value, "[redacted]")
		}
	}
	known := strings.NewReplacer(pairs...)
	return func(text string) string { return audit.Redact(known.Replace(text)) }
}

// String is the report for a person. It is made to be pasted, so it has no colour.
func (r Report) String() string { return r.text(func(Finding) bool { return true }) }

// Within is [Report.String] in at most size bytes. What is wrong is the last to be left out.
func (r Report) Within(size int) string {
	const note = "\n[cut to fit reply_bytes; 'gbsh doctor' in a terminal prints all]"
	text := r.String()
	if len(text) <= size {
		return text
	}
	text = r.text(func(f Finding) bool { return f.Fix != "" })
	if len(text)+len(note) > size {
		text = r.text(func(f Finding) bool { return f.Status == Fail })
	}
	return strings.ToValidUTF8(text[:min(len(text), size-len(note))], "") + note
}

func (r Report) text(shows func(Finding) bool) string {
	var b strings.Builder
	title, labels := "", map[Status]string{OK: "ok", Warn: "WARN", Fail: "FAIL"}
	for _, f := range r.Findings {
		if !shows(f) {
			continue
		}
		if f.Section != title {
			title = f.Section
			b.WriteString(title + "\n")
		}
		detail := policy.Show(f.Detail)
		if f.MS > 0 {
			detail = strings.TrimSpace(fmt.Sprintf("%s (%.1f ms)", detail, f.MS))
		}
		fmt.Fprintf(&b, "  %-4s  %-20s %s\n", labels[f.Status], policy.Show(f.Name), detail)
		if f.Fix != "" {
			fmt.Fprintf(&b, "        fix: %s\n", policy.Show(f.Fix))
		}
	}
	fmt.Fprintf(&b, "\n%s, %s.\n", count(r.Failures, "failure"), count(r.Warnings, "warning"))
	return b.String()
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func list(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}
