package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlFormat is Codex's config.toml. Its tables may be written with headers, with dotted keys or inline.
type tomlFormat struct{}

const tomlServers = "mcp_servers"

// statement is a table's header, or a key with its value.
type statement struct {
	kind              unstable.Kind // the header's or the value's
	key               []string      // from the root
	scope             int           // how much of key is the table that a neighbour of this statement is in
	inline            bool          // it is within braces
	start, value, end int
}

func (s statement) header() bool { return s.kind == unstable.Table || s.kind == unstable.ArrayTable }

func (tomlFormat) read(text string) (*Entry, error) {
	entry, err := decodeTOML(text)
	if entry == nil {
		return nil, err
	}
	command, _ := entry["command"].(string)
	return &Entry{Binary: command}, nil
}

func (tomlFormat) add(text string, e Entry) (string, error) {
	entry, err := decodeTOML(text)
	if err != nil {
		return "", err
	}
	if entry["command"] != e.Binary {
		line, err := toml.Marshal(map[string]string{"v": e.Binary})
		if err != nil {
			return "", err
		}
		text = setTOML(text, "command", strings.TrimSpace(strings.TrimPrefix(string(line), "v =")))
	}
	if args, _ := entry["args"].([]any); len(args) == 0 || args[0] != "mcp" {
		text = setTOML(text, "args", `["mcp"]`)
	}
	return text, nil
}

func (tomlFormat) remove(text string, _ *string) (string, error) {
	for {
		list := statements(text)
		var last *statement // the last goes first, as keys belong to the header above them
		for i, s := range list {
			if hasPrefix(s.key, []string{tomlServers, "gbsh"}) && (last == nil || s.start >= last.end) {
				last = &list[i]
			}
		}
		if last == nil {
			return text, nil
		}
		if last.inline {
			text = cutItem(text, last.start, last.end)
			continue
		}
		start := lineStart(text, last.start)
		if last.header() && start > 0 { // with the empty line that sets it apart
			if above := lineStart(text, start-1); strings.TrimRight(text[above:start], "\r\n") == "" {
				start = above
			}
		}
		text = cut(text, skipBlanks(text, start), lineEnd(text, last.end))
	}
}

// decodeTOML returns gbsh's table, or nil.
func decodeTOML(text string) (map[string]any, error) {
	var root map[string]any
	if err := toml.Unmarshal([]byte(text), &root); err != nil {
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := bad.Position()
			return nil, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
		}
		return nil, err
	}
	for _, s := range statements(text) {
		if hasPrefix([]string{tomlServers, "gbsh"}, s.key) && s.kind != unstable.Table && s.kind != unstable.InlineTable {
			return nil, errorAt(text, s.start, strings.Join(s.key, ".")+" must be a table")
		}
	}
	servers, _ := root[tomlServers].(map[string]any)
	entry, _ := servers["gbsh"].(map[string]any)
	return entry, nil
}

// setTOML sets one key of gbsh's table, in the style that the table has.
func setTOML(text, name, value string) string {
	path := []string{tomlServers, "gbsh", name}
	assign := func(scope int) string { return strings.Join(path[scope:], ".") + " = " + value }
	var neighbour, braces *statement
	for _, s := range statements(text) {
		switch {
		case slices.Equal(s.key, path) && !s.header():
			return splice(text, s.value, s.end, value)
		case hasPrefix(path, s.key) && s.kind == unstable.InlineTable:
			braces, neighbour = &s, nil
		case hasPrefix(path, s.key[:s.scope]) && (s.inline || hasPrefix(s.key, path[:2])):
			neighbour = &s
		}
	}
	switch {
	case neighbour != nil && neighbour.inline:
		return insert(text, neighbour.end, ", "+assign(neighbour.scope))
	case neighbour != nil:
		return insert(text, lineEnd(text, neighbour.end), "\n"+indentAt(text, neighbour.start)+assign(neighbour.scope))
	case braces != nil:
		return insert(text, braces.value+1, " "+assign(len(braces.key)))
	case text == "":
		return appendLines(text, "["+tomlServers+".gbsh]\n"+assign(2))
	}
	return appendLines(text, "\n["+tomlServers+".gbsh]\n"+assign(2))
}

// statements lists those of a text in order, with the ones inside inline tables.
func statements(text string) (list []statement) {
	var visit func(n *unstable.Node, table []string, inline bool) statement
	visit = func(n *unstable.Node, table []string, inline bool) statement {
		s := statement{kind: n.Kind, key: slices.Clone(table), scope: len(table), inline: inline, start: -1}
		for keys := n.Key(); keys.Next(); {
			key := keys.Node()
			if s.start < 0 {
				s.start = int(key.Raw.Offset)
			}
			s.key, s.end = append(s.key, string(key.Data)), int(key.Raw.Offset+key.Raw.Length)
		}
		if s.header() {
			s.scope = len(s.key)
			list = append(list, s)
			return s
		}
		s.kind = n.Value().Kind
		s.value = len(text) - len(strings.TrimLeft(text[s.end:], blanks+"="))
		s.end = int(n.Raw.Offset + n.Raw.Length)
		list = append(list, s)
		for inner := n.Value().Children(); s.kind == unstable.InlineTable && inner.Next(); {
			visit(inner.Node(), s.key, true)
		}
		return s
	}
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		if n := parser.Expression(); n.Kind == unstable.KeyValue {
			visit(n, table, false)
		} else {
			table = visit(n, nil, false).key
		}
	}
	return list
}

func hasPrefix(key, prefix []string) bool {
	return len(key) >= len(prefix) && slices.Equal(key[:len(prefix)], prefix)
}
