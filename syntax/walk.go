package syntax

import (
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"
)

// A flow holds the states in which a statement may end, by its exit status.
// Both are empty if what follows it is never reached.
type flow struct{ ok, failed []state }

func either(states ...state) flow { return flow{states, states} }

func (j *judge) ends(f flow) []state { return j.union(f.ok, f.failed) }

// exits gathers the states that leave a function and a loop early.
type exits struct {
	returns, breaks []state
	locals          []string
}

func (j *judge) stmts(list []*sh.Stmt, in []state) flow {
	f := flow{ok: in}
	for i, s := range list {
		next := j.ends(f)
		if len(next) == 0 {
			return j.branch(nil, in, list[i:]...)
		}
		in, f = next, j.stmt(s, next)
	}
	return f
}

// branch follows statements from in. If they seem unreachable they are judged all the same, from
// otherwise, except in a project's script, which may well have a part for each of many uses.
func (j *judge) branch(in, otherwise []state, list ...*sh.Stmt) flow {
	if len(in) > 0 {
		return j.stmts(list, in)
	}
	if j.script != nil || len(list) == 0 {
		return flow{}
	}
	defer j.leave(j.enter())
	j.exits, j.out = nil, nil
	for _, s := range otherwise {
		in = append(in, s.with(keyUnreached, scalar("on")))
	}
	j.stmts(list, in)
	return flow{}
}

func (j *judge) condition(in []state, list ...*sh.Stmt) flow {
	outer := j.enter()
	defer j.leave(outer)
	j.testing = true
	return j.stmts(list, in)
}

func (j *judge) stmt(s *sh.Stmt, in []state) flow {
	outer := j.enter()
	defer j.leave(outer)
	if s.Background {
		j.forked = true
	}
	j.testing = j.testing || s.Negated
	var f flow
	if _, simple := s.Cmd.(*sh.CallExpr); simple || len(s.Redirs) > 0 {
		for _, st := range in {
			g := j.redirected(s, st)
			f = flow{j.union(f.ok, g.ok), j.union(f.failed, g.failed)}
		}
	} else {
		f = j.command(s.Cmd, in)
	}
	switch {
	case s.Background:
		return flow{ok: in}
	case s.Negated:
		return flow{f.failed, f.ok}
	}
	return f
}

func (j *judge) command(cmd sh.Command, in []state) flow {
	switch c := cmd.(type) {
	case nil:
		return either(in...)
	case *sh.Block:
		return j.stmts(c.Stmts, in)
	case *sh.Subshell:
		j.exits = nil
		j.stmts(c.Stmts, in)
		return either(in...)
	case *sh.BinaryCmd:
		return j.binary(c, in)
	case *sh.IfClause:
		return j.ifClause(c, in)
	case *sh.WhileClause:
		return j.loop(in, func(in []state) []state {
			f := j.condition(in, c.Cond...)
			return j.union(j.ends(f), j.ends(j.branch(j.ends(f), in, c.Do...)))
		})
	case *sh.TimeClause:
		if c.Stmt == nil {
			return either(in...)
		}
		return j.stmt(c.Stmt, in)
	case *sh.CoprocClause:
		j.forked, j.in = true, stream{anything, true}
		j.stmt(c.Stmt, in)
		return either(in...)
	}
	var f flow
	for _, j.st = range in {
		g := j.expanding(cmd)
		f = flow{j.union(f.ok, g.ok), j.union(f.failed, g.failed)}
	}
	return f
}

// expanding follows a command that expands words, and so is taken one state at a time.
func (j *judge) expanding(cmd sh.Command) flow {
	j.part, j.args = j.source(cmd.Pos(), cmd.End()), nil
	switch c := cmd.(type) {
	case *sh.CallExpr:
		f := j.simple(c)
		if !j.testing && j.variable(keyErrexit).values != nil {
			f.failed = nil
		}
		return f
	case *sh.ForClause:
		return j.forClause(c)
	case *sh.CaseClause:
		return j.caseClause(c)
	case *sh.FuncDecl:
		j.define(c)
	case *sh.DeclClause:
		j.declare(c)
	case *sh.TestClause:
		return j.compare(j.test(c.X)...)
	case *sh.ArithmCmd:
		j.arithmetic(c.X)
	case *sh.LetClause:
		j.arithmetic(c.Exprs...)
	default:
		j.add(Opaque, "is syntax that has no rule", "")
	}
	return either(j.st)
}

