package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tandem/session/audit"
	"tandem/session/internal/pane"
	"tandem/session/job"
	"tandem/session/risk"
)

// Step is one thing that an action does. Each has a method of Permit that does it.
type Step interface {
	// prepare finds the pane or host, waits for its turn, and returns what the gate must judge.
	prepare(context.Context, *Permit) ([]claim, error)
}

// Permit lets an action's work take the steps that the gate has cleared, each once, and no others.
// It belongs to the job's goroutine.
type Permit struct {
	agent   *Agent
	hub     *Hub
	job     *job.Job
	action  Action
	started time.Time
	// cleared is the steps that have passed the gate and are not yet taken.
	cleared []Step
	// approved is what the operator has said yes to, and edited their replacement for it.
	approved []claim
	edited   string
	// abandon, if set, tidies up after an action that failed.
	abandon func()
	// sites are the machines whose files it has open.
	sites []*site
	// A row of a group has a parent, and onAsking to call when its command stops or goes on.
	parent   *job.Job
	onAsking func()

	subject   subject
	class     risk.Class
	decidedBy string
	// begun says that the start of the action is in the audit log.
	begun bool
	row   int
	// outcome, if set, says more than "done".
	outcome string
	failed  bool
	exit    *int
	// doing is what the list of agents shows. The hub's lock guards it.
	doing string
}

// subject is what an action is about, for the logs.
type subject struct {
	host, pane string
	place      pane.Place
	text       string
	// acts is false for looking, which stays out of the activity log.
	acts bool
	// quiet keeps it out of the activity log unless it waits or fails: the pane shows it there.
	quiet bool
}

// about says what the action is about, as far as is known yet.
func (p *Permit) about(s subject) error {
	p.subject = s
	p.job.SetHost(s.host)
	if !s.acts {
		return nil
	}
	if p.action.LooksOnly {
		return fmt.Errorf("%s has declared that it only looks, and may not take this step", p.action.Tool)
	}
	first, _, _ := strings.Cut(s.text, "\n")
	p.hub.mu.Lock()
	defer p.hub.mu.Unlock()
	if id := p.agent.id; !slices.Contains(id.doing, p) {
		id.doing = append(id.doing, p)
	}
	p.doing = strings.TrimPrefix(fmt.Sprintf("%s: %.200s", s.host, first), ": ")
	return nil
}

// clear takes all the steps through the gate.
func (p *Permit) clear(ctx context.Context) error {
	var claims []claim
	for _, step := range p.action.Steps {
		more, err := step.prepare(ctx, p)
		if err != nil {
			return err
		}
		claims = append(claims, more...)
	}
	if err := p.decide(ctx, claims); err != nil {
		return err
	}
	p.cleared = slices.Clone(p.action.Steps)
	return p.enter(ctx, job.Running)
}

func (p *Permit) enter(ctx context.Context, phase job.Phase) error {
	if !p.job.Enter(phase) {
		return context.Cause(ctx)
	}
	return nil
}

// take uses up a step.
func (p *Permit) take(step Step) error {
	i := slices.Index(p.cleared, step)
	if i < 0 {
		return errors.New("this step has not passed the gate")
	}
	p.cleared = slices.Delete(p.cleared, i, i+1)
	return nil
}

// begin writes the action down. It must succeed before anything is changed.
func (p *Permit) begin() error {
	if err := p.hub.record(p.entry("start")); err != nil {
		return Errorf(CodeAuditFailed, "nothing was done, because the audit log cannot be written: %v; ask the operator to mend that", err)
	}
	p.begun = true
	if !p.subject.quiet || p.row != 0 {
		p.show("running", true)
	}
	return nil
}

func (p *Permit) entry(event string) audit.Entry {
	s := p.subject
	return audit.Entry{
		Event: event, Who: p.agent.id.name, Agent: true, Tool: p.action.Tool, Job: p.job.ID, Host: s.host, Pane: s.pane,
		User: s.place.User, Dir: s.place.Dir, Text: s.text, Class: p.class.String(), DecidedBy: p.decidedBy,
	}
}

// show puts the action in the activity log, or brings its row up to date.
func (p *Permit) show(outcome string, running bool) {
	s := p.subject
	row := Activity{
		ID: p.row, Time: p.started, Agent: p.agent.id.name, Host: s.host, Pane: s.pane, Text: s.text,
		Outcome: outcome, Running: running, Failed: p.failed,
	}
	if state, _ := p.job.State(); !running && (p.begun || !s.acts) {
		row.Duration = time.Since(state.Since)
	}
	p.row = p.hub.activity.put(row)
	p.hub.notify()
}

// conclude records how the action ended.
func (p *Permit) conclude(err error) {
	for _, s := range p.sites {
		s.close()
	}
	entry := p.entry("end")
	if p.outcome == "" {
		p.outcome = "done"
	}
	entry.Outcome, entry.ExitCode, entry.DurationMS = p.outcome, p.exit, time.Since(p.started).Milliseconds()
	if err != nil {
		if p.abandon != nil {
			p.abandon()
		}
		failure := Explain(err)
		p.outcome, p.failed = strings.ReplaceAll(string(failure.Code), "_", " "), true
		entry.Outcome = string(failure.Code) + ": " + failure.Message
		// One call counts once, however many rows it has.
		if (failure.Code == CodeCommandRejected || failure.Code == CodeReadOnly) && p.parent == nil {
			p.agent.noteRefusal()
		}
	}
	switch {
	case !p.subject.acts:
		entry.Event = "look"
	case !p.begun && err != nil:
		entry.Event = "refused"
	}
	// It has happened by now, whether or not this can be written.
	_ = p.hub.record(entry)
	if !p.subject.acts {
		if p.row != 0 {
			p.show(p.outcome, false)
		}
		return
	}
	p.hub.mu.Lock()
	p.agent.id.doing = slices.DeleteFunc(p.agent.id.doing, func(other *Permit) bool { return other == p })
	p.hub.mu.Unlock()
	if !p.subject.quiet || p.row != 0 || err != nil {
		p.show(p.outcome, false)
	}
	p.hub.notify()
}
