package config

import (
	"maps"
	"slices"
)

// local is the built-in host. It is the operator's own machine, so only its own table can make it
// looser than strict.
const local = "local"

// Host is everything the file says about one host.
type Host struct {
	Mode                        Mode
	DenyPatterns, AllowPatterns []Pattern
	Redact, Persist, Raw        bool
	Tags                        []string
}

// Host merges the tables that match an alias. Patterns and tags add up. For the other keys an
// exact alias beats a glob, and among globs the strictest wins.
func (c *Config) Host(alias string) Host {
	h := Host{
		Mode:          c.Mode,
		DenyPatterns:  slices.Clone(c.DenyPatterns),
		AllowPatterns: slices.Clone(c.AllowPatterns),
		Redact:        true,
		Persist:       true,
	}
	var globs HostConfig
	for _, glob := range slices.Sorted(maps.Keys(c.Hosts)) {
		if table := c.Hosts[glob]; string(glob) != alias && glob.matches(alias) {
			globs.tighten(table)
		}
	}
	h.apply(globs)
	if alias == local && Strict.Stricter(h.Mode) {
		h.Mode = Strict
	}
	h.apply(c.Hosts[Glob(alias)])
	return h
}

func (t *HostConfig) tighten(other HostConfig) {
	if other.Mode.IsSet() && (!t.Mode.IsSet() || other.Mode.Stricter(t.Mode)) {
		t.Mode = other.Mode
	}
	if other.Redact != nil && (t.Redact == nil || *other.Redact) {
		t.Redact = other.Redact
	}
	if other.Persist != nil && (t.Persist == nil || !*other.Persist) {
		t.Persist = other.Persist
	}
	if other.Shell != "" && t.Shell != Raw {
		t.Shell = other.Shell
	}
	t.DenyPatterns = append(t.DenyPatterns, other.DenyPatterns...)
	t.AllowPatterns = append(t.AllowPatterns, other.AllowPatterns...)
	t.Tags = append(t.Tags, other.Tags...)
}

func (h *Host) apply(t HostConfig) {
	if t.Mode.IsSet() {
		h.Mode = t.Mode
	}
	if t.Redact != nil {
		h.Redact = *t.Redact
	}
	if t.Persist != nil {
		h.Persist = *t.Persist
	}
	if t.Shell != "" {
		h.Raw = t.Shell == Raw
	}
	h.DenyPatterns = append(h.DenyPatterns, t.DenyPatterns...)
	h.AllowPatterns = append(h.AllowPatterns, t.AllowPatterns...)
	for _, tag := range t.Tags {
		if !slices.Contains(h.Tags, tag) {
			h.Tags = append(h.Tags, tag)
		}
	}
}
