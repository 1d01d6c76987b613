package session

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"tandem/session/approval"
	"tandem/session/config"
	"tandem/session/internal/pane"
	"tandem/session/screen"
)

var (
	errWatching = errors.New("this terminal only watches")
	errNoPane   = errors.New("that pane has closed")
)

// OperatorOptions describes a terminal that attaches.
type OperatorOptions struct {
	Env []string
	// PID is the relay's process.
	PID   int
	Watch bool
}

// Operator is one attached terminal. Only it can approve, or loosen a rule.
type Operator struct {
	hub     *Hub
	watch   bool
	changed chan struct{}

	mu    sync.Mutex // guards sizes
	sizes map[string][2]int
}

// Attach adds a terminal. One that runs inside a pane is refused, because agents type there.
func (h *Hub) Attach(o OperatorOptions) (*Operator, error) {
	if slices.Contains(o.Env, paneVariable+"="+h.id) || descends(o.PID, os.Getpid()) {
		return nil, errors.New("this shell is one of the hub's own panes, where agents can type; run tandem in another terminal")
	}
	op := &Operator{hub: h, watch: o.Watch, changed: make(chan struct{}, 1)}
	h.mu.Lock()
	if !o.Watch {
		h.env = o.Env
	}
	h.operators.Store(new(append(slices.Clone(*h.operators.Load()), op)))
	h.mu.Unlock()
	h.reload()
	h.hostList.refresh(h)
	h.notify()
	return op, nil
}

// descends reports whether a process is a child, at any depth, of another.
func descends(pid, from int) bool {
	for depth := 0; pid > 1 && depth < 256; depth++ {
		if pid = parentOf(pid); pid == from && from > 1 {
			return true
		}
	}
	return false
}

// Detach removes the terminal. The panes go on.
func (op *Operator) Detach() {
	h := op.hub
	h.mu.Lock()
	h.operators.Store(new(slices.DeleteFunc(slices.Clone(*h.operators.Load()), func(other *Operator) bool { return other == op })))
	h.mu.Unlock()
	op.View(nil)
	h.notify()
}

// Changed returns a one-slot channel that is filled at any output or change of state.
func (op *Operator) Changed() <-chan struct{} { return op.changed }

// Snapshot returns the hub's state.
func (op *Operator) Snapshot() Snapshot { return op.hub.snapshot(!op.watch) }

// Hosts returns the host list: the same slice until something in it changes.
func (op *Operator) Hosts() []HostInfo { return op.hub.hostList.get() }

// Activity returns the activity log, oldest first: the same slice until it changes.
func (op *Operator) Activity() []Activity { return op.hub.activity.list() }

// Open returns a new pane on a host at once, while it is still starting.
func (op *Operator) Open(alias string, private bool) (paneID string, err error) {
	if op.watch {
		return "", errWatching
	}
	aliases, _ := op.hub.aliases()
	if !slices.Contains(aliases, alias) {
		if err := op.hub.rules.Fault(); err != nil {
			return "", err
		}
	}
	lp, _, err := op.hub.addPane(opening{host: alias, private: private}, nil)
	if err != nil {
		return "", err
	}
	return lp.id, nil
}

func (op *Operator) pane(id string) (*livePane, error) {
	if op.watch {
		return nil, errWatching
	}
	if lp := op.hub.findPane(id); lp != nil {
		return lp, nil
	}
	return nil, errNoPane
}

// Screen returns a pane's screen, to be read only, or nil.
func (op *Operator) Screen(paneID string) *screen.Screen {
	if lp := op.hub.findPane(paneID); lp != nil && (!op.watch || !lp.private) {
		return lp.Screen
	}
	return nil
}

// Type sends keys to a pane. They are not judged. A notice is for showing briefly.
func (op *Operator) Type(paneID string, keys []byte) (notice string, err error) {
	lp, err := op.pane(paneID)
	if err != nil {
		return "", err
	}
	op.hub.lastKey.Store(&keystroke{lp, time.Now()})
	if lp.sizer.Swap(op) != op {
		lp.fit()
	}
	if bytes.ContainsAny(keys, "\r\n") {
		lp.entered.Add(1)
	}
	cleared, err := lp.Type(string(keys))
	if errors.Is(err, pane.ErrReconnecting) {
		lp.want()
	}
	if cleared != "" {
		notice = "cleared the line that " + cleared + " had left unsent"
	}
	return notice, err
}

