package sessions

import (
	"context"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/tool"
)

type askInput struct {
	Message   string `json:"message" required:"" desc:"The question, or what they should do"`
	SessionID string `json:"session_id" desc:"The pane in which they should act"`
}

type answered struct {
	Answer string `json:"answer"`
	// Acted says that they entered something in the pane, and wrote no answer.
	Acted bool `json:"acted,omitempty"`
	session.Others
}

var askOperator = tool.New(tool.Spec{
	Name: "ask_operator", Effect: tool.Changes,
	Description: "Ask the operator a question, or to do something in a pane, such as typing a password. Never ask to be told a secret.",
}, func(ctx context.Context, call tool.Call, in askInput) (any, error) {
	step := &session.Ask{Where: session.Where{Session: in.SessionID}, Message: in.Message}
	action := session.Action{Steps: []session.Step{step}, Retry: job.UntilDelivered, Key: tool.Key(in)}
	return call.Do(ctx, action, func(ctx context.Context, permit *session.Permit) (any, error) {
		answer, acted, others, err := permit.Ask(ctx, step)
		return answered{Answer: answer, Acted: acted, Others: others}, err
	})
})
