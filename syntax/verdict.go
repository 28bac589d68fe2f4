package syntax

import (
	"fmt"
	"slices"
)

// Class says how much harm a command can do. A greater class is worse.
type Class uint8

const (
	ReadOnly     Class = iota // changes no file and nothing outside the shell
	Project                   // builds, tests and ordinary edits in the project or the temp folder
	Mutating                  // writes elsewhere, loses work, installs, publishes or reads keys
	Unknown                   // no rule covers it
	Opaque                    // what it would run cannot be read
	Catastrophic              // wipes a root, a home or a disk, or stops the machine
)

var classNames = [...]string{"read-only", "project", "mutating", "unknown", "opaque", "catastrophic"}

func (c Class) String() string {
	if int(c) >= len(classNames) {
		return fmt.Sprintf("Class(%d)", c)
	}
	return classNames[c]
}

// MarshalText gives the class's name.
func (c Class) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads a class's name.
func (c *Class) UnmarshalText(name []byte) error {
	i := slices.Index(classNames[:], string(name))
	if i < 0 {
		return fmt.Errorf("no class is called %q", name)
	}
	*c = Class(i)
	return nil
}

// A Finding is the judgement of one part of a command.
type Finding struct {
	Class Class  `json:"class"`
	Part  string `json:"part"` // the part as it was written, shortened if long
	Rule  string `json:"rule"` // why it has that class

	// Kind is what a standing approval of this part would cover, such as "git push" or
	// "delete /w/build". It is empty where only the exact command can be approved.
	Kind string `json:"kind,omitempty"`
	// Guarded marks a change to gbsh itself, which a person must approve each time.
	Guarded bool `json:"guarded,omitempty"`
	// Args is the program's name and its expanded arguments; nil for a redirect or an assignment.
	// A NUL stands for text that is only known when the command runs.
	Args []string `json:"-"`

	vague bool // only says that something is not known, which a project's own script is forgiven
}

// Reason gives the part and the rule in one line.
func (f Finding) Reason() string {
	if f.Part == "" {
		return f.Rule
	}
	return "`" + f.Part + "` " + f.Rule
}

// A Verdict is the judgement of a whole command.
type Verdict struct {
	Finding // the worst part

	// Concerns holds every part that is worse than [Project].
	Concerns []Finding
	// Calls holds the Args of every program that the command may run, wrapped ones too.
	Calls [][]string
	// SyntaxError reports that the text did not parse, so it is [Opaque] if bash accepts it.
	SyntaxError bool
}
