package syntax

import (
	"strings"

	sh "mvdan.cc/sh/v3/syntax"
)

// redirected follows a statement's command with its redirections in place.
func (j *judge) redirected(s *sh.Stmt, st state) flow {
	outer := j.enter()
	defer j.leave(outer)
	j.st = st
	var target, part string // the file that takes the output
	var appending bool
	for _, r := range s.Redirs {
		j.part, j.args = j.source(r.Pos(), r.Word.End()), nil
		fd := ""
		if r.N != nil {
			if fd = r.N.Value; fd[0] == '{' {
				j.assign(strings.Trim(fd, "{}"), scalar(someName))
			}
		}
		if text, ok := j.input(r); ok {
			if fd == "" || fd == "0" {
				j.in = stream{text, true}
			}
			continue
		}
		appends := r.Op == sh.AppOut || r.Op == sh.AppAll
		for _, name := range j.fields([]*sh.Word{r.Word}) {
			if r.Op == sh.DplOut && (name == "-" || number(strings.TrimSuffix(name, "-"))) {
				continue
			}
			if j.write(name); r.Op == sh.RdrInOut {
				j.in = stream{anything, true}
			} else if fd == "" || fd == "1" {
				target, part, appending, j.out = name, j.part, appends, &output{}
			}
		}
	}
	out, dir := j.out, j.st.dir
	f := j.command(s.Cmd, []state{j.st})
	if target != "" {
		j.st.dir, j.part, j.args = dir, part, nil
		if !appending && (len(out.text) <= 1 && strings.TrimSpace(out.text) == "" || envFile(target) || database(target)) {
			j.empty(target, database(target))
		}
		if out.text == endless && !j.discards(target) {
			j.add(Mutating, "can fill the disk", "")
		}
		j.store(target, out.text, appending)
	}
	return f
}

// input returns what a redirection gives to read, if it is of that kind.
func (j *judge) input(r *sh.Redirect) (text string, ok bool) {
	switch r.Op {
	case sh.Hdoc, sh.DashHdoc:
		if r.Hdoc == nil {
			return "", true
		}
		if end := r.Word.Lit(); end == "" || strings.Contains(end, `\`) { // quoted, so not expanded
			return r.Hdoc.Lit(), true
		}
		return j.heredoc(r.Hdoc), true
	case sh.WordHdoc:
		return j.text(r.Word) + "\n", true
	case sh.DplIn:
		j.text(r.Word)
		return anything, true
	case sh.RdrIn:
		name := j.text(r.Word)
		if j.read(name); name == "/dev/null" {
			return "", true
		}
		return anything, true
	}
	return "", false
}
