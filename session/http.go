package session

import (
	"net/netip"
	"slices"
)

// HTTPAddress is where config.toml has agents served over HTTP. It is zero for nowhere.
func (h *Hub) HTTPAddress() netip.AddrPort { return h.rules.Config().HTTP.AddrPort }

// ReportHTTP shows operators why that address is not served, until it is called with nil.
func (h *Hub) ReportHTTP(err error) {
	var problems []string
	if err != nil {
		problems = []string{"HTTP is not served: " + err.Error()}
	}
	h.mu.Lock()
	changed := !slices.Equal(h.httpProblems, problems)
	h.httpProblems = problems
	h.mu.Unlock()
	if changed {
		h.notify()
	}
}
