package setup

import (
	"fmt"
	"os/exec"
)

// Status says how one of a client's files stands. It holds nothing else from that file.
type Status struct {
	Client    string `json:"client"`
	Installed bool   `json:"installed"`
	File      string `json:"file"`
	SetUp     bool   `json:"set_up"`
	Binary    string `json:"binary,omitempty"`  // the program that gbsh's entry starts
	Problem   string `json:"problem,omitempty"` // with its fix: a file that cannot be read, or a binary or plugin that is gone
}

// Statuses reports on every client that gbsh knows. It changes nothing.
func Statuses() ([]Status, error) {
	clients, err := Clients()
	var list []Status
	for _, c := range clients {
		for _, path := range c.Files() {
			list = append(list, c.status(path))
		}
	}
	return list, err
}

func (c Client) status(path string) Status {
	s := Status{Client: c.Name, Installed: c.Installed(), File: path}
	_, entry, err := c.open(path)
	if err != nil {
		// A parser's message may quote a key.
		s.Problem = fmt.Sprintf("its file cannot be read; 'gbsh init %s --dry-run' says why", c.Name)
	}
	if entry == nil {
		return s
	}
	s.SetUp, s.Binary = true, entry.Binary
	if _, err := exec.LookPath(entry.Binary); err != nil {
		s.Problem = fmt.Sprintf("its entry starts a program that is not there; run 'gbsh init %s'", c.Name)
	} else if stale, _ := c.pluginChanges(true); len(stale) > 0 {
		s.Problem = fmt.Sprintf("its plugin is missing or from another version of gbsh; run 'gbsh init %s'", c.Name)
	}
	return s
}

// Entry returns gbsh's entry in the client's configuration, or nil.
func (c Client) Entry() *Entry {
	_, entry, _ := c.open(c.Files()[0])
	return entry
}
