package ops

import (
	"context"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/sessions"
	"tandem/tools/tool"
)

type groupInput struct {
	SessionIDs  []string `json:"session_ids" required:"" desc:"Up to 100 pane ids or host aliases"`
	Command     string   `json:"command" required:"" desc:"A command or multi-line script"`
	WaitMS      int      `json:"wait_ms" default:"200" range:"0,60000" desc:"As for exec"`
	MaxWaitMS   *int     `json:"max_wait_ms" default:"10000" range:"0,300000" desc:"Return as running after this long"`
	Lines       *int     `json:"lines" default:"200" range:"1,5000" desc:"Most lines of output for each"`
	Parallel    bool     `json:"parallel" default:"true" desc:"false runs them in order"`
	StopOnError bool     `json:"stop_on_error" desc:"In order, skip the rest after a failure"`
}

type groupResult struct {
	Status  string `json:"status"`
	OK      bool   `json:"ok"`
	JobID   string `json:"job_id"`
	Results []any  `json:"results"`
}

// ranRow is a pane in which the command has started, and otherRow any other.
type ranRow struct {
	Host string `json:"host"`
	sessions.ExecResult
}

type otherRow struct {
	SessionID string `json:"session_id"`
	Host      string `json:"host"`
	Status    string `json:"status"`
	*session.Error
}

var groupExec = tool.New(tool.Spec{
	Name: "group_exec", Effect: tool.Destroys,
	Description: "Run one command in several panes, with one approval for all. Each has its own result.",
}, func(ctx context.Context, call tool.Call, in groupInput) (any, error) {
	wait := sessions.ExecWait(call, in.MaxWaitMS)
	step := &session.Group{
		Sessions: in.SessionIDs, InOrder: !in.Parallel, StopOnError: in.StopOnError,
		// A busy pane must leave the others time to run.
		Each: session.Run{Command: in.Command, Patience: wait / 4, Least: tool.Millis(in.WaitMS)},
	}
	action := session.Action{
		Steps: []session.Step{step}, Retry: job.UntilDelivered, Key: tool.Key(in.SessionIDs, in.Command), Wait: wait, Firm: in.MaxWaitMS != nil,
	}
	return call.Do(ctx, action, func(ctx context.Context, permit *session.Permit) (any, error) {
		return permit.Group(ctx, step, func(view job.View, o session.Outcome) any {
			return ranRow{o.Pane.Info().Host, sessions.ExecResultOf(view, o, in.Lines)}
		}, groupResultOf)
	})
})

func groupResultOf(view job.View, rows []session.Row) any {
	result := groupResult{Status: view.Status, OK: view.Status == job.Done.Status(), JobID: view.ID}
	for _, row := range rows {
		other := otherRow{SessionID: row.Session, Host: row.Host, Status: "error", Error: row.Err}
		switch {
		case row.Result != nil:
			result.Results = append(result.Results, row.Result)
			continue
		case row.Skipped:
			other.Status = "skipped"
		case row.Err == nil:
			other.Status = job.Running.Status()
		}
		result.Results = append(result.Results, other)
	}
	return result
}
