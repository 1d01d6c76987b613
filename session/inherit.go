package session

import (
	"context"
	"time"

	"tandem/session/internal/pane"
	"tandem/session/job"
)

// noteTime is how long a command's note stays in tmux after its result was handed over: long enough
// for the reply to have been written. If the hub dies sooner, a retry still joins the command.
const noteTime = 10 * time.Millisecond

// Inherited is the result of a command that an earlier hub sent, for a tool to render.
type Inherited struct {
	View    job.View
	Outcome Outcome
}

// inherit makes a job, under its old id, of the command whose result the last hub did not deliver.
func (lp *livePane) inherit(note pane.Note) {
	h := lp.hub
	h.mu.Lock()
	agent := &Agent{hub: h, id: h.identityOf(note.Agent)}
	h.mu.Unlock()
	j, ctx := h.jobs.Restore(h.ctx, note.Job, job.Identity{Agent: note.Agent, Tool: "exec", Key: note.Key, RequestID: note.RequestID})
	if j == nil {
		return
	}
	e := &execution{job: j, base: Outcome{Subshell: note.Subshell}}
	e.run = lp.Inherit(note, &e.output)
	e.track(lp)
	lp.inherited.Store(e)
	p := &Permit{agent: agent, hub: h, job: j, action: Action{Tool: j.Tool}, started: time.UnixMilli(note.Started), begun: true}
	work := func(ctx context.Context, p *Permit) (any, error) {
		if err := p.about(subject{host: lp.host, pane: lp.id, text: note.Text, acts: true}); err != nil {
			return nil, err
		}
		p.show("running", true)
		return p.follow(ctx, lp, e, func(view job.View, o Outcome) any { return Inherited{view, o} })
	}
	if !h.spawn(func() { p.run(ctx, work) }) {
		j.Finish(nil, context.Cause(h.ctx))
	}
}

// retried returns the inherited command that a job is a retry of, if any.
func (lp *livePane) retried(j *job.Job) *execution {
	e := lp.inherited.Load()
	if e == nil || e.job.Agent != j.Agent || e.job.Key != j.Key || e.job.RequestID != j.RequestID || e.job.Delivered() && j.RequestID == "" {
		return nil
	}
	return e
}

// track makes a command the pane's latest, and has its note dropped once no retry can want it.
func (e *execution) track(lp *livePane) {
	lp.lastRun.Store(e)
	if e.job.RequestID == "" && lp.wired.Load().target.Name != "" {
		e.job.OnDelivered(func() { time.AfterFunc(noteTime, func() { lp.DropNote(e.job.ID) }) })
	}
}

// awaitRestored gives the panes of the last hub the time to come back, and to bring their jobs.
func (h *Hub) awaitRestored(ctx context.Context, found func() bool) {
	ctx, cancel := context.WithTimeout(ctx, restorePatience)
	defer cancel()
	since := time.Now()
	for _, lp := range h.livePanes() {
		if lp.restored.Load() {
			lp.want()
		}
	}
	for _, lp := range h.livePanes() {
		for next := lp.Next(); !found() && lp.restored.Load() && lp.open() && !lp.failedSince(since) && ctx.Err() == nil; next = lp.Next() {
			select {
			case <-next:
			case <-ctx.Done():
			}
		}
	}
}

func (lp *livePane) failedSince(t time.Time) bool {
	failed := lp.failed.Load()
	return failed != nil && failed.began.After(t)
}
