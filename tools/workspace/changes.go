package workspace

import (
	"context"

	"tandem/session"
	"tandem/tools/tool"
)

type changesInput struct {
	Path string `json:"path" required:"" desc:"An ssh:// path"`
}

var changes = tool.New(tool.Spec{
	Name: "workspace_changes", Effect: tool.Looks, Description: "Show uncommitted changes as a diff.",
}, func(ctx context.Context, call tool.Call, in changesInput) (any, error) {
	return tool.Look(ctx, call, &session.Changes{URI: in.Path}, (*session.Permit).Changes)
})
