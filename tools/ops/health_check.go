package ops

import (
	"context"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/tool"
)

type healthInput struct {
	SessionID string `json:"session_id" required:"" desc:"Pane id or host alias"`
}

var healthCheck = tool.New(tool.Spec{
	Name: "health_check", Effect: tool.Looks,
	Description: "Measure a host's CPU, memory, disks and load; usage is in percent.",
}, func(ctx context.Context, call tool.Call, in healthInput) (any, error) {
	step := &session.Health{Session: in.SessionID}
	action := session.Action{Steps: []session.Step{step}, Retry: job.WhilePending, Key: in.SessionID}
	return call.Do(ctx, action, func(ctx context.Context, permit *session.Permit) (any, error) {
		return permit.Health(ctx, step)
	})
})
