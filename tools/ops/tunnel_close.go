package ops

import (
	"context"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/tool"
)

type tunnelCloseInput struct {
	TunnelID string `json:"tunnel_id" required:"" desc:"From ssh_tunnel_open"`
}

type tunnelCloseResult struct {
	TunnelID string `json:"tunnel_id"`
	Closed   bool   `json:"closed"`
}

var tunnelClose = tool.New(tool.Spec{
	Name: "ssh_tunnel_close", Effect: tool.Destroys,
	Description: "Close a tunnel and its connections.",
}, func(ctx context.Context, call tool.Call, in tunnelCloseInput) (any, error) {
	step := &session.CloseTunnel{ID: in.TunnelID}
	action := session.Action{Steps: []session.Step{step}, Retry: job.UntilDelivered, Key: in.TunnelID}
	return call.Do(ctx, action, func(_ context.Context, permit *session.Permit) (any, error) {
		return tunnelCloseResult{in.TunnelID, true}, permit.CloseTunnel(step)
	})
})
