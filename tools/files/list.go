package files

import (
	"context"

	"tandem/session"
	"tandem/tools/tool"
)

type listInput struct {
	SessionID string `json:"session_id" required:"" desc:"Pane id or host alias"`
	Path      string `json:"path" desc:"Default: the home"`
}

var list = tool.New(tool.Spec{
	Name: "sftp_list", Effect: tool.Looks, Description: "List a folder on a host.",
}, func(ctx context.Context, call tool.Call, in listInput) (any, error) {
	return tool.Look(ctx, call, &session.List{Session: in.SessionID, Path: in.Path}, (*session.Permit).List)
})
