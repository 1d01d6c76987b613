package session

import (
	"context"
	"strings"
	"time"

	"tandem/session/internal/conn"
	"tandem/session/job"
)

// routeTo returns the way to the host of a pane's id or an alias. It opens no pane.
func (a *Agent) routeTo(session string) (conn.Target, error) {
	lp, alias, err := a.find(Where{Session: session})
	if lp == nil {
		return conn.Target{Alias: alias}, err
	}
	return conn.Target{Alias: alias, Jump: lp.jump}, nil
}

// lookBeside logs in for a step that runs a script of Tandem's own, which only looks. Unlike a look
// at a pane, it has a row in the activity log: the step must call looked at its end.
func (p *Permit) lookBeside(ctx context.Context, session, text string) (conn.Link, error) {
	target, err := p.agent.routeTo(session)
	if err != nil {
		return nil, err
	}
	if err := p.about(subject{host: target.Alias, text: text}); err != nil {
		return nil, err
	}
	p.show(job.Running.Status(), true)
	if err := p.agent.barred(); err != nil {
		return nil, err
	}
	if p.hub.rules.Config().Host(target.Alias).Raw {
		return nil, Errorf(CodeInvalidArguments, "%s has no shell to run %s beside its panes; type its own commands in a pane", target.Alias, p.action.Tool)
	}
	return p.link(ctx, target)
}

// looked completes the row that lookBeside made, if it came so far.
func (p *Permit) looked(err error) {
	if p.row == 0 {
		return
	}
	s := p.subject
	row := Activity{
		ID: p.row, Time: p.started, Agent: p.agent.id.name, Host: s.host, Text: s.text, Outcome: "done", Duration: time.Since(p.started),
	}
	if err != nil {
		row.Outcome, row.Failed = strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(string(Explain(err).Code), "FS_"), "_", " ")), true
	}
	p.hub.activity.put(row)
	p.hub.notify()
}
