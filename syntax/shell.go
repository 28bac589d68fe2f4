// Package syntax classifies bash commands by the harm that they can do, without running anything.
//
// It follows a command as bash would, against the state of a living shell, and reads the file
// system where the answer depends on it. It guards against accidents and is not a sandbox:
// a project's tests, for one, can do anything.
package syntax

import "time"

// Shell is the state that a command is judged against.
// With Windows set, its paths may be written C:\x, C:/x or /c/x.
type Shell struct {
	Dir     string // the working directory
	Project string // the project's root; ignored if it is a home, a root or a system folder
	Home    string
	Temp    string

	Windows bool
	Root    string // the folder that Git Bash calls "/"

	// Protected lists gbsh's own files and folders.
	Protected []string
	// Started is when the session began. Untracked files born since then count as its own.
	// If it is zero, none do.
	Started time.Time

	// Lookup tells what a name, which need not be valid for a variable, means in the shell. If it is nil, none is bound.
	Lookup func(name string) Binding
}

// A Binding is all that one name means in a shell.
type Binding struct {
	Value    string
	Set      bool     // the variable is set, if only to ""
	Array    []string // its elements, if it is an array
	Function string   // as `declare -f` prints it
	Alias    string   // the alias's value

	// Unexported marks a variable that child shells, such as `bash -c`, do not get.
	Unexported bool
}

// A Call is a command with the directory and the environment that its caller asked for.
type Call struct {
	Command string
	Cwd     string             // judged as a cd before the command
	Env     map[string]*string // judged as a variable prefix; nil unsets
}

// A Job is a running command that text can be typed to.
type Job struct {
	Command  string   // the command that started it
	Programs []string // names or paths of its running programs, if known, without the session's own bash
	Typed    string   // all that was typed to it so far, keys as their bytes
}
