package session

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tandem/session/internal/conn"
	"tandem/session/internal/pane"
	"tandem/session/internal/tmux"
	"tandem/session/risk"
)

const (
	// The pause between two attempts to reconnect doubles from the first to the longest.
	firstPause, longestPause = 250 * time.Millisecond, 15 * time.Second
	// Refused logins are spaced out likewise, however much the pane is wanted: they get an address banned.
	firstPenalty, longestPenalty = 5 * time.Second, 2 * time.Minute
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
	replaced   atomic.Pointer[replacement]
}

// replacement is the last time that a new shell took the place of one that was gone.
type replacement struct {
	before pane.Place
	// told holds the agents that know of it.
	told sync.Map
}

// newShell tells an agent, once, that the shell is not the one that it knew.
func (lp *livePane) newShell(agent string) string {
	if r := lp.replaced.Load(); r != nil {
		if _, knows := r.told.LoadOrStore(agent, nil); !knows {
			return errShellGone.Error() + ". This is a new shell, without the old one's directory and variables"
		}
	}
	return ""
}

// checkShell stops a command that was meant for a shell somewhere else, and would change something.
func (c claim) checkShell(agent string) error {
	r := c.pane.replaced.Load()
	if r == nil || c.judgement.Class == risk.Read || r.before.Dir == c.place.Dir && r.before.User == c.place.User {
		return nil
	}
	if news := c.pane.newShell(agent); news != "" {
		return Errorf(CodeConnectionLost, "%s. Nothing was sent; it is in %s, so send the command again if it is right there", news, c.place.Dir)
	}
	return nil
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
	defer lp.Survive()
	var penalty time.Duration
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		select {
		case <-lp.wanted:
		default:
		}
		began, env := time.Now(), lp.hub.loginEnv()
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
		if errors.Is(err, conn.ErrAuth) && !errors.Is(err, conn.ErrUnasked) {
			lp.sitOut(penalty, err)
			penalty = min(max(2*penalty, firstPenalty), longestPenalty)
		}
		if errors.Is(err, conn.ErrAuth) || errors.Is(err, conn.ErrHostKeyUnknown) || errors.Is(err, conn.ErrHostKeyMismatch) {
			// Only someone's wish is worth another login, or an operator who brings another SSH_AUTH_SOCK.
			for !lp.awaitWanted(time.Second) && slices.Equal(env, lp.hub.loginEnv()) {
				continue
			}
		} else if !lp.awaitWanted(pause/2 + rand.N(pause/2)) {
			continue
		}
		if lp.ctx.Err() != nil {
			return
		}
		time.Sleep(time.Until(began.Add(firstPause)))
	}
}

// sitOut lets some time pass, in which whoever wants the pane is given the last failure again.
func (lp *livePane) sitOut(penalty time.Duration, err error) {
	end, wanted := time.Now().Add(penalty), false
	for time.Now().Before(end) && lp.awaitWanted(time.Until(end)) && lp.ctx.Err() == nil {
		wanted = true
		lp.failed.Store(&failedAttempt{time.Now(), fmt.Errorf("%w; the next try is in %s", err, time.Until(end).Round(time.Second))})
		lp.Touch()
	}
	if wanted {
		lp.want()
	}
}

// awaitWanted reports whether the pane was wanted, or closed, in some time.
func (lp *livePane) awaitWanted(limit time.Duration) bool {
	select {
	case <-lp.ctx.Done():
	case <-lp.wanted:
	case <-time.After(limit):
		return false
	}
	return true
}

// comeBack logs in, and attaches to the pane's session or, where that is gone, starts a new shell.
func (lp *livePane) comeBack(cause error) error {
	h := lp.hub
	if err := h.rules.Fault(); err != nil {
		return err
	}
	if !h.hosts.Has(lp.host) && (lp.openedBy != "" || !h.hosts.Opens(lp.host)) {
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
		if errors.Is(why, errShellGone) {
			lp.replaced.Store(&replacement{before: lp.Info().Place})
		}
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
