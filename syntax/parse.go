package syntax

import (
	"errors"
	"runtime"
	"strconv"
	"strings"
	"sync"

	sh "mvdan.cc/sh/v3/syntax"
)

var parsers = sync.Pool{New: func() any { return sh.NewParser() }}

// parse parses bash text.
func (j *judge) parse(text string) (*sh.File, error) {
	file, err := j.parseStrictly(text)
	if end, ok := unclosedHeredoc(err); ok { // bash only warns
		file, err = j.parseStrictly(text + "\n" + end)
	}
	return file, err
}

func (j *judge) parseStrictly(text string) (*sh.File, error) {
	if len(text) > maxText {
		panic(tooMuch{})
	}
	if strings.Contains(text, "\x00") {
		return nil, errors.New("it has a NUL byte")
	}
	// The parser takes a carriage return for white space, where bash sees part of a word.
	// Only on Windows is one at the end of a line let pass.
	text = strings.ReplaceAll(text, "\r", "\x02")
	if j.shell.Windows {
		text = strings.ReplaceAll(text, "\x02\n", "\r\n")
	}
	parser := parsers.Get().(*sh.Parser)
	file, err := parser.Parse(&meteredReader{text: text, judge: j}, "")
	if len(text) < 64<<10 { // a parser keeps its last tree alive
		parsers.Put(parser)
	}
	return file, err
}

func unclosedHeredoc(err error) (end string, ok bool) {
	bad, ok := errors.AsType[sh.ParseError](err)
	if !ok {
		return "", false
	}
	quoted, ok := strings.CutPrefix(bad.Text, "unclosed here-document ")
	end, err = strconv.Unquote(quoted)
	return end, ok && err == nil
}

// A meteredReader stops a parse that takes too long or recurses too deeply.
// The parser has no such limits, and Go cannot recover from a stack overflow.
type meteredReader struct {
	text  string
	read  int
	judge *judge
}

func (r *meteredReader) Read(p []byte) (int, error) {
	n, err := strings.NewReader(r.text[r.read:]).Read(p)
	r.read += n
	r.judge.spend(n / 16)
	var pc [1]uintptr
	if r.read > 1024 && runtime.Callers(20*maxDepth, pc[:]) > 0 {
		panic(tooMuch{})
	}
	return n, err
}

// source returns the text of a node of the tree in hand.
func (j *judge) source(start, end sh.Pos) string {
	a, b := min(int(start.Offset()), len(j.src)), min(int(end.Offset()), len(j.src))
	return j.src[a:max(a, b)]
}

// bareName returns the variable that an arithmetic operand names, or "".
func bareName(x sh.ArithmExpr) string {
	if word, ok := x.(*sh.Word); ok && sh.ValidName(word.Lit()) {
		return word.Lit()
	}
	return ""
}
