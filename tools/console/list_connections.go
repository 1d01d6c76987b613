package console

import (
	"context"

	"tandem/session"
	"tandem/tools/tool"
)

type connectionList struct {
	Connections []session.Connection `json:"connections"`
}

var listConnections = tool.New(tool.Spec{
	Name: "SshListConnections", Effect: tool.Looks,
	Description: "List the hosts you may use, with their connection ids.",
}, func(ctx context.Context, call tool.Call, _ struct{}) (any, error) {
	return call.Do(ctx, session.Action{}, func(ctx context.Context, _ *session.Permit) (any, error) {
		return connectionList{call.Agent.Connections(ctx)}, nil
	})
})
