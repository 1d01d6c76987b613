package session

import (
	"context"
	"errors"

	"tandem/session/approval"
	"tandem/session/host"
	"tandem/session/internal/conn"
	"tandem/session/internal/pane"
	"tandem/session/internal/tmux"
)

// dial logs in and starts the pane's shell, or closes the pane with the reason.
func (lp *livePane) dial() {
	defer lp.Survive()
	link, err := lp.hub.pool.Link(lp.ctx, conn.Target{Alias: lp.host, Jump: lp.jump}, lp.hub.asker(lp.host, lp.openedBy, lp.id, nil))
	if err != nil {
		lp.Close(&pane.End{Cause: err})
		return
	}
	w, session, err := lp.startShell(lp.ctx, link)
	if err != nil {
		lp.Close(&pane.End{Cause: err})
		return
	}
	lp.wire(link, session, w, killTmux, lp.Start)
}

// wire gives the pane a terminal through connect. If the pane has closed meanwhile, the terminal's
// session meets that fate.
func (lp *livePane) wire(link conn.Link, session *tmux.Session, w pane.Wiring, fate tmuxFate, connect func(pane.Wiring) bool) {
	h, wired := lp.hub, &wiring{link: link, tmux: session}
	if session != nil {
		wired.target = session.Target()
		session.OnResize(lp.Resized)
	}
	if before := lp.wired.Swap(wired); !lp.private && (before == nil || before.link == nil) {
		cols, rows := lp.Screen.Size()
		w.Recorder = h.recordings.Start(lp.id, lp.host, cols, rows)
	}
	// It is saved before anyone can use it.
	lp.Remember()
	lp.restored.Store(false)
	if connect(w) {
		if h.hostList.refresh(h) {
			h.notify()
		}
		return
	}
	if session != nil && fate == killTmux && h.ctx.Err() == nil {
		ctx, cancel := context.WithTimeout(context.Background(), killTime)
		defer cancel()
		session.Kill(ctx)
	}
	w.Terminal.Close()
	if w.Recorder != nil {
		w.Recorder.Close()
	}
}

// startShell picks the transport: tmux where it is wanted and starts, else a PTY.
func (lp *livePane) startShell(ctx context.Context, link conn.Link) (pane.Wiring, *tmux.Session, error) {
	settings := lp.hub.rules.Config().Host(lp.host)
	cols, rows := lp.Screen.Size()
	if settings.Raw || lp.private {
		term, err := link.Terminal(ctx, "", cols, rows)
		return pane.Wiring{Terminal: term, Raw: true}, nil, err
	}
	boot := lp.Hooks().Boot(lp.hub.id)
	// A start-up file that execs tmux ends a shell in tmux. Many look at TERM first, so the second try
	// has tmux's own. The third is on a plain PTY.
	if settings.Persist && lp.host != host.Local && lp.earlyExits < 2 {
		o := tmux.Options{Name: tmux.SessionName(lp.host), Script: boot, Cols: cols, Rows: rows}
		if lp.earlyExits > 0 {
			o.Term = "screen-256color"
		}
		session, err := lp.hub.tmux.Open(ctx, link, o)
		if !errors.Is(err, tmux.ErrUnavailable) {
			return pane.Wiring{Terminal: session, Tmux: true}, session, err
		}
	}
	term, err := link.Terminal(ctx, conn.ShellCommand(boot), cols, rows)
	return pane.Wiring{Terminal: term}, nil, err
}

var questionKinds = map[conn.QuestionKind]approval.Kind{
	conn.HostKey: approval.HostKey, conn.Secret: approval.Secret, conn.Text: approval.Question,
}

// asker puts a login's questions in the operator's queue. The calls that wait for that host are
// pending meanwhile; one that has no pane learns of it through pending.
func (h *Hub) asker(alias, agent, paneID string, pending func(bool)) conn.Ask {
	return func(ctx context.Context, q conn.Question) (string, error) {
		if q.Kind == conn.Elsewhere {
			defer h.loginWaits(alias, pending)()
			<-ctx.Done()
			return "", context.Cause(ctx)
		}
		request := approval.Request{Kind: questionKinds[q.Kind], Agent: agent, Host: q.Host, Text: q.Prompt}
		if q.Kind != conn.Text {
			request.Pane = paneID
		}
		ticket, err := h.queue.Add(request, h.rules.Config().ApprovalTimeout.Duration)
		if err != nil {
			return "", err
		}
		defer h.loginWaits(alias, pending)()
		answer, err := ticket.Wait(ctx)
		if err == nil && answer.Choice == approval.Deny {
			err = errors.New("the operator declined")
		}
		if err == nil && q.Kind == conn.HostKey {
			h.recordOperator("trusts the host key: "+q.Prompt, q.Host)
		}
		return answer.Text, err
	}
}

// loginWaits has the calls for a host pending, until done.
func (h *Hub) loginWaits(alias string, pending func(bool)) (done func()) {
	if pending == nil {
		pending = func(bool) {}
	}
	h.countLogin(alias, 1)
	pending(true)
	return func() {
		pending(false)
		h.countLogin(alias, -1)
	}
}

func (h *Hub) countLogin(alias string, change int) {
	h.mu.Lock()
	if h.logins[alias] += change; h.logins[alias] == 0 {
		delete(h.logins, alias)
	}
	h.mu.Unlock()
	for _, lp := range h.livePanes() {
		if lp.host == alias {
			lp.Touch()
		}
	}
}

func (h *Hub) loginAsks(alias string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.logins[alias] > 0
}
