package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonFormat is JSON, with comments and trailing commas, that has its servers in one object.
type jsonFormat struct {
	key   string
	typed bool // entries say that they are of type stdio
}

func (f jsonFormat) read(text string) (*Entry, error) {
	found, err := findJSON(withRoot(text), f.key, "gbsh", "command")
	switch {
	case len(found) < 3:
		return nil, err
	case len(found) == 3:
		return &Entry{}, err
	}
	command, _ := found[3].Value.(hujson.Literal)
	return &Entry{Binary: command.String()}, err
}

func (f jsonFormat) add(text string, e Entry) (string, error) {
	text = withRoot(text)
	settings := [][2]string{{"type", `"stdio"`}, {"command", string(hujson.String(e.Binary))}, {"args", `["mcp"]`}}
	if !f.typed {
		settings = settings[1:]
	}
	for _, setting := range settings {
		path, value := []string{f.key, "gbsh", setting[0]}, setting[1]
		found, err := findJSON(text, path...)
		if err != nil {
			return "", err
		}
		last, rest := found[len(found)-1], path[len(found)-1:]
		for _, key := range slices.Backward(rest) {
			value = `{"` + key + `":` + value + "}"
		}
		switch object, isObject := last.Value.(*hujson.Object); {
		case len(rest) > 0 && isObject:
			text = appendMember(text, found[0], last, object, value)
		case len(rest) > 0 || !sameJSON(last, value):
			text = splice(text, last.StartOffset, last.EndOffset, value)
		}
	}
	return text, nil
}

func (f jsonFormat) remove(text string, original *string) (string, error) {
	for { // a key may be there twice
		found, err := findJSON(text, f.key, "gbsh")
		if len(found) < 3 {
			return text, err
		}
		text = cutMember(text, found[1], found[2])
		if found, err = findJSON(text, f.key); err != nil {
			return "", err
		}
		servers := found[1]
		if strings.Trim(text[servers.StartOffset:servers.EndOffset], "{}"+whitespace) != "" {
			continue
		}
		if original != nil {
			if had, _ := findJSON(withRoot(*original), f.key); len(had) == 1 {
				text = cutMember(text, found[0], servers)
				continue
			}
		}
		text = splice(text, servers.StartOffset, servers.EndOffset, "{}")
	}
}

// withRoot adds an empty object to a text that has no value yet.
func withRoot(text string) string {
	if hujson.Extra(text + "\n").IsValid() {
		return appendLines(text, "{}")
	}
	return text
}

// findJSON returns the root, and then each value on the path as far as they exist.
func findJSON(text string, path ...string) ([]*hujson.Value, error) {
	root, err := hujson.Parse([]byte(text + "\n")) // a comment on the last line needs its end
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	found := []*hujson.Value{&root}
	for i, key := range path {
		parent := found[i]
		object, ok := parent.Value.(*hujson.Object)
		if !ok && parent.Value.Kind() != 'n' {
			return nil, errorAt(text, parent.StartOffset, "expected an object in { }")
		}
		for j := 0; ok && j < len(object.Members); j++ {
			if m := &object.Members[j]; m.Name.Value.(hujson.Literal).String() == key {
				found = append(found[:i+1], &m.Value) // the last of a name counts
			}
		}
		if len(found) == i+1 {
			break
		}
	}
	return found, nil
}

// sameJSON reports whether v is the wanted string, or a list that starts as the wanted one does.
func sameJSON(v *hujson.Value, want string) bool {
	if list, ok := v.Value.(*hujson.Array); ok && len(list.Elements) > 0 && want[0] == '[' {
		return sameJSON(&list.Elements[0], strings.Trim(want, "[]"))
	}
	literal, ok := v.Value.(hujson.Literal)
	return ok && literal.Kind() == hujson.Kind(want[0]) && literal.String() == hujson.Literal(want).String()
}

// appendMember adds the one member of the compact object wrapped to the end of object, laid out like its neighbours.
func appendMember(text string, root, v *hujson.Value, object *hujson.Object, wrapped string) string {
	member := wrapped[1 : len(wrapped)-1]
	step := "  "
	siblings, top := object.Members, root.Value.(*hujson.Object).Members
	if len(top) > 0 {
		step = indentAt(text, top[0].Name.StartOffset)
	}
	oneLine := func(v *hujson.Value) bool { return !strings.Contains(text[v.StartOffset:v.EndOffset], "\n") }
	// The member goes after any comments, which so stay with what they describe.
	at := len(strings.TrimRight(text[:v.EndOffset-1], whitespace))
	end := at
	if !oneLine(v) && skipBlanks(text, at) == lineEnd(text, at) {
		at, end = lineEnd(text, at), lineEnd(text, at)
	}
	indent := indentAt(text, v.StartOffset)
	switch {
	case len(siblings) > 0 && oneLine(v), len(top) > 0 && oneLine(root):
	case len(siblings) > 0:
		member = indented(wrapped, indentAt(text, siblings[len(siblings)-1].Name.StartOffset), step)
	case oneLine(v):
		member, end = indented(wrapped, indent+step, step)+"\n"+indent, v.EndOffset-1
	default:
		member = indented(wrapped, indent+cmp.Or(step, "  "), step)
	}
	if len(siblings) == 0 {
		return splice(text, at, end, member)
	}
	last := siblings[len(siblings)-1].Value
	if last.AfterExtra != nil { // hujson's sign of a trailing comma
		return insert(text, at, member+",")
	}
	return insert(insert(text, at, member), last.EndOffset, ",")
}

// indented lays out the one member of a compact object on new lines.
func indented(wrapped, indent, step string) string {
	name, value, _ := strings.Cut(wrapped[1:len(wrapped)-1], ":")
	var b bytes.Buffer
	if value[0] != '{' || json.Indent(&b, []byte(value), indent, step) != nil {
		b.WriteString(value)
	}
	return "\n" + indent + name + ": " + b.String()
}

// cutMember removes the member of parent that has this value, and one comma.
func cutMember(text string, parent, value *hujson.Value) string {
	members := parent.Value.(*hujson.Object).Members
	i := slices.IndexFunc(members, func(m hujson.ObjectMember) bool { return m.Value.StartOffset == value.StartOffset })
	start, end := members[i].Name.StartOffset, value.EndOffset
	withoutComma := func(text string, after hujson.Value) string {
		comma := after.EndOffset + len(after.AfterExtra)
		return text[:comma] + text[comma+1:]
	}
	switch {
	case i < len(members)-1 || value.AfterExtra != nil:
		return cut(withoutComma(text, *value), start, end)
	case i > 0:
		return cut(withoutComma(text, members[i-1].Value), start-1, end-1)
	}
	return cut(text, start, end)
}
