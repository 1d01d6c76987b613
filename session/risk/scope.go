package risk

import (
	"slices"

	"tandem/session/risk/program"
)

// scope is one state that the shell may be in. A branch leaves several, and what follows is judged
// in each. Scopes are values: changing one makes another.
type scope struct {
	dir, oldDir string // escaped; empty when unknown
	vars        *binding
}

// binding gives a variable its words, and hides older bindings of that name.
type binding struct {
	name     string
	words    []program.Arg // nil when unknown
	exported bool
	older    *binding
}

const (
	maxScopes = 8
	// maxBindings is how far back a variable is looked for. One that is older is unknown.
	maxBindings = 256
)

func (s scope) find(name string) *binding {
	for b, n := s.vars, 0; b != nil && n < maxBindings; b, n = b.older, n+1 {
		if b.name == name {
			return b
		}
	}
	return nil
}

func (s scope) value(name string) []program.Arg {
	if b := s.find(name); b != nil {
		return b.words
	}
	return nil
}

func (s scope) set(name string, words []program.Arg) scope {
	s.vars = &binding{name: name, words: words, older: s.vars}
	if old := (scope{vars: s.vars.older}).find(name); old != nil {
		s.vars.exported = old.exported
	}
	return s
}

func (s scope) export(name string, words []program.Arg) scope {
	s.vars = &binding{name: name, words: words, exported: true, older: s.vars}
	return s
}

// inherited returns the scope of a new shell that is started from this one.
func (s scope) inherited() scope {
	child := scope{dir: s.dir}
	for b, n := s.vars, 0; b != nil && n < maxBindings; b, n = b.older, n+1 {
		if b.exported && s.find(b.name) == b {
			child = child.export(b.name, b.words)
		}
	}
	return child
}

// either returns the scopes of both lists. Where that would be too many, the variables on which
// they differ become unknown.
func either(a, b []scope) []scope {
	all := slices.Clip(a)
	for _, s := range b {
		if !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	if len(all) <= maxScopes {
		return all
	}
	last := all[len(all)-1]
	agreed := last
	for b, n := last.vars, 0; b != nil && n < maxBindings; b, n = b.older, n+1 {
		if b.words != nil && agreed.find(b.name) == b && slices.ContainsFunc(all, func(s scope) bool { return s.find(b.name) != b }) {
			agreed = agreed.set(b.name, nil)
		}
	}
	var few []scope
	for _, s := range all {
		if s.vars, s.oldDir = agreed.vars, ""; !slices.Contains(few, s) && len(few) < maxScopes-1 {
			few = append(few, s)
		}
	}
	return append(few, last)
}
