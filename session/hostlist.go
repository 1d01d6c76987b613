package session

import (
	"slices"
	"sync"

	"tandem/session/policy"
)

// hostList caches the operator's list of hosts, which may be long and seldom changes.
type hostList struct {
	mu                 sync.Mutex // guards the fields below
	rows               []HostInfo
	aliases, connected []string
	version            [3]uint64
	problem            string
}

// refresh brings the list up to date, and reports whether it changed.
func (l *hostList) refresh(h *Hub) bool {
	aliases, err := h.aliases()
	problem := ""
	if err != nil {
		problem = err.Error()
	}
	connected := h.pool.Connected()
	for _, lp := range h.livePanes() {
		if !lp.private && lp.open() && lp.wired.Load() != nil {
			connected = append(connected, lp.host)
		}
	}
	slices.Sort(connected)
	connected = slices.Compact(connected)
	version := [3]uint64{h.rules.Version(), h.hosts.Version(), h.vitals.currentVersion()}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rows != nil && l.version == version && l.problem == problem && slices.Equal(l.aliases, aliases) && slices.Equal(l.connected, connected) {
		return false
	}
	settings, stored := h.rules.Config(), h.hosts.Stored()
	rows := make([]HostInfo, len(aliases))
	for i, alias := range aliases {
		rows[i] = HostInfo{
			Alias: alias, Connected: slices.Contains(connected, alias),
			Mode: h.rules.Rules(alias, policy.Limits{}).Mode(), Tags: joinTags(settings.Host(alias).Tags, stored[alias].Tags),
			Stored: stored[alias],
		}
		if rows[i].Connected {
			rows[i].Health = h.vitals.of(alias)
		}
	}
	l.rows, l.aliases, l.connected, l.version, l.problem = rows, aliases, connected, version, problem
	return true
}

func (l *hostList) get() []HostInfo {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rows
}

// connectedAliases returns the listed hosts that are connected.
func (l *hostList) connectedAliases() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.connected), func(alias string) bool { return !slices.Contains(l.aliases, alias) })
}

func (l *hostList) problems() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.problem == "" {
		return nil
	}
	return []string{l.problem}
}
