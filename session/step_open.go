package session

import (
	"context"
	"strings"
	"time"

	"tandem/session/host"
	"tandem/session/internal/pane"
)

// firstPromptTime is how long the opening of a pane waits for its shell's start-up files.
const firstPromptTime = 10 * time.Second

// Open is the step of opening a pane.
type Open struct {
	// Host is an alias, and Jump a comma list of aliases to reach it through.
	Host, Jump string
	// Console makes it the agent's active pane, and reuses the one it has. Host is then a connection
	// id. Replace closes an active pane on another host.
	Console, Replace bool
	// Cols and Rows fix the size of a new pane.
	Cols, Rows *int

	alias    string
	lp       *livePane
	replaced *Close
}

func (s *Open) prepare(ctx context.Context, p *Permit) (claims []claim, err error) {
	a := p.agent
	if s.alias = s.Host; s.Console {
		s.lp, s.alias, err = a.findActive(s.Host)
	} else {
		err = a.checkRoute(s.Host, s.Jump)
	}
	if err != nil && s.Replace && Explain(err).Code == CodeConnectionMismatch {
		s.replaced = &Close{Where: Where{Console: true}}
		claims, err = s.replaced.prepare(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	if err := p.about(subject{host: s.alias, text: "open a pane", acts: s.lp == nil}); err != nil {
		return nil, err
	}
	return claims, a.barred()
}

// checkRoute fails unless the agent may reach a host, and each hop of a comma list.
func (a *Agent) checkRoute(alias, jump string) error {
	if !a.reaches(alias) {
		return a.unknownHost(alias)
	}
	for hop := range strings.SplitSeq(jump, ",") {
		if jump != "" && (!a.reaches(hop) || hop == host.Local) {
			return a.unknownHost(hop)
		}
	}
	return nil
}

// Open opens the pane, and waits a while for its prompt.
func (p *Permit) Open(ctx context.Context, s *Open) (_ Pane, reused bool, err error) {
	if err := p.take(s); err != nil {
		return Pane{}, false, err
	}
	if s.lp == nil {
		if err := p.begin(); err != nil {
			return Pane{}, false, err
		}
	}
	o := opening{host: s.alias, jump: s.Jump, openedBy: p.agent.id.name}
	if s.Cols != nil || s.Rows != nil {
		o.fixed = [2]int{valueOr(s.Cols, defaultCols), valueOr(s.Rows, defaultRows)}
	}
	lp := s.lp
	if s.Console {
		lp, reused, err = p.ensure(ctx, lp, o, true)
	} else if lp, _, err = p.hub.addPane(o, nil); err == nil {
		err = p.awaitLogin(ctx, lp, true)
	}
	if err != nil {
		return Pane{}, false, err
	}
	if s.replaced != nil {
		s.replaced.lp.close(Errorf(CodeConnectionChange, "the console moved to %s", s.alias), s.replaced.lp.usualFate())
	}
	lp.awaitFirstPrompt(ctx)
	return Pane{p.agent, lp}, reused, lp.failure()
}

func (lp *livePane) awaitFirstPrompt(ctx context.Context) {
	if lp.Info().State == pane.Starting {
		ctx, cancel := context.WithTimeout(ctx, firstPromptTime)
		defer cancel()
		_ = lp.AwaitReady(ctx, true)
	}
}

func valueOr(given *int, usual int) int {
	if given != nil {
		return *given
	}
	return usual
}

// Close is the step of closing a pane.
type Close struct {
	Where
	// KeepTmux leaves the shell running in tmux.
	KeepTmux bool

	lp *livePane
}

func (s *Close) prepare(_ context.Context, p *Permit) (_ []claim, err error) {
	if s.lp, err = p.agent.findOpen(s.Where); err != nil {
		return nil, err
	}
	info, me := s.lp.Info(), p.agent.id.name
	c := claim{host: s.lp.host, pane: s.lp, place: info.Place, text: "close the pane"}
	if err := p.about(subject{host: c.host, pane: s.lp.id, place: c.place, text: c.text, acts: true}); err != nil {
		return nil, err
	}
	switch {
	case info.TakenOver:
		return nil, explainBusy(&pane.Busy{Reason: pane.TakenOver})
	case s.lp.openedBy != me:
		c.insist = "closes a pane that " + nameOf(s.lp.openedBy) + " opened"
	case s.lp.adopted && !s.KeepTmux:
		c.insist = "ends a tmux session that Tandem did not make"
	case info.State == pane.Running && info.Current.Agent != me && !s.lp.adopted:
		c.insist = "ends what " + nameOf(info.Current.Agent) + " is running: " + clip(info.Current.Text)
	case (info.State == pane.Typing || info.Nested()) && info.Driver != me:
		c.insist = "closes a pane that " + nameOf(info.Driver) + " is using"
	default:
		return nil, p.agent.barred()
	}
	return []claim{c}, nil
}

func nameOf(agent string) string {
	if agent == pane.Operator {
		return "the operator"
	}
	return agent
}

// Close closes the pane, and returns what it was, with its tmux session if that lives on.
func (p *Permit) Close(s *Close) (PaneInfo, error) {
	if err := p.take(s); err != nil {
		return PaneInfo{}, err
	}
	if s.lp.Info().TakenOver {
		return PaneInfo{}, explainBusy(&pane.Busy{Reason: pane.TakenOver})
	}
	if err := p.begin(); err != nil {
		return PaneInfo{}, err
	}
	s.lp.close(Errorf(CodeClosed, "%s disconnected it", p.agent.id.name), tmuxFate(s.KeepTmux))
	info := Pane{p.agent, s.lp}.Info()
	if !s.lp.leftRunning.Load() {
		info.TmuxSession = ""
	}
	return info, nil
}
