package ops

import (
	"context"

	"tandem/session"
	"tandem/tools/tool"
)

type tunnelListResult struct {
	Tunnels []session.TunnelInfo `json:"tunnels"`
	Count   int                  `json:"count"`
}

var tunnelList = tool.New(tool.Spec{
	Name: "ssh_tunnel_list", Effect: tool.Looks,
	Description: "List tunnels, with their traffic and last error.",
}, func(ctx context.Context, call tool.Call, _ struct{}) (any, error) {
	return call.Do(ctx, session.Action{}, func(context.Context, *session.Permit) (any, error) {
		tunnels := call.Agent.Tunnels()
		return tunnelListResult{tunnels, len(tunnels)}, nil
	})
})
