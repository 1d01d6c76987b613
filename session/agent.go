package session

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"tandem/session/host"
	"tandem/session/internal/conn"
	"tandem/session/policy"
)

const (
	maxName = 64
	// listed is how many of the right ids or aliases an error offers.
	listed = 30
)

// AgentOptions describes an agent's connection.
type AgentOptions struct {
	Name string
	// Env is the relay's environment, whose MCP_SSH_ variables tighten the rules.
	Env []string
	// Shared connections are all one agent; of others, a second live one gets a suffix.
	Shared bool
}

// Agent is one connection of an agent.
type Agent struct {
	hub          *Hub
	id           *identity
	limits       policy.Limits
	toolsChanged chan struct{}
}

// identity is what belongs to an agent's name, and outlasts a connection.
type identity struct {
	// base is name without its suffix.
	name, base string
	// The hub's lock guards the rest.
	connections int
	left        time.Time
	locked      bool
	refusals    []time.Time
	doing       []*Permit
	// active is the pane of the console tools.
	active *livePane
	// seen is, for each pane, the last start or end of a command that the agent has been told of.
	seen map[string]int
	// seenInside is the same for the commands in shells without hooks.
	seenInside map[string]int
}

func (id *identity) info() AgentInfo {
	info := AgentInfo{Name: id.name, Connected: id.connections > 0, Locked: id.locked}
	if n := len(id.doing); n > 0 {
		info.Doing = id.doing[n-1].doing
		info.Done, info.Total = id.doing[n-1].job.Progress()
	}
	return info
}

// Join connects an agent.
func (h *Hub) Join(o AgentOptions) *Agent {
	base := cleanName(o.Name)
	h.mu.Lock()
	defer h.mu.Unlock()
	name := base
	for n := 2; !o.Shared && h.agents[name] != nil && h.agents[name].connections > 0; n++ {
		name = fmt.Sprintf("%s#%d", base, n)
	}
	a := &Agent{hub: h, id: h.identityOf(name), limits: policy.LimitsOf(o.Env), toolsChanged: make(chan struct{}, 1)}
	a.id.connections++
	h.connections = append(h.connections, a)
	h.notify()
	return a
}

var suffix = regexp.MustCompile(`#\d+$`)

// identityOf needs the hub's lock.
func (h *Hub) identityOf(name string) *identity {
	if h.agents[name] == nil {
		h.agents[name] = &identity{name: name, base: suffix.ReplaceAllString(name, ""), seen: map[string]int{}, seenInside: map[string]int{}}
	}
	return h.agents[name]
}

// cleanName makes a name printable and short, and keeps it from passing for the operator's.
func cleanName(name string) string {
	name = strings.TrimSpace(fmt.Sprintf("%.*s", maxName, strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, name)))
	if slices.Contains([]string{"", "you", operatorName}, strings.ToLower(name)) {
		return strings.TrimSuffix("agent·"+name, "·")
	}
	return name
}

// Leave ends the connection. The agent's jobs and panes go on.
func (a *Agent) Leave() {
	h := a.hub
	h.mu.Lock()
	a.id.connections--
	a.id.left = time.Now()
	h.connections = slices.DeleteFunc(h.connections, func(other *Agent) bool { return other == a })
	h.mu.Unlock()
	h.notify()
}

// Name is the agent's, with its suffix.
func (a *Agent) Name() string { return a.id.name }

// Hold is the longest that a call blocks unless it asks for longer.
func (a *Agent) Hold() time.Duration { return a.hub.rules.Config().Hold.Duration }

// ToolEnabled reports whether a tool may be called.
func (a *Agent) ToolEnabled(name string) bool { return a.hub.rules.ToolEnabled(name) }

// ToolsChanged returns a one-slot channel that is filled when a tool is enabled or disabled.
func (a *Agent) ToolsChanged() <-chan struct{} { return a.toolsChanged }

// Hosts returns the aliases that the agent may reach, and what is wrong with the ssh config.
func (a *Agent) Hosts() (aliases []string, problem error) {
	aliases, problem = a.hub.aliases()
	return slices.DeleteFunc(slices.Clone(aliases), func(alias string) bool { return !a.limits.Reaches(alias) }), problem
}

