package session

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"tandem/session/internal/conn"
	"tandem/session/internal/pane"
	"tandem/session/internal/tmux"
)

const (
	// The pause between two attempts to reconnect doubles from the first to the longest.
	firstPause, longestPause = 250 * time.Millisecond, 15 * time.Second
	// wantedTime is how long after someone wanted a pane its login may ask the operator.
	wantedTime = 30 * time.Second
	// A call waits linkPatience for a pane that has lost its link, and restorePatience for one that
	// this hub has not reached yet.
	linkPatience, restorePatience = 2 * time.Second, 20 * time.Second
)

var (
	errUnwanted  = fmt.Errorf("%w, as nobody has wanted the pane yet; press a key in it", conn.ErrUnasked)
	errShellGone = errors.New("the shell was gone when the link came back: the host restarted, its tmux ended, or the shell exited")
)

// outage is how a pane's reconnection stands.
type outage struct {
	// wanted is filled, and wantedAt set, when someone needs the pane.
	wanted   chan struct{}
	wantedAt atomic.Int64
	failed   atomic.Pointer[failedAttempt]
	// restored says that the pane has an earlier session, which this hub has not reached yet.
	restored atomic.Bool
	// earlyExits counts the shells that ended in tmux before their first prompt.
	earlyExits int
}

type failedAttempt struct {
	began time.Time
	err   error
}

// adopting reports whether the pane is a new one, for a session that it has yet to reach.
func (lp *livePane) adopting() bool { return lp.restored.Load() && lp.earlier.ID == "" }

// want has a pane that is reconnecting try again now, and ask the operator if it must.
func (lp *livePane) want() {
	lp.wantedAt.Store(time.Now().UnixNano())
	wake(lp.wanted)
}

// Lost implements pane.Watcher.
func (lp *livePane) Lost(cause error) {
	lp.failed.Store(&failedAttempt{err: cause})
	lp.hub.spawn(func() { lp.reconnect(cause) })
}

// reconnect tries until the pane is back, or has closed.
func (lp *livePane) reconnect(cause error) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		select {
		case <-lp.wanted:
		default:
		}
		began := time.Now()
		err := lp.comeBack(cause)
		if err == nil || lp.ctx.Err() != nil {
			return
		}
		if lp.adopting() || lp.adopted && errors.Is(err, tmux.ErrGone) {
			lp.Close(&pane.End{Cause: err})
			return
		}
		lp.failed.Store(&failedAttempt{began, err})
		lp.Touch()
		retry := time.After(pause/2 + rand.N(pause/2))
		if errors.Is(err, conn.ErrAuth) || errors.Is(err, conn.ErrHostKeyUnknown) || errors.Is(err, conn.ErrHostKeyMismatch) {
			// Repeating a failed login gets an address banned.
			retry = nil
		}
		select {
		case <-lp.ctx.Done():
			return
		case <-retry:
		case <-lp.wanted:
			time.Sleep(time.Until(began.Add(firstPause)))
		}
	}
}

// comeBack logs in, and attaches to the pane's session or, where that is gone, starts a new shell.
func (lp *livePane) comeBack(cause error) error {
	h := lp.hub
	if err := h.rules.Fault(); err != nil {
		return err
	}
	if !h.hosts.Has(lp.host) && !strings.ContainsAny(lp.host, "@:") {
		return fmt.Errorf("%w to %s: it is no longer a listed host", conn.ErrConnect, lp.host)
	}
	link, err := h.pool.Link(lp.ctx, conn.Target{Alias: lp.host, Jump: lp.jump}, lp.askIfWanted())
	if err != nil {
		return err
	}
	why := cause
	if errors.Is(cause, pane.ErrEarlyExit) {
		lp.earlyExits++
	} else if why, err = errShellGone, lp.attach(link); !errors.Is(err, tmux.ErrGone) || lp.adopted || lp.adopting() {
		return err
	}
	w, session, err := lp.startShell(lp.ctx, link)
	if err == nil {
		lp.wire(link, session, w, killTmux, func(w pane.Wiring) bool { return lp.Restart(w, why) })
	}
	return err
}

func (lp *livePane) attach(link conn.Link) error {
	session, capture, err := lp.hub.tmux.Attach(lp.ctx, link, lp.wired.Load().target)
	if err != nil {
		return err
	}
	if note, found := pane.NoteIn(capture); found && lp.restored.Load() && !lp.adopting() {
		lp.inherit(note)
	}
	lp.wire(link, session, pane.Wiring{Terminal: session, Tmux: true}, keepTmux, func(w pane.Wiring) bool { return lp.Resume(w, capture) })
	return nil
}

// askIfWanted keeps a reconnection that nobody waits for from asking for a password.
func (lp *livePane) askIfWanted() conn.Ask {
	ask := lp.hub.asker(lp.host, lp.openedBy, lp.id, nil)
	return func(ctx context.Context, q conn.Question) (string, error) {
		if time.Since(time.Unix(0, lp.wantedAt.Load())) > wantedTime {
			return "", errUnwanted
		}
		defer func() { lp.wantedAt.Store(time.Now().UnixNano()) }()
		return ask(ctx, q)
	}
}

// trouble says why the pane is reconnecting.
func (lp *livePane) trouble() string {
	if failed := lp.failed.Load(); failed != nil {
		return failed.err.Error()
	}
	return "the hub has restarted"
}

func (lp *livePane) disconnected() error {
	return Errorf(CodeConnectionLost, "the pane %s is reconnecting (%s); nothing was sent. wait_for with its session_id waits until it is back", lp.id, lp.trouble())
}
