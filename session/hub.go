// Package session owns the Hub: the panes, the agents and the gate between them. An Operator may do
// anything. An Agent acts only through Do, which judges, asks, records and hands out a Permit.
package session

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tandem/session/approval"
	"tandem/session/audit"
	"tandem/session/host"
	"tandem/session/internal/conn"
	"tandem/session/internal/tmux"
	"tandem/session/job"
	"tandem/session/policy"
	"tandem/session/record"
	"tandem/session/redact"
)

// idleExit is how long a hub goes on with no client, pane or tunnel.
const idleExit = time.Minute

var errHubStopped = Errorf(CodeClosed, "the hub was stopped")

// Options is what a hub starts from.
type Options struct {
	// Dir is the hub's folder.
	Dir string
	// Env is the starter's environment, used for logins until an operator attaches.
	Env []string
}

// Hub holds everything that operators and agents share.
type Hub struct {
	// id tells this hub's panes from those of a hub in another folder.
	id         string
	ctx        context.Context
	stop       context.CancelCauseFunc
	work       sync.WaitGroup
	idle       chan struct{}
	rules      *policy.Store
	hosts      *host.Catalog
	pool       *conn.Pool
	tmux       tmux.Servers
	saved      *savedPanes
	workspaces *workspaces
	queue      *approval.Queue
	grants     approval.Grants
	jobs       job.Table
	audit      *audit.Log
	recordings *record.Store
	redactor   *redact.Redactor
	activity   activityLog
	hostList   hostList
	vitals     vitals
	tunnels    tunnels
	program    *program
	// operators is replaced whole, under mu, so that output can wake them without a lock.
	operators atomic.Pointer[[]*Operator]
	lastKey   atomic.Pointer[keystroke]

	mu  sync.Mutex // guards the fields below; never held while calling a pane or the queue
	env []string
	// panes is in the order of opening. closed keeps the latest ended ones, for their reasons.
	panes, closed []*livePane
	agents        map[string]*identity
	connections   []*Agent
	paused        bool
	// logins counts, for each host, the questions of its login that wait for the operator.
	logins       map[string]int
	homes        map[string]knownLogin
	proposal     *approval.Ticket
	httpProblems []string
	// disabled is the tools that agents were last told they lack.
	disabled []string
	// waiting holds the actions whose requests are in the queue.
	waiting map[*Permit]func()
}

// New starts a hub. A mistake in config.toml does not stop it: agents are refused, and the TUI says
// why, until the file is mended.
func New(o Options) (*Hub, error) {
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the hub's folder: %w", err)
	}
	log, err := audit.Open(o.Dir)
	if err != nil {
		return nil, err
	}
	machine, _ := os.Hostname()
	sum := sha256.Sum256([]byte(machine + ":" + o.Dir))
	h := &Hub{
		id: hex.EncodeToString(sum[:6]), idle: make(chan struct{}), env: o.Env,
		rules: policy.Open(o.Dir), audit: log, recordings: record.Open(o.Dir), redactor: redact.New(),
		agents: map[string]*identity{}, logins: map[string]int{}, homes: map[string]knownLogin{}, waiting: map[*Permit]func(){},
	}
	h.ctx, h.stop = context.WithCancelCause(context.Background())
	h.operators.Store(new([]*Operator))
	h.queue = approval.NewQueue(h.notify)
	h.hosts = host.NewCatalog(func() string { return string(h.rules.Config().SSHConfig) }, h.loginEnv).WithStore(o.Dir)
	h.pool = conn.NewPool(h.hosts, h.loginEnv)
	h.saved = openSavedPanes(o.Dir)
	h.workspaces = openWorkspaces(o.Dir)
	h.disabled, h.program = h.rules.Disabled(), runningProgram()
	h.restore()
	h.work.Go(h.housekeep)
	return h, nil
}

// Close ends the hub. Shells in tmux on their hosts live on.
func (h *Hub) Close() {
	h.mu.Lock()
	h.stop(errHubStopped)
	panes := slices.Clone(h.panes)
	h.mu.Unlock()
	for _, lp := range panes {
		if e := lp.lastRun.Load(); e != nil && e.job.Delivered() && e.job.RequestID == "" {
			lp.DropNote(e.job.ID)
		}
		lp.close(errHubStopped, keepTmux)
	}
	h.tunnels.closeAll()
	h.tmux.Wait()
	h.pool.Close()
	h.work.Wait()
	h.audit.Close()
}

// Idle returns a channel that closes once the hub has had no client, pane, tunnel or job for a minute.
func (h *Hub) Idle() <-chan struct{} { return h.idle }

