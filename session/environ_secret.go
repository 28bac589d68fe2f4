package session

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Secret reports whether a variable looks as if it holds a credential, by its name or by its value.
func Secret(name, value string) bool {
	name = strings.ToUpper(name)
	switch {
	case strings.HasSuffix(name, "PROXY"): // without it nothing downloads
		return false
	case strings.HasPrefix(name, "GIT_CONFIG_"): // git refuses to start when one of the set is missing
		return false
	case slices.Contains([]string{"0", "1", "true", "false"}, strings.ToLower(value)):
		return false
	}
	return secretName(name, value) || secretValue(value)
}

var (
	secretWords = []string{
		"KEY", "KEYS", "PASS", "PWD", "PAT", "AUTH", "AUTHORIZATION", "BEARER", "JWT", "COOKIE", "CREDS", "WEBHOOK", "SSHPASS",
	}
	secretEndings = []string{
		"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "AUTHKEY",
	}
	// A name that ends in one of these says where a secret is, or how it is used.
	aboutSecret = []string{
		"FILE", "PATH", "DIR", "HOME", "SOCK", "SOCKET", "HELPER", "COMMAND", "STORE", "BACKEND", "PROVIDER",
		"TYPE", "MODE", "METHOD", "NAME", "HOST", "ENDPOINT", "TTL", "TIMEOUT", "LIMIT",
	}
	tokenPrefixes = []string{
		"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk-", "sk_live_", "sk_test_", "rk_live_",
		"xoxb-", "xoxp-", "xapp-", "hf_", "npm_", "pypi-", "dckr_pat_", "hvs.", "AKIA", "ASIA", "AIza", "ya29.", "eyJhbGci",
	}
)

func secretName(name, value string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	switch {
	case name == "BW_SESSION" || strings.HasPrefix(name, "OP_SESSION_"): // unlocked password managers
		return true
	case name == "PWD" || len(words) == 0 || slices.Contains(aboutSecret, words[len(words)-1]):
		return false
	case strings.HasSuffix(name, "PUBLIC_KEY"), strings.HasSuffix(name, "CREDENTIALS") && strings.HasSuffix(value, ".json"):
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(secretWords, word) ||
			slices.ContainsFunc(secretEndings, func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

func secretValue(value string) bool {
	if len(value) >= 20 && !strings.ContainsAny(value, ` /\:`) && strings.ContainsAny(value, "0123456789") &&
		slices.ContainsFunc(tokenPrefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) }) {
		return true
	}
	if u, err := url.Parse(value); err == nil {
		if password, _ := u.User.Password(); password != "" || u.User != nil && secretValue(u.User.Username()) {
			return true
		}
	}
	// Connection strings, as in "Server=db;Password=x" and "jdbc:mysql://db?password=x".
	for field := range strings.FieldsFuncSeq(strings.ToLower(value), func(r rune) bool { return strings.ContainsRune(";?& ", r) }) {
		if key, rest, _ := strings.Cut(field, "="); rest != "" && slices.Contains([]string{"password", "pwd", "accountkey", "sharedaccesskey"}, key) {
			return true
		}
	}
	return strings.Contains(value, "PRIVATE KEY-----")
}
