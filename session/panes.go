package session

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"

	"tandem/session/approval"
	"tandem/session/internal/conn"
	"tandem/session/internal/pane"
	"tandem/session/internal/tmux"
)

const (
	// MaxPanes is how many panes may be open.
	MaxPanes = 256
	// keptClosed is how many closed panes still answer with their reason.
	keptClosed = 256
	// keptScrollback is how many of those can still be scrolled.
	keptScrollback = 8
	// A pane has this size while nobody looks at it.
	defaultCols, defaultRows = 120, 32
	// killTime is how long the end of a tmux session is waited for.
	killTime = 3 * time.Second
	// typingTime is how long after a key floods in other panes are held back.
	typingTime = 500 * time.Millisecond
)

// opening is how a pane is to be opened.
type opening struct {
	host, jump string
	// openedBy is an agent's name, or empty for the operator.
	openedBy string
	private  bool
	// fixed is the size that an agent asked for, or zero.
	fixed [2]int
	// earlier, if set, is a tmux session to attach to, and adopted says that Tandem did not make it.
	earlier *savedPane
	adopted bool
}

// livePane is a pane with what the hub knows about it.
type livePane struct {
	*pane.Pane
	opening
	hub    *Hub
	id     string
	opened time.Time
	// ctx ends with the pane.
	ctx      context.Context
	stopDial context.CancelFunc
	outage
	// leftRunning says that the pane was closed and its tmux session was not.
	leftRunning atomic.Bool
	// wired is nil until the login is done.
	wired atomic.Pointer[wiring]
	// typedRow is the activity row of the typed command that runs.
	typedRow atomic.Int64
	// sizer is the operator who typed here last, and entered counts the operator's lines.
	sizer   atomic.Pointer[Operator]
	entered atomic.Int64
	// lastRun is the latest command that came through exec.
	lastRun atomic.Pointer[execution]
	// inherited is the command that the last hub left in the pane, if any.
	inherited atomic.Pointer[execution]
}

// wiring is the pane's latest connection. A restored pane starts with only its target.
type wiring struct {
	link conn.Link
	// tmux is nil, and target zero, for a plain PTY.
	tmux   *tmux.Session
	target tmux.Target
}

// addPane makes a pane that is starting, and logs in behind it. With reuse, a pane that this accepts
// is returned instead: the newest one, found and made under one lock so that calls that race agree.
func (h *Hub) addPane(o opening, reuse func(*livePane) bool) (lp *livePane, reused bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, lp := range slices.Backward(h.panes) {
		if reuse != nil && !slices.Contains(h.closed, lp) && reuse(lp) {
			return lp, true, nil
		}
	}
	if h.ctx.Err() != nil {
		return nil, false, context.Cause(h.ctx)
	}
	if len(h.panes) >= MaxPanes {
		return nil, false, Errorf(CodeLimitReached, "%d panes are open, which is the limit; close one first", MaxPanes)
	}
	lp = &livePane{opening: o, hub: h, id: "p" + strings.ToLower(rand.Text()[:7]), opened: time.Now()}
	cols, rows := defaultCols, defaultRows
	if o.fixed != [2]int{} {
		cols, rows = o.fixed[0], o.fixed[1]
	}
	lp.Pane = pane.New(cols, rows, lp)
	lp.ctx, lp.stopDial = context.WithCancel(h.ctx)
	lp.wanted = make(chan struct{}, 1)
	h.panes = append(h.panes, lp)
	if e := o.earlier; e != nil {
		lp.recall(*e)
		h.work.Go(func() { lp.reconnect(nil) })
	} else {
		h.work.Go(lp.dial)
	}
	h.notify()
	return lp, false, nil
}

// recall makes a new pane the one that was saved or, without an id, one for that session.
func (lp *livePane) recall(e savedPane) {
	if e.ID != "" {
		lp.id, lp.opened = e.ID, e.Opened
	} else {
		lp.want()
	}
	lp.restored.Store(true)
	lp.wired.Store(&wiring{target: e.Tmux})
	lp.Recall(e.Memory)
	lp.TakeOver(e.TakenOver)
}

func (h *Hub) livePanes() []*livePane {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.panes)
}

// findPane returns an open or lately closed pane, or nil.
func (h *Hub) findPane(id string) *livePane {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, list := range [][]*livePane{h.panes, h.closed} {
		if i := slices.IndexFunc(list, func(lp *livePane) bool { return lp.id == id }); i >= 0 {
			return list[i]
		}
	}
	return nil
}

func (lp *livePane) open() bool { return lp.Info().End == nil }

func (lp *livePane) info() PaneInfo {
	in := lp.Info()
	info := PaneInfo{
		ID: lp.id, Host: lp.host, State: string(in.State), WaitingFor: string(in.Hint), Shell: in.Shell.Name(),
		User: in.User, Dir: in.Dir, Home: in.Home, OpenedBy: lp.openedBy, Driver: in.Driver, TakenOver: in.TakenOver,
		Private: lp.private, Command: in.Current.Text, Started: in.Current.Started, LastExit: in.Last.Exit,
		Finished: in.Finished, Opened: lp.opened, LastActivity: in.Active,
	}
	if w := lp.wired.Load(); w != nil {
		info.TmuxSession = w.target.Name
	}
	if in.State == pane.Reconnecting {
		info.CloseReason = lp.trouble()
	}
	if in.End != nil {
		info.CloseReason = in.End.Error()
	}
	return info
}

