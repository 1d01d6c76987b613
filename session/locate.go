package session

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tandem/session/host"
	"tandem/session/internal/conn"
	"tandem/session/internal/pane"
	"tandem/session/job"
)

// Where names a pane as a tool's arguments do.
type Where struct {
	// Session is a pane's id, or a host's alias for the agent's own pane there.
	Session string
	// Console means the agent's active pane instead, which must be on Connection if that is given.
	Console    bool
	Connection string
}

// find returns the pane that is meant, which may have closed, and its host. The pane is nil where
// one would have to be opened.
func (a *Agent) find(w Where) (*livePane, string, error) {
	if w.Console {
		return a.findActive(w.Connection)
	}
	if lp := a.hub.findPane(w.Session); lp != nil && a.sees(lp) {
		return lp, lp.host, nil
	}
	for _, lp := range slices.Backward(a.hub.livePanes()) {
		if a.owns(lp, w.Session) && a.sees(lp) && lp.open() {
			return lp, lp.host, nil
		}
	}
	if a.reaches(w.Session) {
		return nil, w.Session, nil
	}
	aliases, _ := a.Hosts()
	return nil, "", Errorf(CodeUnknownSession, "there is no session or host %.80q; the sessions are: %s; the hosts, which also serve as a session_id, are: %s",
		w.Session, a.offerPanes(), offer(aliases))
}

func (a *Agent) offerPanes() string {
	var ids []string
	for _, info := range a.Panes() {
		ids = append(ids, info.ID+" ("+info.Host+")")
	}
	return offer(ids)
}

func (a *Agent) owns(lp *livePane, alias string) bool {
	return lp.host == alias && lp.openedBy == a.id.name
}

// HasConsole reports whether the agent has an active pane, or had one.
func (a *Agent) HasConsole() bool { return a.active() != nil }

func (a *Agent) active() *livePane {
	a.hub.mu.Lock()
	defer a.hub.mu.Unlock()
	if lp := a.id.active; lp != nil && a.sees(lp) {
		return lp
	}
	return nil
}

func (a *Agent) findActive(connection string) (*livePane, string, error) {
	lp := a.active()
	if connection == "" {
		if lp == nil {
			return nil, "", Errorf(CodeUnknownSession, "you have no active console; call SshConsoleEnsure with a connection_id from SshListConnections")
		}
		return lp, lp.host, nil
	}
	alias, err := a.AliasOf(connection)
	switch {
	case err != nil || lp == nil || !lp.open():
		return nil, alias, err
	case lp.host != alias:
		return nil, alias, Errorf(CodeConnectionMismatch,
			"your active console is on %s (%s); use that, or call SshConsoleEnsure with force_replace to change", host.ID(lp.host), lp.host)
	}
	return lp, alias, nil
}

// findOpen is find for a pane that must be open already.
func (a *Agent) findOpen(w Where) (*livePane, error) {
	lp, alias, err := a.find(w)
	switch {
	case err != nil:
		return nil, err
	case lp == nil && w.Console:
		return nil, Errorf(CodeUnknownSession, "you have no console on %s; call SshConsoleEnsure first", alias)
	case lp == nil:
		return nil, Errorf(CodeUnknownSession, "you have no pane on %s; the sessions are: %s", alias, a.offerPanes())
	}
	return lp, lp.failure()
}

// ensure returns the pane that find gave, or else opens the agent's own, once it has logged in.
func (p *Permit) ensure(ctx context.Context, lp *livePane, o opening, console bool) (_ *livePane, reused bool, err error) {
	a := p.agent
	if reused = lp != nil; !reused {
		if err := a.barred(); err != nil {
			return nil, false, err
		}
		o.openedBy = a.id.name
		if lp, reused, err = p.hub.addPane(o, func(lp *livePane) bool { return a.owns(lp, o.host) }); err != nil {
			return nil, false, err
		}
	}
	if err := p.awaitLogin(ctx, lp, !reused); err != nil {
		return nil, false, err
	}
	if console {
		p.hub.mu.Lock()
		a.id.active = lp
		p.hub.mu.Unlock()
	}
	return lp, reused, nil
}

// awaitLogin waits until a pane has a shell or, for a while, until it has its link again. The job is
// pending while the operator is asked something. A pane that is this job's own goes with it, if it is
// taken back before then.
func (p *Permit) awaitLogin(ctx context.Context, lp *livePane, own bool) error {
	p.subject.pane = lp.id
	if !lp.awaitsLink() {
		return lp.failure()
	}
	since, patience := time.Now(), linkPatience
	if lp.restored.Load() {
		patience = restorePatience
	}
	var expired <-chan time.Time
	lp.want()
	before, _ := p.job.State()
	for phase := before.Phase; ; {
		next, want := lp.Next(), before.Phase
		waits := lp.awaitsLink()
		if waits && p.hub.loginAsks(lp.host) {
			want, expired, patience = job.Pending, nil, restorePatience
		} else if expired == nil && lp.wired.Load() != nil {
			expired = time.After(patience)
		}
		if want != phase {
			phase = want
			cmp.Or(p.parent, p.job).Enter(phase)
		}
		switch {
		case ctx.Err() != nil:
			if own {
				lp.close(Errorf(CodeClosed, "the agent took its call back"), killTmux)
			}
			return context.Cause(ctx)
		case !waits:
			return lp.failure()
		case lp.failedSince(since):
			return lp.disconnected()
		}
		select {
		case <-next:
		case <-ctx.Done():
		case <-expired:
			return lp.disconnected()
		}
	}
}

func (lp *livePane) awaitsLink() bool {
	state := lp.Info().State
	return state == pane.Reconnecting || state != pane.Closed && lp.wired.Load() == nil
}

// link logs in beside the panes. The job is pending while the operator is asked something.
func (p *Permit) link(ctx context.Context, target conn.Target) (conn.Link, error) {
	return p.hub.pool.Link(ctx, target, p.hub.asker(target.Alias, p.agent.id.name, "", func(pending bool) {
		if pending {
			p.job.Enter(job.Pending)
		} else {
			p.job.Enter(job.Preparing)
		}
	}))
}