func (a *Agent) reaches(alias string) bool { return a.limits.Reaches(alias) && a.hub.hosts.Has(alias) }

func (a *Agent) unknownHost(alias string) error {
	aliases, _ := a.Hosts()
	return Errorf(CodeUnknownHost, "there is no host %.80q; the hosts are: %s", alias, offer(aliases))
}

func offer(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	if len(names) > listed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:listed], ", "), len(names)-listed)
	}
	return strings.Join(names, ", ")
}

// Connection is a host as the console tools name it.
type Connection struct {
	ID       string `json:"id"`
	Label    string `json:"label"`
	Host     string `json:"host"`
	Verified bool   `json:"host_key_verified"`
}

// Connections describes the hosts that the agent may reach. It dials none of them.
func (a *Agent) Connections(ctx context.Context) []Connection {
	aliases, _ := a.Hosts()
	list := make([]Connection, len(aliases))
	resolveEach(ctx, a.hub.hosts, aliases, func(i int, resolved host.Host, err error) {
		alias := aliases[i]
		list[i] = Connection{ID: host.ID(alias), Label: alias, Host: alias, Verified: alias == host.Local}
		if err == nil && alias != host.Local {
			list[i].Host, list[i].Verified = resolved.HostName, conn.KeyKnown(resolved)
		}
	})
	return list
}

// AliasOf returns the host of a connection id. An alias is taken as well.
func (a *Agent) AliasOf(connectionID string) (string, error) {
	aliases, _ := a.Hosts()
	known := make([]string, len(aliases))
	for i, alias := range aliases {
		id := host.ID(alias)
		if strings.EqualFold(id, connectionID) || alias == connectionID {
			return alias, nil
		}
		known[i] = id + " (" + alias + ")"
	}
	return "", Errorf(CodeUnknownHost, "there is no connection_id %.80q; the connections are: %s", connectionID, offer(known))
}

// Panes lists the open panes that the agent may use, the operator's too.
func (a *Agent) Panes() []PaneInfo {
	var list []PaneInfo
	for _, lp := range a.hub.livePanes() {
		if a.sees(lp) && lp.open() {
			list = append(list, Pane{a, lp}.Info())
		}
	}
	return list
}

func (a *Agent) sees(lp *livePane) bool { return !lp.private && a.reaches(lp.host) }

// Security returns the entries of host_security.json for the hosts that the agent may reach.
func (a *Agent) Security() map[string]policy.HostSecurity {
	entries := map[string]policy.HostSecurity{}
	for alias, entry := range a.hub.rules.Security() {
		if a.limits.Reaches(alias) {
			entries[alias] = entry
		}
	}
	return entries
}

// CheckHost fails unless the agent may know of an alias: it is listed, or has an entry in Security.
func (a *Agent) CheckHost(alias string) error {
	if _, stored := a.Security()[alias]; stored || a.reaches(alias) {
		return nil
	}
	return a.unknownHost(alias)
}

func (a *Agent) rules(alias string) policy.Rules { return a.hub.rules.Rules(alias, a.limits) }

// masker returns what hides secrets in a host's output from the agent.
func (a *Agent) masker(alias string) func(string) string {
	if a.rules(alias).Redact() {
		return a.hub.redactor.Text
	}
	return func(text string) string { return text }
}

// barred returns why the agent may not act at all just now.
func (a *Agent) barred() error {
	a.hub.mu.Lock()
	defer a.hub.mu.Unlock()
	switch {
	case a.hub.paused:
		return Errorf(CodeMaintenance, "the operator has paused all agents; nothing was sent. Try again when they resume")
	case a.id.locked:
		return Errorf(CodeAbuseLock, "you are locked after too many refused commands; ask the operator to unlock you in the TUI")
	}
	return nil
}

// noteRefusal counts a refusal towards the abuse lock.
func (a *Agent) noteRefusal() {
	limit := a.hub.rules.Config().AbuseLimit
	a.hub.mu.Lock()
	defer a.hub.mu.Unlock()
	a.id.refusals = slices.DeleteFunc(append(a.id.refusals, time.Now()), func(t time.Time) bool { return time.Since(t) > time.Minute })
	a.id.locked = a.id.locked || limit > 0 && uint(len(a.id.refusals)) >= limit
}
