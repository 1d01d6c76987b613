package sessions

import (
	"context"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/tool"
)

type interruptInput struct {
	SessionID string `json:"session_id" required:"" desc:"A pane's id, or a host alias"`
	Signal    string `json:"signal" default:"SIGINT" enum:"SIGINT,SIGTERM" desc:"SIGINT sends Ctrl-C, SIGTERM Ctrl-D"`
}

type interrupted struct {
	OK    bool   `json:"ok"`
	State string `json:"state"`
	Exit  *int   `json:"exit_code,omitempty"`
	session.Others
}

var interrupt = tool.New(tool.Spec{
	Name: "interrupt", Effect: tool.Destroys,
	Description: "Stop what runs in a pane. Stopping someone else's command asks the operator.",
}, func(ctx context.Context, call tool.Call, in interruptInput) (any, error) {
	step := &session.Interrupt{Where: session.Where{Session: in.SessionID}, EndOfInput: in.Signal == "SIGTERM"}
	action := session.Action{Steps: []session.Step{step}, Retry: job.WhilePending, Key: tool.Key(in)}
	return call.Do(ctx, action, func(ctx context.Context, permit *session.Permit) (any, error) {
		pane, exit, err := permit.Interrupt(ctx, step)
		if err != nil {
			return nil, err
		}
		return interrupted{OK: true, State: pane.Info().State, Exit: exit, Others: pane.Others()}, nil
	})
})
