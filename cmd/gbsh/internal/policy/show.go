package policy

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Show makes text safe to put before a person, on one line. It escapes what could hide or
// reorder a command: control and bidi characters, invisible ones, and bytes that are not UTF-8.
func Show(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r >= ' ' && r <= '~' || size > 1 && visible(r) {
			b.WriteString(text[:size])
		} else {
			quoted := strconv.QuoteToASCII(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return b.String()
}

func visible(r rune) bool {
	return unicode.IsPrint(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// ShowLines is [Show] for each line of a command, with indent before every one of them.
func ShowLines(text, indent string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = indent + Show(line)
	}
	return strings.Join(lines, "\n")
}

// Covers describes what a grant for the session or the project would cover.
// It is empty if the request can only be approved once.
func Covers(r Request) string {
	var kinds []string
	for _, f := range concerns(r.Verdict) {
		kind := Show(f.Kind)
		if f.Guarded {
			return ""
		} else if kind == "" {
			kind = "this exact command"
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, "; ")
}

// Describe gives the stance and the user's rules, in a few lines.
func (p Policy) Describe() string {
	meaning := "read-only and project commands run, catastrophic ones are denied, and the rest need approval"
	switch p.Stance {
	case StanceAllow:
		meaning = "all but catastrophic commands run; changes to gbsh itself need approval"
	case StanceOff:
		meaning = "every command runs, and is only recorded"
	case StanceReadOnly:
		meaning = "read-only commands run, and the rest are denied"
	}
	list := func(rules []string) string {
		if len(rules) == 0 {
			return "none"
		}
		return Show(`"` + strings.Join(rules, `", "`) + `"`)
	}
	return "Stance: " + string(p.Stance) + " (" + meaning + ")\nAllow rules: " + list(p.Allow) + "\nDeny rules: " + list(p.Deny) + "\n"
}
