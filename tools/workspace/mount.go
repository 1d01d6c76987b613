package workspace

import (
	"context"

	"tandem/session"
	"tandem/tools/tool"
)

type mountInput struct {
	Alias      string `json:"alias" required:"" desc:"Host alias"`
	RemotePath string `json:"remotePath" required:"" desc:"The folder"`
	Title      string `json:"title" desc:"Name to show"`
	Register   bool   `json:"register" default:"true" desc:"Keep after a restart"`
}

var mount = tool.New(tool.Spec{
	Name: "ssh_workspace_mount", Effect: tool.Changes, Description: "Open a host's folder to write_file and edit_file.",
}, func(ctx context.Context, call tool.Call, in mountInput) (any, error) {
	step := &session.Mount{Alias: in.Alias, Path: in.RemotePath, Title: in.Title, Register: in.Register}
	return tool.Act(ctx, call, step, (*session.Permit).Mount)
})
