package sessions

import (
	"context"

	"tandem/session"
	"tandem/tools/tool"
)

type statusInput struct {
	SessionID string `json:"session_id" required:"" desc:"A pane's id, or a host alias"`
}

type linkStatus struct {
	Alive       bool    `json:"alive"`
	TmuxExists  bool    `json:"tmux_exists"`
	TmuxSession *string `json:"tmux_session"`
	State       string  `json:"state"`
	CloseReason string  `json:"close_reason,omitempty"`
}

var connectionStatus = tool.New(tool.Spec{
	Name: "connection_status", Effect: tool.Looks,
	Description: "Probe whether a pane's host answers and its tmux session exists.",
}, func(ctx context.Context, call tool.Call, in statusInput) (any, error) {
	step := &session.Look{Where: session.Where{Session: in.SessionID}, EvenClosed: true}
	return call.Do(ctx, session.Action{Steps: []session.Step{step}}, func(ctx context.Context, permit *session.Permit) (any, error) {
		pane, err := permit.Look(step)
		if err != nil {
			return nil, err
		}
		alive, exists := pane.Probe(ctx)
		info := pane.Info()
		return linkStatus{Alive: alive, TmuxExists: exists, TmuxSession: tool.OrNull(info.TmuxSession), State: info.State, CloseReason: info.CloseReason}, nil
	})
})
