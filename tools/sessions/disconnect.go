package sessions

import (
	"context"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/tool"
)

type disconnectInput struct {
	SessionID    string `json:"session_id" required:"" desc:"A pane's id, or a host alias"`
	PreserveTmux bool   `json:"preserve_tmux" desc:"Leave the shell running in tmux on the host"`
}

type disconnected struct {
	Status      string `json:"status"`
	SessionID   string `json:"session_id"`
	TmuxSession string `json:"tmux_session,omitempty"`
}

var disconnect = tool.New(tool.Spec{
	Name: "disconnect", Effect: tool.Destroys,
	Description: "Close a pane and end its shell. Closing one that you did not open asks the operator.",
}, func(ctx context.Context, call tool.Call, in disconnectInput) (any, error) {
	step := &session.Close{Where: session.Where{Session: in.SessionID}, KeepTmux: in.PreserveTmux}
	action := session.Action{Steps: []session.Step{step}, Retry: job.UntilDelivered, Key: tool.Key(in)}
	return call.Do(ctx, action, func(_ context.Context, permit *session.Permit) (any, error) {
		info, err := permit.Close(step)
		return disconnected{Status: "disconnected", SessionID: info.ID, TmuxSession: info.TmuxSession}, err
	})
})
