package sessions

import (
	"context"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/tool"
)

type reconnectInput struct {
	Host        string `json:"host" required:"" desc:"An alias from list_hosts"`
	TmuxSession string `json:"tmux_session" required:"" desc:"The session's name"`
	ProxyJump   string `json:"proxy_jump" desc:"Listed hosts to jump through, comma-separated"`
}

var reconnectToTmux = tool.New(tool.Spec{
	Name: "reconnect_to_tmux", Effect: tool.Changes,
	Description: "Open a pane on an existing tmux session. Not needed after a dropped link: panes come back by themselves.",
}, func(ctx context.Context, call tool.Call, in reconnectInput) (any, error) {
	step := &session.Adopt{Host: in.Host, Jump: in.ProxyJump, Name: in.TmuxSession}
	action := session.Action{Steps: []session.Step{step}, Retry: job.UntilDelivered, Key: tool.Key(in)}
	return call.Do(ctx, action, func(ctx context.Context, permit *session.Permit) (any, error) {
		pane, err := permit.Adopt(ctx, step)
		if err != nil {
			return nil, err
		}
		return connectedTo(pane), nil
	})
})
