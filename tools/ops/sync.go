package ops

import (
	"context"

	"tandem/session"
	"tandem/tools/tool"
)

type syncInput struct {
	SessionID  string `json:"session_id" required:"" desc:"Pane id or host alias"`
	LocalPath  string `json:"local_path" required:"" desc:"Absolute folder"`
	RemotePath string `json:"remote_path" required:"" desc:"The host's folder"`
	Direction  string `json:"direction" enum:"bidirectional,upload,download" default:"bidirectional" desc:"Both ways, newer wins"`
	DryRun     bool   `json:"dry_run" desc:"Only report"`
	MaxDepth   int    `json:"max_depth" default:"10" desc:"Levels to compare"`
}

var syncFolders = tool.New(tool.Spec{
	Name: "sync", Effect: tool.Destroys, Description: "Copy what differs between two folders; never deletes.",
}, func(ctx context.Context, call tool.Call, in syncInput) (any, error) {
	return tool.Move(ctx, call, &session.Sync{
		Session: in.SessionID, Local: in.LocalPath, Remote: in.RemotePath, DryRun: in.DryRun, MaxDepth: in.MaxDepth,
		Upload: in.Direction != "download", Download: in.Direction != "upload",
	}, (*session.Permit).Sync)
})
