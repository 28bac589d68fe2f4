package audit

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A secret is one way in which secrets appear. Its pattern runs only on text that has one of its
// hints, which most commands lack. The pattern's first group is kept and the rest is redacted.
type secret struct {
	hints   []string
	pattern func() *regexp.Regexp
}

func newSecret(hints, pattern string) secret {
	return secret{strings.Fields(hints), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

const (
	secretName = `[\w.-]*(?:pass(?:word|wd|phrase)?|_pwd|secret|token|credentials?|auth|(?:api|access|private|account|[_-])key)(?:[_-][\w-]*)?`
	// A value that begins with $ only names a secret. A quote may be open because the text was cut.
	secretValue = `(?:"[^"$][^"]*"?|'[^']+'?|[^\s"'$=&;|<>()` + "`" + `][^\s"'&;|<>)` + "`" + `]*)`
)

var secrets = sync.OnceValue(func() []secret {
	const names = "pass _pwd secret token credential auth key"
	return []secret{
		newSecret("private", `(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----).*?(?:-----END [A-Z ]*-----|$)`),
		newSecret("authorization cookie", `(?i)((?:authorization|cookie)["']?: *["']?(?:(?:bearer|basic|token) +)?)[^\s"'$][^"'\n]{6,}`),
		newSecret("bearer", `(?i)(\bbearer +)[\w.~+/=-]{8,}`),
		newSecret("://", `(://[^\s/:@]*:)[^\s/$][^\s/]*(@)`),
		newSecret(names, `(?i)(\b`+secretName+`(?:\\?["'])?(?:=| = |: ?))`+secretValue),
		newSecret(names, `(?i)((?:\s--?|\b(?:set|setx) +(?:\S+:)?)`+secretName+` +)(?:"[^"$][^"]*"?|'[^']+'?|[^\s"'$&;|<>-]\S*)`),
		newSecret("curl", `(\bcurl\b[^|;&\n]*\s(?:-[a-zA-Z]*u|--user)[ =]?["']?[^\s:]*:)[^\s"'$][^\s"']*`),
		newSecret("mysql maria", `(\b(?:mysql|maria)\w*\b[^|;&\n]*\s-p)`+secretValue),
		newSecret("sshpass login redis-cli", `(\b(?:(?:sshpass|login)\b[^|;&\n]*?\s-p|redis-cli\b[^|;&\n]*?\s-a) ?)`+secretValue),
		newSecret("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk- _live_ xox akia asia aiza npm_ pypi- hf_ eyj",
			`()\b(?:(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[a-z]-|AIza|pypi-)[\w-]{16,}|(?:npm|hf)_[A-Za-z0-9]{30,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w.-]{8,})`),
	}
})

// Redact replaces secret-looking values in text.
func Redact(text string) string {
	lower := strings.ToLower(text)
	for _, s := range secrets() {
		if slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = s.pattern().ReplaceAllString(text, "${1}[redacted]${2}")
		}
	}
	return text
}
