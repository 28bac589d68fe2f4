package syntax

import (
	"path"
	"slices"
	"strings"
)

// Settings of git that run nothing and send nothing elsewhere.
const plainGitSettings = `user.name user.email color.* advice.* log.* status.* format.pretty grep.* blame.* column.* i18n.* init.defaultbranch
	core.quotepath core.autocrlf core.eol core.safecrlf core.filemode core.ignorecase core.longpaths core.symlinks core.abbrev core.whitespace
	diff.renames diff.algorithm diff.noprefix diff.context diff.mnemonicprefix diff.colormoved diff.renamelimit merge.conflictstyle merge.ff
	pull.rebase pull.ff push.default push.autosetupremote fetch.prune rebase.autostash commit.gpgsign tag.gpgsign safe.directory gc.auto
	branch.sort tag.sort rerere.enabled`

// gitSetting judges a value for one of git's settings.
func (j *judge) gitSetting(key, value string) {
	switch key = strings.ToLower(key); {
	case listed(key, plainGitSettings), key == "core.fsmonitor" && among(value, "false"):
	case listed(key, "core.pager core.editor sequence.editor pager.*"):
		j.influence("PAGER", value)
	default:
		j.add(Opaque, "sets git's "+key+", which can make it run other programs", "git setting "+key+"="+value)
		if command, ok := strings.CutPrefix(value, "!"); ok {
			j.child(command, nil)
		}
	}
}

func (j *judge) gitConfig(c *call) {
	operands := c.operands
	verb := ""
	if among(at(operands, 0), "get list set unset edit rename-section remove-section") {
		verb, operands = operands[0], operands[1:]
	}
	changes := c.has("--unset --unset-all --add --replace-all --remove-section --rename-section -e --edit")
	switch {
	case !changes && (among(verb, "get list") || verb == "" && (len(operands) < 2 || c.has("--get --get-all --get-regexp --get-urlmatch"))):
		j.add(ReadOnly, "only reads", "")
	case c.has("--global --system -f --file") || !listed(strings.ToLower(at(operands, 0)), plainGitSettings):
		j.apply("config", c)
	default:
		j.apply("edit", c)
	}
}

// gitCheckout tells a change of branch, which git refuses if it would lose work, from a checkout of files.
func (j *judge) gitCheckout(c *call) {
	first := at(c.operands, 0)
	ext := strings.TrimPrefix(path.Ext(first), ".")
	file := first != "" && (j.exists(j.abs(first)) || isGlob(first) || unreadable(first) || hasPrefix(first, ". :") ||
		strings.HasSuffix(first, "/") || ext != "" && ext != "x" && len(ext) <= 5 && !strings.ContainsAny(ext, "0123456789-/"))
	if c.has("-b --orphan --detach -t --track") || c.dashes < 0 && len(c.operands) <= 1 && !file {
		j.apply("edit", c)
	} else {
		j.apply("discard", c)
	}
}

func (j *judge) gitAdd(c *call) {
	if j.apply("edit", c); slices.ContainsFunc(c.operands, func(s string) bool { return envFile(s) || secretFile(j.abs(s)) }) {
		j.add(Mutating, "puts keys or credentials under version control", strings.Join(c.args, " "))
	}
}

// gitReset tells unstaging from taking commits off the branch.
func (j *judge) gitReset(c *call) {
	first := at(c.operands, 0)
	commit := strings.ContainsAny(first, "~^{") || hasPrefix(first, "origin/ upstream/") || among(first, "main master ORIG_HEAD") ||
		len(first) >= 7 && strings.Trim(first, "0123456789abcdef") == ""
	if j.apply("edit", c); commit && len(c.operands) == 1 && c.dashes != 0 {
		j.apply("discard", c)
	}
}

func (j *judge) gitPush(c *call) {
	if slices.ContainsFunc(c.operands, func(s string) bool { return hasPrefix(s, "+ :") || unreadable(s) }) {
		j.apply("discard", c)
	}
	j.add(Mutating, "changes something remote", c.name+" "+or(c.operands, "origin")[0])
}

func (j *judge) gitClone(c *call) {
	if strings.HasPrefix(at(c.operands, 0), "ext::") {
		j.apply("opaque", c)
	}
	j.write(or(from(c.operands, 1), strings.TrimSuffix(path.Base(at(c.operands, 0)), ".git"))[0])
}
