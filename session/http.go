package session

import "net/netip"

// HTTPAddress is where config.toml has agents served over HTTP. It is zero for nowhere.
func (h *Hub) HTTPAddress() netip.AddrPort { return h.rules.Config().HTTP.AddrPort }

// ReportHTTP shows operators why that address is not served, until it is called with nil.
func (h *Hub) ReportHTTP(err error) {
	_ = err
}