func (j *judge) binary(c *sh.BinaryCmd, in []state) flow {
	// Long chains lean left. Taking them in a loop keeps them from counting as nesting.
	piped := func(c *sh.BinaryCmd) bool { return c.Op == sh.Pipe || c.Op == sh.PipeAll }
	chain := []*sh.BinaryCmd{c}
	for {
		x := chain[len(chain)-1].X
		inner, ok := x.Cmd.(*sh.BinaryCmd)
		if !ok || piped(inner) != piped(c) || x.Negated || len(x.Redirs) > 0 {
			break
		}
		chain = append(chain, inner)
	}
	slices.Reverse(chain)
	if piped(c) {
		return j.pipeline(chain, in)
	}
	f := j.condition(in, chain[0].X)
	testing := j.testing
	for _, link := range chain {
		j.testing = testing || link != c
		if link.Op == sh.AndStmt {
			g := j.branch(f.ok, in, link.Y)
			f = flow{g.ok, j.union(f.failed, g.failed)}
		} else {
			g := j.branch(f.failed, in, link.Y)
			f = flow{j.union(f.ok, g.ok), g.failed}
		}
	}
	return f
}

func (j *judge) pipeline(chain []*sh.BinaryCmd, in []state) flow {
	out := j.out
	j.forked, j.exits = true, nil
	stage := chain[0].X
	for _, link := range chain {
		j.out = &output{}
		j.stmt(stage, in)
		j.in, stage = stream{j.out.text, true}, link.Y
	}
	j.out = out
	j.stmt(stage, in)
	return either(in...)
}

func (j *judge) ifClause(c *sh.IfClause, in []state) flow {
	var out []state
	rest := in
	for ; c != nil; c = c.Else {
		f := flow{ok: rest}
		if len(c.Cond) > 0 {
			if f = j.condition(orStates(rest, in), c.Cond...); len(rest) == 0 {
				f = flow{}
			}
		}
		out, rest = j.union(out, j.ends(j.branch(f.ok, in, c.Then...))), f.failed
	}
	return either(j.union(out, rest)...)
}

func orStates(states, otherwise []state) []state {
	if len(states) == 0 {
		return otherwise
	}
	return states
}

