package policy

import "strings"

// allows reports whether a call begins with the rule's words.
func allows(rule string, args []string) bool {
	words := strings.Fields(rule)
	if len(words) == 0 || len(words) > len(args) {
		return false
	}
	for i, word := range words {
		if !match(word, args[i]) {
			return false
		}
	}
	return true
}

// denies reports whether a call is to the rule's program and has the rule's other words, in any
// place: "git push --force" must also stop `git -C sub push origin --force`.
func denies(rule string, args []string) bool {
	words := strings.Fields(rule)
	if len(words) == 0 || len(args) == 0 || !match(strings.TrimSuffix(strings.ToLower(words[0]), ".exe"), strings.ToLower(args[0])) {
		return false
	}
next:
	for _, word := range words[1:] {
		for _, arg := range args[1:] {
			if match(word, arg) || strings.HasPrefix(word, "--") && strings.HasPrefix(arg, word+"=") {
				continue next
			}
		}
		if word != "*" {
			return false
		}
	}
	return true
}

// match reports whether s fits a pattern in which * stands for any text.
func match(pattern, s string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == s
	}
	s, ok := strings.CutPrefix(s, first)
	for ok {
		var piece string
		if piece, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(s, piece)
		}
		_, s, ok = strings.Cut(s, piece)
	}
	return false
}
