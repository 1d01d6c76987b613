package console

import (
	"context"
	"fmt"
	"math"
	"time"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/tool"
)

const defaultTimeout = time.Minute

type execInput struct {
	ConnectionID string `json:"connection_id" required:"" desc:"From SshListConnections"`
	Command      string `json:"command" required:"" desc:"Run by bash or sh in the home, with no input"`
	TimeoutMS    *int   `json:"timeout_ms" default:"60000" range:"1,3600000" desc:"Kill it after this long"`
}

type executed struct {
	Success    bool   `json:"success"`
	Exit       *int   `json:"exitCode"`
	TimedOut   bool   `json:"timedOut"`
	Stdout     string `json:"stdout"`
	Stderr     string `json:"stderr"`
	Truncated  bool   `json:"truncated"`
	DurationMS int64  `json:"durationMs"`
	Error      string `json:"error,omitempty"`
	JobID      string `json:"job_id"`
	Edited     string `json:"edited_to,omitempty"`
}

var sshExec = tool.New(tool.Spec{
	Name: "SshExec", Effect: tool.Destroys,
	Description: "Run one command outside the console; returns stdout, stderr and the exit code.",
}, func(ctx context.Context, call tool.Call, in execInput) (any, error) {
	return OneShot(ctx, call, &session.OneShot{Connection: in.ConnectionID, Command: in.Command}, in.TimeoutMS)
})

// OneShot runs a command beside the panes, with a timeout if the agent gave one.
func OneShot(ctx context.Context, call tool.Call, step *session.OneShot, timeoutMS *int) (any, error) {
	action := session.Action{Steps: []session.Step{step}, Retry: job.UntilDelivered, Key: tool.Key(step.Connection, step.Command, step.Dir)}
	if step.Timeout = defaultTimeout; timeoutMS != nil {
		step.Timeout = tool.Millis(*timeoutMS)
		action.Timeout = step.Timeout
	}
	return call.Do(ctx, action, func(ctx context.Context, permit *session.Permit) (any, error) {
		ran, err := permit.OneShot(ctx, step)
		if err != nil {
			return nil, err
		}
		limit := job.Limit{Lines: math.MaxInt, Bytes: job.DefaultBytes}
		stdout, stderr := ran.Stdout.Ends(limit), ran.Stderr.Ends(limit)
		result := executed{
			Success: ran.Exit != nil && *ran.Exit == 0, Exit: ran.Exit, TimedOut: ran.TimedOut, Stdout: stdout.Output, Stderr: stderr.Output,
			Truncated: stdout.Truncated || stderr.Truncated, DurationMS: ran.Duration.Milliseconds(), JobID: ran.JobID, Edited: ran.Edited,
		}
		if ran.TimedOut {
			result.Error = fmt.Sprintf("killed after %s; pass a longer timeout, or run it in a pane", step.Timeout)
		}
		return result, nil
	})
}