func (j *judge) caseClause(c *sh.CaseClause) flow {
	word := j.text(c.Word)
	start := []state{j.st}
	out, carried := start, []state(nil) // carried has fallen through
	for _, item := range c.Items {
		in := carried
		for _, p := range item.Patterns {
			j.st = start[0]
			if pattern := j.text(p); !known(word+pattern) || isGlob(word) || len(word) > 256 || strings.ContainsAny(pattern, `[\`) || match(pattern, word) {
				in = j.union(in, []state{j.st})
			}
		}
		ends := j.ends(j.branch(in, start, item.Stmts...))
		if out, carried = j.union(out, ends), nil; item.Op != sh.Break {
			carried = ends
		}
	}
	return either(out...)
}

// turn follows one turn of a loop.
func (j *judge) turn(in []state, body func([]state) []state) []state {
	outer := j.exits
	j.exits = &exits{}
	out := body(in)
	out = j.union(out, j.exits.breaks)
	if outer != nil {
		outer.returns = j.union(outer.returns, j.exits.returns)
		outer.locals = append(outer.locals, j.exits.locals...)
	}
	j.exits = outer
	return out
}

// loop follows a body that runs any number of times: once as things are, then twice more with
// whatever it changes taken as unknown.
func (j *judge) loop(in []state, body func([]state) []state) flow {
	all := in
	for range 3 {
		out := j.turn(in, body)
		if all = j.union(all, out); len(out) == 0 {
			break
		}
		next := j.blur(in[0], slices.Concat(in[1:], out)...)
		if len(in) == 1 && j.alike(in[0], next) {
			break
		}
		in = []state{next}
	}
	if j.out != nil && j.out.prints > 0 {
		j.print(anything)
	}
	return either(all...)
}

// alike reports whether b, which was blurred from a, means the same.
func (j *judge) alike(a, b state) bool {
	for x := b.last; x.size() > 0 && x != a.last; x = x.prev {
		if x.key != "OLDPWD" && !slices.Equal(j.variableIn(a, x.key).values, j.variableIn(b, x.key).values) {
			return false
		}
	}
	return a.dir == b.dir
}

func (j *judge) forClause(c *sh.ForClause) flow {
	do := func(in []state) []state { return j.ends(j.stmts(c.Do, in)) }
	iter, ok := c.Loop.(*sh.WordIter)
	if !ok {
		loop := c.Loop.(*sh.CStyleLoop)
		j.arithmetic(loop.Init, loop.Cond, loop.Post)
		return j.loop([]state{j.st}, do)
	}
	items := j.variable(keyArgs).values
	if iter.InPos.IsValid() {
		items = j.fields(iter.Items)
	}
	if len(items) > 8 && !slices.ContainsFunc(items, func(s string) bool { return !number(s) }) {
		items = []string{someName}
	}
	states := []state{j.st}
	for _, item := range or(items, someName) {
		body := func(in []state) []state {
			var set []state
			for _, j.st = range in {
				j.assign(iter.Name.Value, scalar(item))
				set = append(set, j.st)
			}
			return do(set)
		}
		if !known(item) || isGlob(item) || c.Select { // it stands for many
			states = j.ends(j.loop(states, body))
		} else {
			states = orStates(j.turn(states, body), states)
		}
	}
	return either(states...)
}

// test expands the inside of [[ ]], and returns its words if it is a single comparison.
func (j *judge) test(x sh.TestExpr) (words []string) {
	defer j.leave(j.enter())
	switch x := x.(type) {
	case *sh.Word:
		words = []string{j.text(x)}
		j.subscript(words[0])
	case *sh.ParenTest:
		j.test(x.X)
	case *sh.UnaryTest:
		if operand := j.test(x.X); len(operand) == 1 {
			words = []string{x.Op.String(), operand[0]}
		}
	case *sh.BinaryTest:
		if left, right := j.test(x.X), j.test(x.Y); len(left) == 1 && len(right) == 1 {
			words = []string{left[0], x.Op.String(), right[0]}
		}
	}
	return words
}

func (j *judge) arithmetic(list ...sh.ArithmExpr) {
	defer j.leave(j.enter())
	changes := func(x sh.ArithmExpr) {
		if bareName(x) != "" {
			j.assign(bareName(x), scalar(someName))
		}
	}
	for _, x := range list {
		switch x := x.(type) {
		case *sh.Word:
			text := j.text(x)
			if sh.ValidName(text) {
				text = j.variable(text).value()
			}
			j.subscript(text)
		case *sh.ParenArithm:
			j.arithmetic(x.X)
		case *sh.UnaryArithm:
			if j.arithmetic(x.X); x.Op == sh.Inc || x.Op == sh.Dec {
				changes(x.X)
			}
		case *sh.BinaryArithm:
			j.arithmetic(x.X, x.Y)
			if op := x.Op.String(); strings.HasSuffix(op, "=") && !among(op, "== != <= >=") {
				changes(x.X)
			}
		}
	}
}

// subscript judges text that bash may take for an array element, whose index it then expands.
func (j *judge) subscript(text string) {
	name, index, ok := strings.Cut(text, "[")
	if ok && name != "" && isWord(rune(name[len(name)-1])) && (strings.Contains(index, "$(") || strings.Contains(index, "`")) {
		j.add(Opaque, "has a command hidden in an array index", "")
	}
}