// Signal sends a pane a report of the mouse or the focus.
func (op *Operator) Signal(paneID string, report []byte) {
	if lp, err := op.pane(paneID); err == nil {
		lp.Signal(string(report))
	}
}

// View says which panes this terminal shows, and the columns and rows that it has for each.
func (op *Operator) View(sizes map[string][2]int) {
	op.mu.Lock()
	op.sizes = maps.Clone(sizes)
	op.mu.Unlock()
	for _, lp := range op.hub.livePanes() {
		lp.fit()
	}
}

// fit gives a pane the size of its box: in the terminal that typed there last, else in the one that
// attached last. A watcher's window changes nothing.
func (lp *livePane) fit() {
	if lp.fixed != [2]int{} {
		return
	}
	size := [2]int{defaultCols, defaultRows}
	for _, op := range *lp.hub.operators.Load() {
		op.mu.Lock()
		box := op.sizes[lp.id]
		op.mu.Unlock()
		if box[0] > 0 && box[1] > 0 && !op.watch {
			if size = box; op == lp.sizer.Load() {
				break
			}
		}
	}
	lp.Resize(size[0], size[1])
}

// ClosePane ends a pane and its shell.
func (op *Operator) ClosePane(paneID string) error {
	lp, err := op.pane(paneID)
	if err != nil {
		return err
	}
	op.hub.dropPane(lp)
	op.hub.spawn(func() { lp.close(Errorf(CodeClosed, "the operator closed it"), lp.usualFate()) })
	return nil
}

// CloseTunnel ends a tunnel, and the connections in it.
func (op *Operator) CloseTunnel(tunnelID string) error {
	if op.watch {
		return errWatching
	}
	t := op.hub.tunnels.find(tunnelID)
	if t == nil || !op.hub.closeTunnel(t) {
		return errors.New("that tunnel has closed")
	}
	text := "close " + t.name()
	op.hub.recordOperator(text, t.target.Alias)
	op.hub.activity.put(Activity{Time: time.Now(), Host: t.target.Alias, Text: text, Outcome: "done"})
	op.hub.notify()
	return nil
}

// TakeOver keeps agents from a pane, or hands it back.
func (op *Operator) TakeOver(paneID string, take bool) error {
	lp, err := op.pane(paneID)
	if err == nil {
		lp.TakeOver(take)
		lp.Remember()
	}
	return err
}

// control makes a change that only an operator may, and records it.
func (op *Operator) control(text, alias string, change func()) error {
	if op.watch {
		return errWatching
	}
	op.hub.mu.Lock()
	change()
	op.hub.mu.Unlock()
	op.hub.recordOperator(text, alias)
	op.hub.rulesChanged()
	return nil
}

// Pause stops all agents from acting, or lets them again.
func (op *Operator) Pause(paused bool) error {
	text := "resumes agents"
	if paused {
		text = "pauses agents"
	}
	return op.control(text, "", func() { op.hub.paused = paused })
}

// SetMode sets a host's mode until the hub ends.
func (op *Operator) SetMode(alias string, mode config.Mode) error {
	return op.control("sets mode "+mode.String(), alias, func() { op.hub.rules.SetMode(alias, mode) })
}

// Revoke ends a grant.
func (op *Operator) Revoke(grantID int) error {
	return op.control(fmt.Sprintf("revokes grant %d", grantID), "", func() { op.hub.grants.Revoke(grantID) })
}

// Unlock lets an agent act again that was locked for too many refusals.
func (op *Operator) Unlock(agent string) error {
	return op.control("unlocks "+agent, "", func() {
		if id := op.hub.agents[agent]; id != nil {
			id.locked, id.refusals = false, nil
		}
	})
}

// Answer settles a request. The first answer wins; later ones get approval.ErrGone.
func (op *Operator) Answer(requestID int, a approval.Answer) error {
	if op.watch {
		return errWatching
	}
	return op.hub.queue.Answer(requestID, a)
}
