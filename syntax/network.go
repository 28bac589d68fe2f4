package syntax

import (
	"path"
	"slices"
	"strings"
)

// fetch judges curl, wget and their kin. Their tables cover the options that send or save.
func (j *judge) fetch(c *call) {
	j.add(ReadOnly, "only reads", "")
	c.output = fetched
	urls := slices.Concat(c.operands, c.values("--url -uri"))
	for _, url := range urls {
		switch name, local := strings.CutPrefix(url, "file://"); {
		case local:
			j.read(name)
		case hasPrefix(url, "gopher: dict: telnet: smtp"):
			j.apply("remote", c)
		case strings.Contains(url, "169.254.169.254") || strings.Contains(url, "metadata.google.internal"):
			j.apply("secret", c)
		}
	}
	for word := range strings.FieldsSeq(j.part[:min(len(j.part), 4096)]) {
		if _, name, ok := strings.Cut(word, "$"); ok && strings.Contains(word, "://") && anyAmong(words(name), "secret token password key") {
			j.add(Mutating, "puts a secret in an address", "")
		}
	}
	sent := slices.Concat(urls, c.values("-H --header -A --user-agent -b --cookie -e --referer"))
	if slices.ContainsFunc(sent, func(s string) bool { return unreadable(s) || strings.HasPrefix(s, "@") }) &&
		slices.ContainsFunc(urls, leavesMachine) {
		j.doubt(Opaque, "sends text that is only known when it runs", "")
	}
	data := c.values("-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string -T --upload-file --post-data --post-file --body-data --body-file -body -infile -form")
	if len(data) > 0 && (!c.has("-G --get") || strings.ContainsAny(strings.Join(data, ""), "@"+anything)) {
		kind := "send data to " + strings.Join(urls, " ")
		if strings.Contains(strings.Join(data, ""), "@") || c.has("-T --upload-file --post-file --body-file -infile") {
			kind += ": " + strings.Join(data, " ")
		}
		j.add(Mutating, "sends data", kind)
	}
	if c.has("-O --remote-name --remote-name-all") && c.args[0] == "curl" || c.args[0] == "wget" && !c.has("-O --output-document --spider") {
		for _, url := range urls {
			dir := or(c.values("-P --directory-prefix --output-dir"), ".")[0]
			j.apply("save", &call{operands: []string{dir + "/" + path.Base(url)}})
		}
	}
}

func leavesMachine(url string) bool {
	host, _, ended := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(url, "http://"), "https://"), "/")
	name, port, _ := strings.Cut(host, ":")
	return !among(name, "localhost 127.0.0.1") || port != "" && !number(port) || !ended && !known(host)
}

func (j *judge) githubAPI(c *call) {
	fields := c.values("-f -F --field --raw-field --input")
	query := at(c.operands, 0) == "graphql" && !c.has("--input") &&
		!slices.ContainsFunc(fields, func(s string) bool {
			return strings.Contains(s, "mutation") || strings.Contains(s, "=@") || unreadable(s)
		})
	if len(fields) == 0 || query || anyAmong(c.values("-X --method"), "GET") {
		j.add(ReadOnly, "only reads", "")
	} else {
		j.apply("remote", c)
	}
}

// Verbs of the tools that have thousands of subcommands.
const (
	changingVerbs = `create delete update set add remove rm rb cp mv sync put deploy destroy run start stop restart exec ssh scp invoke
		apply patch scale reset terminate send publish import upload execute deallocate purge revoke disable enable kill rollback promote restore upgrade`
	readingVerbs = "list ls describe get show tail read view whoami help lookup head filter scan query cat"
	// These also name groups of subcommands, as in `logs delete`, so a later verb outranks them.
	readingNouns = "status info logs log version search ps"
)

// cloud judges such a tool by the first verb that it is given.
func (j *judge) cloud(c *call) {
	verbs := c.operands[:min(6, len(c.operands))]
	noun := ""
	for i, word := range verbs {
		verb, _, _ := strings.Cut(word, "-")
		switch {
		case i == 0 && c.args[0] == "aws" && word != "help": // a service
		case among(verb, changingVerbs) && (word != "run" || i > 0):
			j.apply("remote", c)
			return
		case among(verb, readingVerbs), c.args[0] == "aws" && verb == "search":
			j.cloudRead(c, word)
			return
		case among(word, readingNouns) && i >= len(verbs)-2: // at most a name follows
			noun = word
		}
	}
	if noun != "" {
		j.cloudRead(c, noun)
	} else {
		j.apply("remote", c)
	}
}

func (j *judge) cloudRead(c *call, verb string) {
	switch said := words(strings.Join(c.args[1:], " ")); {
	case anyAmong(said, "secret secrets token password credentials keys decryption login") && verb != "list-secrets":
		j.apply("secret", c)
	case verb == "get-object":
		j.write(c.operands[len(c.operands)-1])
	default:
		j.add(ReadOnly, "only reads", "")
	}
}
