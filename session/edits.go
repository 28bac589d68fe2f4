package session

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gbsh/marker"
)

// An edit replaces the text of a node.
type edit struct {
	node syntax.Node
	text string
}

func applyEdits(text string, edits []edit) string {
	if len(edits) == 0 {
		return text
	}
	slices.SortFunc(edits, func(a, b edit) int { return int(a.node.Pos().Offset()) - int(b.node.Pos().Offset()) })
	var b strings.Builder
	from := uint(0)
	for _, e := range edits {
		b.WriteString(text[from:e.node.Pos().Offset()] + e.text)
		from = e.node.End().Offset()
	}
	return b.String() + text[from:]
}

// lastPIDEdits makes $! give what the last command left in it, although our own plumbing has changed it.
func lastPIDEdits(statement *syntax.Stmt) (edits []edit) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil && p.Param.Value == "!" && p.End().Offset()-p.Pos().Offset() <= 4 {
			edits = append(edits, edit{p, marker.LastPID})
		}
		_, isFunction := node.(*syntax.FuncDecl)
		return !isFunction
	})
	return edits
}
