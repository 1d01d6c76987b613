package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// adminRules is the contents of the two files. Its maps are never changed.
type adminRules struct {
	security map[string]HostSecurity
	tools    map[string]bool
}

func (r adminRules) clone() adminRules {
	next := adminRules{map[string]HostSecurity{}, map[string]bool{}}
	maps.Copy(next.security, r.security)
	maps.Copy(next.tools, r.tools)
	return next
}

func (r adminRules) disabled() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.tools)), func(name string) bool { return r.tools[name] })
}

// hostsWith returns the hosts that have an entry in either of two versions.
func (r adminRules) hostsWith(other adminRules) []string {
	hosts := slices.AppendSeq(slices.Collect(maps.Keys(r.security)), maps.Keys(other.security))
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (r adminRules) after(c Change) adminRules {
	next := r.clone()
	if c.ResetTools {
		clear(next.tools)
	}
	maps.Copy(next.tools, c.Tools)
	if c.Remove {
		delete(next.security, c.Host)
	} else if c.Host != "" {
		next.security[c.Host] = c.applied(r.security[c.Host])
	}
	return next
}

func (c Change) applied(entry HostSecurity) HostSecurity {
	if c.Security.ReadOnly != nil {
		entry.ReadOnly = c.Security.ReadOnly
	}
	if c.Security.AllowCommands != nil {
		entry.AllowCommands = c.Security.AllowCommands
	}
	if c.Security.DenyCommands != nil {
		entry.DenyCommands = c.Security.DenyCommands
	}
	return entry
}

// loosenedBy describes each way in which next lets agents do more.
func (r adminRules) loosenedBy(next adminRules) (list []string) {
	for _, name := range missing(r.disabled(), next.disabled(), strings.Clone) {
		list = append(list, "enables the tool "+name)
	}
	for _, host := range r.hostsWith(next) {
		list = append(list, r.security[host].loosenedBy(next.security[host], host)...)
	}
	return list
}

func (h HostSecurity) loosenedBy(next HostSecurity, host string) (list []string) {
	if readOnlyRank(next.ReadOnly) < readOnlyRank(h.ReadOnly) {
		list = append(list, "lifts read-only from "+host)
	}
	for _, entry := range missing(h.DenyCommands, next.DenyCommands, strings.ToLower) {
		list = append(list, fmt.Sprintf("stops denying %q on %s", entry, host))
	}
	if len(h.AllowCommands) > 0 {
		if len(next.AllowCommands) == 0 {
			list = append(list, "drops the allow list of "+host)
		}
		for _, entry := range missing(next.AllowCommands, h.AllowCommands, strings.ToLower) {
			list = append(list, fmt.Sprintf("allows %q on %s", entry, host))
		}
	}
	return list
}

// readOnlyRank orders the settings: false overrides MCP_SSH_READONLY, so it is looser than unset.
func readOnlyRank(readOnly *bool) int {
	switch {
	case readOnly == nil:
		return 1
	case *readOnly:
		return 2
	}
	return 0
}

// tightenedBy returns next without what it loosens. An allow list that it loosens stays as it was.
func (r adminRules) tightenedBy(next adminRules) adminRules {
	tightest := next.clone()
	for _, name := range r.disabled() {
		tightest.tools[name] = false
	}
	for _, host := range r.hostsWith(next) {
		old, entry := r.security[host], next.security[host]
		if len(old.loosenedBy(entry, host)) == 0 {
			continue
		}
		if readOnlyRank(entry.ReadOnly) < readOnlyRank(old.ReadOnly) {
			entry.ReadOnly = old.ReadOnly
		}
		entry.DenyCommands = slices.Concat(entry.DenyCommands, missing(old.DenyCommands, entry.DenyCommands, strings.ToLower))
		if len(old.loosenedBy(entry, host)) > 0 {
			entry.AllowCommands = old.AllowCommands
		}
		tightest.security[host] = entry
	}
	return tightest
}
