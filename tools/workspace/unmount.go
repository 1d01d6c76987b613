package workspace

import (
	"context"

	"tandem/session"
	"tandem/tools/tool"
)

type unmountInput struct {
	WorkspacePath string `json:"workspacePath" required:"" desc:"Its ssh:// path"`
	Deregister    bool   `json:"deregister" default:"true" desc:"Forget it too"`
}

var unmount = tool.New(tool.Spec{
	Name: "ssh_workspace_unmount", Effect: tool.Changes, Description: "Close a workspace; its files stay.",
}, func(ctx context.Context, call tool.Call, in unmountInput) (any, error) {
	return tool.Act(ctx, call, &session.Unmount{URI: in.WorkspacePath, Deregister: in.Deregister}, (*session.Permit).Unmount)
})