// spawn runs work that Close waits for. It reports false, and runs nothing, once the hub is closing.
func (h *Hub) spawn(work func()) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return false
	}
	h.work.Go(func() {
		defer recoverAs(new(error), "background work")
		work()
	})
	return true
}

// notify wakes every operator. It takes no lock.
func (h *Hub) notify() {
	for _, op := range *h.operators.Load() {
		wake(op.changed)
	}
}

func wake(slot chan struct{}) {
	select {
	case slot <- struct{}{}:
	default:
	}
}

// attended reports whether someone is attached who can answer a request.
func (h *Hub) attended() bool {
	return slices.ContainsFunc(*h.operators.Load(), func(op *Operator) bool { return !op.watch })
}

const paneVariable = "TANDEM_PANE"

func (h *Hub) loginEnv() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	env := slices.DeleteFunc(slices.Clone(h.env), func(entry string) bool { return strings.HasPrefix(entry, paneVariable+"=") })
	return append(env, paneVariable+"="+h.id)
}

// aliases lists the hosts. Without a configuration it is not known which ssh config is meant.
func (h *Hub) aliases() ([]string, error) {
	if h.rules.Fault() != nil {
		return []string{host.Local}, nil //nolint:nilerr // The fault is reported as a problem of its own.
	}
	return h.hosts.Aliases()
}

// Status describes the hub.
func (h *Hub) Status() Status {
	h.reload()
	h.program.check()
	s := h.snapshot(false)
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	return Status{
		Goroutines: runtime.NumGoroutine(), Heap: heap[0].Value.Uint64(),
		PID: os.Getpid(), Panes: s.Panes, Agents: s.Agents, Tunnels: s.Tunnels, Operators: s.Operators,
		Requests: len(s.Requests), Paused: s.Paused, Problems: s.Problems,
	}
}

func (h *Hub) snapshot(private bool) Snapshot {
	s := Snapshot{
		Panes: []PaneInfo{}, Agents: []AgentInfo{}, Requests: h.queue.List(), Grants: h.grants.List(),
		Prefix: string(h.rules.Config().Prefix), Problems: slices.Concat(h.rules.Problems(), h.hostList.problems(), h.saved.problems(), h.workspaces.problems(), h.program.problems()),
		Mounts:    h.workspaces.list(),
		Tunnels:   h.tunnels.list(),
		Operators: len(*h.operators.Load()),
	}
	for _, lp := range h.livePanes() {
		if private || !lp.private {
			s.Panes = append(s.Panes, lp.info())
		} else {
			s.Requests = slices.DeleteFunc(s.Requests, func(r approval.Request) bool { return r.Pane == lp.id })
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	s.Paused, s.Problems = h.paused, append(s.Problems, h.httpProblems...)
	for _, id := range h.agents {
		if id.connections > 0 || id.locked || len(id.doing) > 0 {
			s.Agents = append(s.Agents, id.info())
		}
	}
	slices.SortFunc(s.Agents, func(a, b AgentInfo) int { return strings.Compare(a.Name, b.Name) })
	return s
}

// housekeep does, once a second, what nothing announces: edits to files, and time running out.
func (h *Hub) housekeep() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	used, announced, hadPanes := time.Now(), false, false
	for {
		select {
		case <-h.ctx.Done():
			return
		case <-ticker.C:
		}
		h.tend()
		// A hub at rest allocates too little for the collector to run.
		hasPanes := len(h.livePanes()) > 0
		if hadPanes && !hasPanes {
			debug.FreeOSMemory()
		}
		hadPanes = hasPanes
		if h.inUse() {
			used = time.Now()
		} else if time.Since(used) >= idleExit && !announced {
			announced = true
			close(h.idle)
		}
	}
}

func (h *Hub) tend() {
	defer recoverAs(new(error), "housekeeping")
	h.reload()
	h.expirePanes()
	if len(*h.operators.Load()) > 0 {
		if listed, moved, replaced := h.hostList.refresh(h), h.tunnels.moved(), h.program.check(); listed || moved || replaced {
			h.notify()
		}
		h.vitals.poll(h, h.hostList.connectedAliases())
	}
}

func (h *Hub) inUse() bool {
	// A client over HTTP cannot start a hub.
	if h.HTTPAddress().IsValid() {
		return true
	}
	if slices.ContainsFunc(h.livePanes(), (*livePane).open) || len(*h.operators.Load()) > 0 || len(h.tunnels.all()) > 0 {
		return true
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range h.agents {
		if id.connections > 0 || len(id.doing) > 0 || time.Since(id.left) < time.Second {
			return true
		}
	}
	return false
}