// tmuxFate says what closing a pane does to its tmux session.
type tmuxFate bool

const keepTmux, killTmux tmuxFate = true, false

// usualFate spares a session that Tandem did not make.
func (lp *livePane) usualFate() tmuxFate { return tmuxFate(lp.adopted) }

// close ends a pane on purpose, and takes it off the operator's screen.
func (lp *livePane) close(why *Error, fate tmuxFate) {
	lp.leftRunning.Store(fate == keepTmux || lp.Info().State == pane.Reconnecting)
	lp.CloseAfter(&pane.End{Cause: why}, func() {
		if w := lp.wired.Load(); w != nil && w.tmux != nil && fate == killTmux {
			ctx, cancel := context.WithTimeout(context.Background(), killTime)
			defer cancel()
			if !w.tmux.Kill(ctx) {
				lp.leftRunning.Store(true)
			}
		}
	})
	lp.hub.dropPane(lp)
}

func (h *Hub) dropPane(lp *livePane) {
	h.mu.Lock()
	h.panes = slices.DeleteFunc(h.panes, func(other *livePane) bool { return other == lp })
	h.mu.Unlock()
	h.notify()
}

// Changed implements pane.Watcher.
func (lp *livePane) Changed() { lp.hub.notify() }

// keystroke is where and when an operator last typed.
type keystroke struct {
	pane *livePane
	at   time.Time
}

// Yields implements pane.Watcher. tmux may not pass the wait on to the program, and only fall behind.
func (lp *livePane) Yields() bool {
	last := lp.hub.lastKey.Load()
	return last != nil && last.pane != lp && time.Since(last.at) < typingTime && lp.wired.Load().tmux == nil
}

// Ran implements pane.Watcher. A command that came through exec is recorded by its action.
func (lp *livePane) Ran(c pane.Command) {
	if c.Typed && !lp.private {
		lp.recordTyped(c)
	}
}

// Ended implements pane.Watcher. A pane that failed stays on the screen, so that the operator can
// read why, unless it is an agent's that never opened: the agent is told.
func (lp *livePane) Ended(end *pane.End) {
	h := lp.hub
	lp.stopDial()
	lp.Remember()
	h.mu.Lock()
	h.closed = append(h.closed, lp)
	if old := len(h.closed) - keptScrollback - 1; old >= 0 {
		defer h.closed[old].Screen.Write([]byte(ansi.EraseEntireDisplay))
	}
	h.closed = slices.Delete(h.closed, 0, max(len(h.closed)-keptClosed, 0))
	for _, id := range h.agents {
		delete(id.seen, lp.id)
		delete(id.seenInside, lp.id)
	}
	h.mu.Unlock()
	_, onPurpose := errors.AsType[*Error](end.Cause)
	// A shell that exits before its first prompt has usually printed why.
	exited := end.Cause == nil && lp.Info().Shell != ""
	if onPurpose || exited || lp.openedBy != "" && (lp.wired.Load() == nil || lp.adopting()) {
		h.dropPane(lp)
	}
	h.notify()
}

var errOvertaken = errors.New("the pane moved on")

// waitWhile waits for a request's answer, and withdraws it with errOvertaken once the pane has
// changed so that it no longer holds.
func (lp *livePane) waitWhile(ctx context.Context, ticket *approval.Ticket, holds func() bool) (approval.Answer, error) {
	for next := lp.Next(); holds(); next = lp.Next() {
		select {
		case <-next:
		case <-ticket.Done():
			return ticket.Wait(ctx)
		case <-ctx.Done():
			return ticket.Wait(ctx)
		}
	}
	ticket.Withdraw(errOvertaken)
	return ticket.Wait(ctx)
}

// expirePanes closes the panes whose time is up. Private panes are the operator's own affair.
func (h *Hub) expirePanes() {
	settings := h.rules.Config()
	idle, limit := settings.IdleTimeout.Duration, settings.DurationCap.Duration
	for _, lp := range h.livePanes() {
		switch info := lp.Info(); {
		case lp.private || info.End != nil:
		case limit > 0 && time.Since(lp.opened) >= limit:
			h.spawn(func() { lp.close(Errorf(CodeDurationCap, "it reached duration_cap (%s)", limit), lp.usualFate()) })
		case idle > 0 && (info.State == pane.Ready || info.State == pane.Reconnecting && info.Current.Text == "") && time.Since(info.Active) >= idle:
			h.spawn(func() { lp.close(Errorf(CodeIdleTimeout, "it was unused for idle_timeout (%s)", idle), lp.usualFate()) })
		}
	}
}
