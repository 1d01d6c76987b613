package conn

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"tandem/session/host"
)

const (
	// maxSessions stays under sshd's usual 10, because a freed slot is not free at once.
	maxSessions = 8
	// keepIdle is how long an unused connection stays open.
	keepIdle = 5 * time.Minute
	// maxHops ends a ProxyJump that leads back to itself.
	maxHops = 16
)

// Target is a host, and the comma list of hops to it if those are not the configured ones.
type Target struct{ Alias, Jump string }

// Pool shares logins among panes and commands.
type Pool struct {
	hosts *host.Catalog
	env   func() []string

	mu     sync.Mutex // guards the fields below, and those of each route and client
	routes map[Target]*route
	closed bool
}

// route is the connections to one target.
type route struct {
	// turn is held for a login, so that calls that arrive together ask the operator once.
	turn    chan struct{}
	clients []*client
	// failed is the last login's failure. Those who waited for that login share it.
	failed   error
	failedAt time.Time
}

// client is one SSH connection.
type client struct {
	*ssh.Client
	host        host.Host
	fingerprint string
	// version is the catalog's, when host was last known to be right.
	version uint64
	// users counts sessions and connections that jump through this one. room is how many more
	// sessions it may have.
	users, room int
	idle        *time.Timer
	dead        chan struct{}
}

// NewPool returns an empty pool. Local shells and proxy commands run with env.
func NewPool(hosts *host.Catalog, env func() []string) *Pool {
	return &Pool{hosts: hosts, env: env, routes: map[Target]*route{}}
}

// Link logs in, unless the pool has done so. Any question goes to ask, also for later logins.
func (p *Pool) Link(ctx context.Context, target Target, ask Ask) (Link, error) {
	if target.Alias == host.Local {
		return local{p.env}, nil
	}
	c, err := p.acquire(ctx, target, ask, 0, 0)
	if err != nil {
		return nil, err
	}
	p.release(c, 0)
	return &remote{pool: p, target: target, ask: ask, fingerprint: c.fingerprint}, nil
}

// acquire returns a connection with room for that many sessions. The caller must release it.
func (p *Pool) acquire(ctx context.Context, target Target, ask Ask, sessions, hops int) (*client, error) {
	version, arrived := p.hosts.Version(), time.Now()
	r, c := p.reserve(target, sessions, func(c *client) bool { return c.version == version })
	if c != nil {
		return c, nil
	}
	h, err := p.hosts.Resolve(ctx, target.Alias)
	if err != nil {
		return nil, fmt.Errorf("%w to %s: %w", ErrConnect, target.Alias, err)
	}
	if err := p.checkHops(ctx, target, h, hops); err != nil {
		return nil, err
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	_, c = p.reserve(target, sessions, func(c *client) bool {
		if reflect.DeepEqual(c.host, h) {
			c.version = version
		}
		return c.version == version
	})
	if c != nil {
		return c, nil
	}
	if r.failedAt.After(arrived) {
		return nil, r.failed
	}
	if c, err = p.login(ctx, target, h, ask, hops); err != nil {
		if ctx.Err() == nil {
			r.failed, r.failedAt = err, time.Now()
		}
		return nil, err
	}
	c.version, c.users, c.room = version, 1, maxSessions-sessions
	return c, p.adopt(r, c)
}

// checkHops finds a circle of jumps before any turn is taken, since it would wait for itself.
func (p *Pool) checkHops(ctx context.Context, target Target, h host.Host, hops int) error {
	for via, jumps := lastHop(target, h); jumps; via, jumps = lastHop(via, h) {
		if hops++; hops > maxHops {
			return fmt.Errorf("%w to %s: its ProxyJump goes in a circle; mend the ssh config", ErrConnect, target.Alias)
		}
		h, _ = p.hosts.Resolve(ctx, via.Alias)
	}
	return nil
}

// lastHop returns the host from which a target is dialled, if there is one.
func lastHop(target Target, h host.Host) (via Target, jumps bool) {
	chain := target.Jump
	if chain == "" {
		chain = h.ProxyJump
	}
	i := strings.LastIndexByte(chain, ',')
	via = Target{Alias: chain[i+1:], Jump: chain[:max(i, 0)]}
	if strings.Contains(via.Alias, ":") && !strings.HasPrefix(via.Alias, "ssh://") {
		via.Alias = "ssh://" + via.Alias
	}
	return via, chain != ""
}

func (p *Pool) reserve(target Target, sessions int, suits func(*client) bool) (*route, *client) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.routes[target]
	if r == nil {
		r = &route{turn: make(chan struct{}, 1)}
		p.routes[target] = r
	}
	for _, c := range r.clients {
		if c.room >= sessions && suits(c) {
			c.users, c.room = c.users+1, c.room-sessions
			return r, c
		}
	}
	return r, nil
}

func (p *Pool) release(c *client, sessions int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.users, c.room = c.users-1, c.room+sessions
	c.idle.Reset(keepIdle)
}

// adopt puts a new connection in the pool, until it dies or has long been unused.
func (p *Pool) adopt(r *route, c *client) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		c.Close()
		return errors.New("the hub was stopped")
	}
	drop := func(always bool) {
		p.mu.Lock()
		unwanted := always || c.users == 0
		if unwanted {
			r.clients = slices.DeleteFunc(r.clients, func(other *client) bool { return other == c })
		}
		p.mu.Unlock()
		if unwanted {
			c.Close()
		}
	}
	r.clients = append(r.clients, c)
	c.idle, c.dead = time.AfterFunc(keepIdle, func() { drop(false) }), make(chan struct{})
	go c.keepAlive()
	go func() {
		_ = c.Wait()
		drop(true)
		close(c.dead)
	}()
	return nil
}

// keepAlive closes a connection that has stopped answering. Nothing else ends a wait on one.
func (c *client) keepAlive() {
	for {
		select {
		case <-c.dead:
			return
		case <-time.After(c.host.AliveInterval):
		}
		silence := time.AfterFunc(c.host.AliveInterval*time.Duration(c.host.AliveCount), func() { c.Close() })
		_ = c.ping()
		silence.Stop()
	}
}

func (c *client) ping() error {
	_, _, err := c.SendRequest("keepalive@openssh.com", true, nil)
	return err
}

// Connected returns the aliases that have a connection.
func (p *Pool) Connected() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var aliases []string
	for target, r := range p.routes {
		if len(r.clients) > 0 {
			aliases = append(aliases, target.Alias)
		}
	}
	return aliases
}

// Close ends every connection.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	var clients []*client
	for _, r := range p.routes {
		clients = append(clients, r.clients...)
	}
	p.mu.Unlock()
	for _, c := range clients {
		c.Close()
	}
}
