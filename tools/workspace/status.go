package workspace

import (
	"context"

	"tandem/session"
	"tandem/tools/tool"
)

type workspaceStatus struct {
	Mounted     []string            `json:"mounted"`
	Connections []session.HostState `json:"connections"`
	FSPatched   bool                `json:"fsPatched"`
}

var status = tool.New(tool.Spec{
	Name: "ssh_workspace_status", Effect: tool.Looks, Description: "List workspaces and connections.",
}, func(ctx context.Context, call tool.Call, _ struct{}) (any, error) {
	return call.Do(ctx, session.Action{}, func(context.Context, *session.Permit) (any, error) {
		result := workspaceStatus{Mounted: []string{}, Connections: call.Agent.HostStates(), FSPatched: readFile.Enabled(call.Agent)}
		for _, m := range call.Agent.Mounts() {
			result.Mounted = append(result.Mounted, m.URI())
		}
		return result, nil
	})
})
