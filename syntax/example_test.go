package syntax_test

import (
	"fmt"

	"gbsh/syntax"
)

func ExampleJudge() {
	shell := syntax.Shell{
		Dir: `C:\work`, Project: `C:\work`, Home: `C:\Users\me`, Windows: true,
		Lookup: func(name string) syntax.Binding {
			return map[string]syntax.Binding{"ls": {Function: "ls () { git push; }"}}[name]
		},
	}
	for _, command := range []string{
		`git log -3 | grep 'rm -rf /'`,
		`echo hi > /c/Work/notes`,
		`ls`,
		`rm -rf "$BUILD"/*`,
	} {
		v := syntax.Judge(command, shell)
		fmt.Printf("%s: %s\n", v.Class, v.Reason())
	}
	// Output:
	// read-only: `git log -3` only reads
	// project: `> /c/Work/notes` writes in the project or the temp folder
	// mutating: `ls → git push` changes something remote
	// catastrophic: `rm -rf "$BUILD"/*` wipes a root, /
}
