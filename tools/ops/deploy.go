package ops

import (
	"context"

	"tandem/session"
	"tandem/tools/tool"
)

type deployFile struct {
	Local  string `json:"local" also:"local_path" required:"" desc:"Absolute path"`
	Remote string `json:"remote" also:"remote_path" required:"" desc:"Path on the host"`
}

type deployInput struct {
	SessionID string       `json:"session_id" required:"" desc:"Pane id or host alias"`
	Files     []deployFile `json:"files" required:"" desc:"What to upload"`
	Chmod     string       `json:"chmod" desc:"Such as 644"`
	Chown     string       `json:"chown" desc:"As user:group"`
	Backup    bool         `json:"backup" default:"true" desc:"Keep .bak copies"`
	Service   string       `json:"restart_service" desc:"A systemd unit"`
	Pre       string       `json:"pre_deploy_cmd" desc:"Runs first"`
	Post      string       `json:"post_deploy_cmd" desc:"Runs before the restart"`
	Check     string       `json:"check_cmd" desc:"Failure rolls all back"`
	Sudo      bool         `json:"sudo" desc:"Write and restart as root"`
}

var deploy = tool.New(tool.Spec{
	Name: "deploy", Effect: tool.Destroys, Description: "Upload files, restart a service and check it.",
}, func(ctx context.Context, call tool.Call, in deployInput) (any, error) {
	step := &session.Deploy{
		Session: in.SessionID, Chmod: in.Chmod, Chown: in.Chown, Backup: in.Backup, Sudo: in.Sudo,
		Pre: in.Pre, Post: in.Post, Service: in.Service, Check: in.Check,
	}
	for _, file := range in.Files {
		step.Files = append(step.Files, session.DeployFile{Local: file.Local, Remote: file.Remote})
	}
	return tool.Act(ctx, call, step, (*session.Permit).Deploy)
})
