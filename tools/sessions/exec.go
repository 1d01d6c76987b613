package sessions

import (
	"context"
	"time"

	"tandem/session"
	"tandem/session/job"
	"tandem/tools/tool"
)

const (
	defaultMaxWait = 10 * time.Second
	execLines      = 200
)

type execInput struct {
	SessionID string `json:"session_id" required:"" desc:"A pane's id, or a host alias for your own pane there"`
	Command   string `json:"command" required:"" desc:"A command or multi-line script"`
	WaitMS    int    `json:"wait_ms" default:"200" range:"0,60000" desc:"Least wait, only in a shell that cannot report its end"`
	MaxWaitMS *int   `json:"max_wait_ms" default:"10000" range:"0,300000" desc:"Return as running after this long"`
	Lines     *int   `json:"lines" default:"200" range:"1,5000" desc:"Most lines of output; the start and end are kept"`
	Adopt     bool   `json:"adopt" desc:"What runs in the pane is a shell (a further ssh): use it"`
	RequestID string `json:"request_id" desc:"The same id never runs twice"`
}

// ExecResult is the result of a command in a pane.
type ExecResult struct {
	Status  string `json:"status"`
	OK      bool   `json:"ok"`
	Success *bool  `json:"success,omitempty"`
	Exit    *int   `json:"exit_code"`
	job.Excerpt
	Command    string `json:"command"`
	Dir        string `json:"cwd"`
	DurationMS int64  `json:"duration_ms"`
	JobID      string `json:"job_id"`
	SessionID  string `json:"session_id"`
	WaitingFor string `json:"waiting_for,omitempty"`
	Screen     string `json:"screen,omitempty"`
	Subshell   bool   `json:"subshell,omitempty"`
	Joined     bool   `json:"joined,omitempty"`
	Edited     bool   `json:"edited,omitempty"`
	PaneClosed bool   `json:"pane_closed,omitempty"`
	Recovered  bool   `json:"recovered,omitempty"`
	Message    string `json:"message,omitempty"`
	session.Others
}

var exec = tool.New(tool.Spec{
	Name: "exec", Effect: tool.Destroys,
	Description: "Run a command in a shared shell; returns its output and exit code when it ends. " +
		"If status is running or pending_approval, call wait_for; if it has waiting_for, answer with send_input.",
}, func(ctx context.Context, call tool.Call, in execInput) (any, error) {
	wait := ExecWait(call, in.MaxWaitMS)
	step := &session.Run{
		Where: session.Where{Session: in.SessionID}, Command: in.Command, Adopt: in.Adopt, Patience: wait, Least: tool.Millis(in.WaitMS),
	}
	action := session.Action{
		Steps: []session.Step{step}, Retry: job.UntilDelivered, Key: tool.Key(in.SessionID, in.Command), RequestID: in.RequestID,
		Wait: wait, Firm: in.MaxWaitMS != nil,
	}
	return call.Do(ctx, action, func(ctx context.Context, permit *session.Permit) (any, error) {
		return permit.Run(ctx, step, func(view job.View, o session.Outcome) any { return ExecResultOf(view, o, in.Lines) })
	})
})

// ExecWait is how long a call waits for a command, given its max_wait_ms.
func ExecWait(call tool.Call, maxWaitMS *int) time.Duration {
	if maxWaitMS != nil {
		return max(tool.Millis(*maxWaitMS), time.Millisecond)
	}
	return min(defaultMaxWait, call.Agent.Hold())
}

// ExecResultOf makes the result of a command, given the call's lines.
func ExecResultOf(view job.View, o session.Outcome, lines *int) ExecResult {
	done := view.Status == job.Done.Status()
	r := ExecResult{
		Status: view.Status, OK: done, Exit: o.Exit, Excerpt: o.Output.Ends(job.LimitOf(lines, execLines)), Command: o.Command, Dir: o.Dir,
		DurationMS: o.Duration.Milliseconds(), JobID: view.ID, SessionID: o.Pane.Info().ID, WaitingFor: o.WaitingFor,
		Subshell: o.Subshell, Joined: view.Joined, Edited: o.Edited, PaneClosed: o.Closed != nil, Others: o.Pane.Others(),
	}
	if !done || o.Exit != nil {
		r.Success = new(done && *o.Exit == 0)
	}
	r.Recovered, r.Truncated, r.OK = o.Recovered, r.Truncated || o.Gap, done && o.Lost == ""
	if o.WaitingFor == "fullscreen" {
		r.Screen = o.Pane.Screen().Text
	}
	r.Message = remarkOn(view, o)
	return r
}

// remarkOn says what the fields alone would not.
func remarkOn(view job.View, o session.Outcome) string {
	done := view.Status == job.Done.Status()
	switch {
	case o.Closed != nil:
		return o.Closed.Message
	case o.Lost != "":
		return "The outcome is unknown, because " + o.Lost + ". It was not sent again, and the pane has a new shell."
	case o.Reconnecting != "":
		return "The pane is reconnecting (" + o.Reconnecting + "); wait_for with this job_id waits through that."
	case o.Recovered && done && o.Exit == nil && !o.Nested:
		return "It ended while the link was down, and its exit code cannot be known. It was not sent again."
	case o.Edited:
		return "The operator edited your command; command is what was run."
	case o.Nested:
		return "This started a shell, which now takes the pane's commands until it exits."
	case view.Joined && done:
		return "This is the result of the same call made earlier; nothing ran now. To run it anew, call again, without that request_id if it had one."
	case o.Subshell && done:
		return "It ran in a subshell because of its exit, exec or set -e, so a cd or variable in it has not stayed."
	case o.WaitingFor == "password":
		return "The operator has been asked for the password; call wait_for with this job_id."
	}
	return ""
}
