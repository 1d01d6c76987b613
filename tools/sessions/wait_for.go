package sessions

import (
	"context"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/tool"
)

type waitForInput struct {
	JobID     string `json:"job_id" desc:"A job that was running or pending_approval"`
	SessionID string `json:"session_id" desc:"Or a pane, to wait until it is ready"`
	Pattern   string `json:"pattern" desc:"With session_id: until its output matches this regular expression"`
	TimeoutMS *int   `json:"timeout_ms" range:"0,3600000" desc:"Longest wait; by default the hub's hold, 45 s"`
}

type waited struct {
	Matched    bool   `json:"matched"`
	State      string `json:"state"`
	WaitingFor string `json:"waiting_for,omitempty"`
	Exit       *int   `json:"exit_code,omitempty"`
	job.Excerpt
	session.Others
}

var waitFor = tool.New(tool.Spec{
	Name: "wait_for", Effect: tool.Looks,
	Description: "Wait for a job, and get its result with the output you have not yet had. Or wait on a pane. Use it instead of polling.",
}, func(ctx context.Context, call tool.Call, in waitForInput) (any, error) {
	timeout := call.Agent.Hold()
	if in.TimeoutMS != nil {
		timeout = tool.Millis(*in.TimeoutMS)
	}
	pattern, err := compile("pattern", in.Pattern)
	switch {
	case err != nil:
		return nil, err
	case in.JobID != "" && in.Pattern != "":
		return nil, session.Errorf(session.CodeInvalidArguments, "pattern goes with session_id, not with job_id")
	case in.JobID != "":
		result, err := call.Agent.Collect(ctx, in.JobID, timeout)
		if earlier, ok := result.(session.Inherited); ok {
			result = ExecResultOf(earlier.View, earlier.Outcome, nil)
		}
		return result, err
	case in.SessionID == "" && !call.Agent.HasConsole():
		return nil, session.Errorf(session.CodeInvalidArguments, "give job_id, to wait for a job, or session_id, to wait on a pane")
	case in.Pattern == "":
		pattern = nil
	}
	step := &session.Look{Where: session.Where{Session: in.SessionID, Console: in.SessionID == ""}}
	action := session.Action{Steps: []session.Step{step}, Timeout: timeout}
	return call.Do(ctx, action, func(ctx context.Context, permit *session.Permit) (any, error) {
		pane, err := permit.Look(step)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		matched, output, err := pane.Await(ctx, pattern)
		info := pane.Info()
		return waited{
			Matched: matched, Exit: pane.LastExit(), State: info.State, WaitingFor: info.WaitingFor, Excerpt: output.Ends(job.LimitOf(nil, execLines)), Others: pane.Others(),
		}, err
	})
})
