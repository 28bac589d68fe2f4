package session

import (
	"maps"
	"slices"

	"gbsh/marker"
)

// refresh runs code and then copies the directory and some names from the shell.
func (r *runner) refresh(code string, names []string) error {
	if len(names) == 0 {
		code += marker.Where
	} else {
		code += marker.Dump(names)
	}
	dump, _, err := r.shell.ask(code)
	if err == nil {
		r.setState(r.state.updated(dump, names))
	}
	return err
}

// refreshAll runs code and then copies the whole state. A few functions are quicker to ask for by name.
func (r *runner) refreshAll(code string) error {
	const few = 30
	if r.state == nil || len(r.state.functions) <= few {
		state, err := r.dump(code + "\n" + marker.DumpBrief)
		if err != nil {
			return err
		}
		names := slices.Sorted(maps.Keys(state.functions))
		refused := func(name string) bool { return !isVariableName(name) } // in POSIX mode
		if code = ""; len(names) <= few && !slices.ContainsFunc(names, refused) {
			bodies, _, err := r.shell.ask(marker.Dump(names))
			if err == nil {
				r.setState(state.updated(bodies, names))
			}
			return err
		}
	}
	state, err := r.dump(code + "\n" + marker.DumpAll)
	if err == nil {
		r.setState(state)
	}
	return err
}

func (r *runner) dump(code string) (*State, error) {
	dump, _, err := r.shell.ask(code)
	if err != nil {
		return nil, err
	}
	return parseState(dump, r.state)
}

func (r *runner) setState(state *State) {
	if r.state = state; !r.once {
		r.session.mu.Lock()
		defer r.session.mu.Unlock()
		r.session.state = state
	}
}
