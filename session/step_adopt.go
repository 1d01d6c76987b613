package session

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"tandem/session/host"
	"tandem/session/internal/conn"
	"tandem/session/internal/pane"
	"tandem/session/internal/tmux"
	"tandem/session/shell"
)

// Adopt is the step of opening a pane on a tmux session that exists.
type Adopt struct {
	Host, Jump, Name string

	lp      *livePane
	earlier savedPane
}

func (s *Adopt) prepare(ctx context.Context, p *Permit) ([]claim, error) {
	a, text := p.agent, "attach to the tmux session "+s.Name
	if err := a.checkRoute(s.Host, s.Jump); err != nil {
		return nil, err
	}
	if s.Host == host.Local || !isSessionName(s.Name) {
		return nil, Errorf(CodeInvalidArguments, "tmux_session must be the name of a session on an SSH host, without a window or pane")
	}
	panes := p.hub.livePanes()
	if i := slices.IndexFunc(panes, s.shows); i >= 0 {
		s.lp = panes[i]
	}
	if err := errors.Join(p.about(subject{host: s.Host, text: text, acts: s.lp == nil}), a.barred()); err != nil || s.lp != nil {
		return nil, err
	}
	link, err := p.link(ctx, conn.Target{Alias: s.Host, Jump: s.Jump})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, found := range tmux.Sessions(ctx, link) {
		if names = append(names, found.Name); found.Name == s.Name {
			s.earlier = savedPane{Tmux: found, Adopted: true}
		}
	}
	if !s.earlier.Adopted {
		return nil, Errorf(CodeUnknownSession, "%s has no tmux session %.80q; its sessions are: %s", s.Host, s.Name, offer(names))
	}
	for _, lp := range panes {
		// Two panes on one shell would each take the other's marks for text.
		if w := lp.wired.Load(); w != nil && lp.open() && w.target.SameSession(s.earlier.Tmux) &&
			(lp.host == s.Host || w.link != nil && w.link.Fingerprint() == link.Fingerprint()) {
			if s.lp = lp; !a.sees(lp) {
				return nil, Errorf(CodePaneBusy, "that session is open in a pane that you cannot use")
			}
			return nil, nil
		}
	}
	for _, entry := range p.hub.saved.list() {
		if entry.Detached && entry.Host == s.Host && entry.Tmux.SameSession(s.earlier.Tmux) {
			s.earlier = savedPane{Tmux: entry.Tmux, Memory: entry.Memory}
			return nil, nil
		}
	}
	return []claim{{host: s.Host, text: text, insist: "lets the agent read and type in a tmux session that Tandem did not make"}}, nil
}

func isSessionName(name string) bool {
	return !strings.ContainsFunc(name, unicode.IsControl) && !strings.ContainsAny(name, ":.") && !strings.HasPrefix(name, "$")
}

func (s *Adopt) shows(lp *livePane) bool {
	w := lp.wired.Load()
	return lp.host == s.Host && w != nil && w.target.Name == s.Name
}

// Adopt opens the pane, or returns the one that has that session already.
func (p *Permit) Adopt(ctx context.Context, s *Adopt) (_ Pane, err error) {
	if err := p.take(s); err != nil {
		return Pane{}, err
	}
	lp := s.lp
	if lp == nil {
		if err := p.begin(); err != nil {
			return Pane{}, err
		}
		o := opening{host: s.Host, jump: s.Jump, openedBy: p.agent.id.name, adopted: s.earlier.Adopted, earlier: &s.earlier}
		if lp, _, err = p.hub.addPane(o, s.shows); err != nil {
			return Pane{}, err
		}
	}
	if err := p.awaitLogin(ctx, lp, false); err != nil {
		return Pane{}, err
	}
	lp.awaitFirstPrompt(ctx)
	return Pane{p.agent, lp}, lp.failure()
}

// idlesWithoutHooks reports whether what ran when a session was adopted has since ended, and left
// its shell at a prompt.
func (lp *livePane) idlesWithoutHooks(ctx context.Context) bool {
	w, info := lp.wired.Load(), lp.Info()
	if w.tmux == nil || info.Shell != "" || info.State != pane.Running || !shell.IsPrompt(lp.Screen.CursorLine()) {
		return false
	}
	foreground, err := tmux.Probe(ctx, w.link, w.target)
	return err == nil && shell.IsShell(foreground)
}
