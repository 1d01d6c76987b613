package approval

import (
	"slices"
	"sync"
	"time"
)

// GrantLife is how long a grant lasts.
const GrantLife = time.Hour

// Scope is everything that must be the same for a grant to apply.
type Scope struct{ Agent, Host, User, Dir, Text string }

// Grant lets one agent repeat one exact command without asking.
type Grant struct {
	ID int
	Scope
	Expires time.Time
}

// Grants is the set of grants in force. The zero value is empty and ready.
type Grants struct {
	mu     sync.Mutex // guards the fields below
	lastID int
	list   []Grant
}

// Add grants a scope for GrantLife from now.
func (g *Grants) Add(s Scope) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastID++
	g.list = slices.DeleteFunc(g.list, func(old Grant) bool { return old.Scope == s })
	g.list = append(g.list, Grant{ID: g.lastID, Scope: s, Expires: time.Now().Add(GrantLife)})
}

// Covers reports whether a scope is granted.
func (g *Grants) Covers(s Scope) bool {
	return slices.ContainsFunc(g.List(), func(grant Grant) bool { return grant.Scope == s })
}

// Revoke ends a grant.
func (g *Grants) Revoke(id int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.list = slices.DeleteFunc(g.list, func(grant Grant) bool { return grant.ID == id })
}

// List returns the grants in force, oldest first.
func (g *Grants) List() []Grant {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	g.list = slices.DeleteFunc(g.list, func(grant Grant) bool { return !now.Before(grant.Expires) })
	return slices.Clone(g.list)
}
