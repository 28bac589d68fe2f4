package setup

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// parseYAML returns the root of the only document, or nil if there is none.
func parseYAML(text string) (*yaml.Node, error) {
	// The library counts these as line ends, and the edits do not.
	if at := strings.IndexAny(strings.ReplaceAll(text, "\r\n", " \n"), "\r\u0085\u2028\u2029"); at >= 0 {
		return nil, errorAt(text, at, "expected LF or CRLF as the line end")
	}
	root, err := decodeYAML(text)
	if err == nil || strings.HasPrefix(err.Error(), "line ") {
		return root, err
	}
	// Some of the library's errors have no line, so look for the first that brings this one on.
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		if _, again := decodeYAML(text[:end]); again != nil && again.Error() == err.Error() {
			break
		}
	}
	return nil, errorAt(text, end-1, err.Error())
}

func decodeYAML(text string) (*yaml.Node, error) {
	var doc, next yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&doc)
	if err == nil {
		if err = decoder.Decode(&next); err == nil {
			return nil, errorAt(text, startOf(text, &next), "expected only one document")
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(doc.Content) == 0 || doc.Content[0].Tag == "!!null" && doc.Content[0].Value == "" {
		return nil, nil
	}
	return doc.Content[0], nil
}

// field returns a mapping's value for key, or nil.
func field(n *yaml.Node, key string) *yaml.Node {
	for i := 0; n != nil && n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1]
		}
	}
	return nil
}

// scalar returns the text of a mapping's value for key, or "".
func scalar(n *yaml.Node, key string) string {
	if value := field(n, key); value != nil {
		return value.Value
	}
	return ""
}

// items returns those of a sequence, and none for anything else.
func items(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

// startOf turns a node's line and column into an offset.
func startOf(text string, n *yaml.Node) int {
	at := 0
	for line, column := 1, 1; at < len(text) && (line < n.Line || column < n.Column); {
		r, size := utf8.DecodeRuneInString(text[at:])
		at, column = at+size, column+1
		if r == '\n' {
			line, column = line+1, 1
		}
	}
	return at
}

// endOf returns where a scalar or a node in brackets ends. The library does not record that,
// so this is the shortest text from its start that the library reads as such a node.
func endOf(text string, n *yaml.Node) int {
	start := startOf(text, n)
	for end := start; end <= len(text); end++ {
		if got, _ := decodeYAML(text[start:end]); got != nil && got.Kind == n.Kind && got.Value == n.Value && got.Style == n.Style {
			return end
		}
	}
	return start
}

// setField gives key this value, which is YAML on one line, in a mapping.
func setField(text string, mapping *yaml.Node, key, value string) string {
	if old := field(mapping, key); old != nil {
		if old.Style == 0 && old.Kind == yaml.ScalarNode && old.Value == "" {
			return insert(text, startOf(text, old), " "+value)
		}
		return splice(text, startOf(text, old), endOf(text, old), value)
	}
	if len(mapping.Content) == 0 {
		return insert(text, startOf(text, mapping)+1, key+": "+value)
	}
	first, separator := mapping.Content[0], ", "
	if !isFlow(mapping) {
		separator = "\n" + strings.Repeat(" ", first.Column-1)
	}
	return insert(text, startOf(text, first), key+": "+value+separator)
}

// prependItem puts an item, given in both styles, first in the root sequence.
func prependItem(text string, root *yaml.Node, block, flow string) string {
	if root == nil {
		return appendLines(text, block)
	}
	start := startOf(text, root)
	switch {
	case isFlow(root) && len(root.Content) == 0 && root.Column == 1 && strings.HasPrefix(text[start:], "[]"):
		return splice(text, start, start+len("[]"), block)
	case isFlow(root) && len(root.Content) == 0:
		return insert(text, start+1, flow)
	case isFlow(root):
		return insert(text, start+1, flow+",")
	}
	at := lineStart(text, start)
	for at > 0 && text[skipBlanks(text, lineStart(text, at-1))] == '#' { // these describe the old first item
		at = lineStart(text, at-1)
	}
	indent := indentAt(text, start)
	return insert(text, at, indent+strings.ReplaceAll(block, "\n", "\n"+indent)+"\n")
}

// removeItem takes an item out of a sequence, and leaves [] for the last one.
func removeItem(text string, list, item *yaml.Node) string {
	start := startOf(text, item)
	if isFlow(list) {
		return cutItem(text, start, endOf(text, item))
	}
	for start > 0 && (text[start] != '-' || start-lineStart(text, start) != list.Column-1) {
		start--
	}
	end := lineEnd(text, start)
	for at := start; strings.Contains(text[at:], "\n"); {
		at += strings.IndexByte(text[at:], '\n') + 1
		line := strings.TrimSpace(text[at:lineEnd(text, at)])
		if line == "" || line[0] == '#' {
			continue
		}
		if len(indentAt(text, at)) < list.Column {
			break
		}
		end = lineEnd(text, at)
	}
	if len(list.Content) == 1 {
		return splice(text, start, end, "[]")
	}
	return cut(text, start, end)
}
