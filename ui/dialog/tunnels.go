package dialog

import (
	"fmt"

	"tandem/session"
	"tandem/theme"
	"tandem/ui/keys"
)

// Traffic says how much a tunnel has sent and received.
func Traffic(tunnel session.TunnelInfo) string {
	return theme.GlyphUp + theme.Bytes(tunnel.Sent) + " " + theme.GlyphDown + theme.Bytes(tunnel.Received)
}

// Tunnels lists the tunnels, and closes one.
func Tunnels(watch bool, closeTunnel func(id string) error) Dialog {
	return &menu[session.TunnelInfo]{
		title: "Tunnels", scope: keys.TunnelList.For(watch),
		empty: "No tunnels. An agent opens one with ssh_tunnel_open.",
		list:  func(s session.Snapshot) []session.TunnelInfo { return s.Tunnels },
		same:  func(a, b session.TunnelInfo) bool { return a.ID == b.ID },
		draw: func(t *theme.Theme, tunnel session.TunnelInfo, width int) []string {
			state := t.Good
			if tunnel.State != session.TunnelOpen {
				state = t.Warn
			}
			route := fmt.Sprintf("localhost:%d %s %s through %s",
				tunnel.LocalPort, theme.GlyphTo, t.Line(tunnel.Destination(), width), t.Strong.Render(t.Line(tunnel.Host, width)))
			use := fmt.Sprintf("%s%s%[1]sconnections: %[3]d now, %d in all", theme.Separator, Traffic(tunnel), tunnel.Active, tunnel.Connections)
			rows := []string{t.Spread(route, " "+state.Render(tunnel.State)+" ", width), "  " + t.Who(tunnel.OpenedBy, width/3) + t.Muted.Render(use)}
			if tunnel.LastError != "" {
				for _, row := range t.Wrap(t.Warn, tunnel.LastError, width-2) {
					rows = append(rows, "  "+row)
				}
			}
			return rows
		},
		accept: func(tunnel session.TunnelInfo) Outcome {
			return Outcome{Notice: fmt.Sprint("closed the tunnel on port ", tunnel.LocalPort), Err: closeTunnel(tunnel.ID)}
		},
	}
}
