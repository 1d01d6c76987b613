package ops

import (
	"context"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/tool"
)

type tunnelOpenInput struct {
	SessionID  string `json:"session_id" required:"" desc:"Pane id or host alias"`
	Type       string `json:"type" required:"" enum:"local,socks5" desc:"One address, or a proxy"`
	LocalPort  int    `json:"local_port" required:"" range:"0,65535" desc:"0 picks one"`
	RemoteHost string `json:"remote_host" desc:"For local; the host resolves it"`
	RemotePort int    `json:"remote_port" range:"0,65535" desc:"For local"`
}

var tunnelOpen = tool.New(tool.Spec{
	Name: "ssh_tunnel_open", Effect: tool.Changes,
	Description: "Forward a port on localhost through a host.",
}, func(ctx context.Context, call tool.Call, in tunnelOpenInput) (any, error) {
	step := &session.OpenTunnel{Session: in.SessionID, Type: in.Type, LocalPort: in.LocalPort, RemoteHost: in.RemoteHost, RemotePort: in.RemotePort}
	action := session.Action{Steps: []session.Step{step}, Retry: job.UntilDelivered, Key: tool.Key(in)}
	return call.Do(ctx, action, func(ctx context.Context, permit *session.Permit) (any, error) {
		return permit.OpenTunnel(ctx, step)
	})
})
