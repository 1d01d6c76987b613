package session

import (
	"context"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"tandem/session/host"
)

// HostDetails describes a host, and holds no secret.
type HostDetails struct {
	Alias       string   `json:"alias"`
	Host        string   `json:"host"`
	Port        int      `json:"port"`
	User        string   `json:"user"`
	Auth        string   `json:"auth"`
	KeyReady    bool     `json:"keyReady"`
	Source      string   `json:"source"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	Error       string   `json:"error,omitempty"`
}

// HostDetails describes the hosts that the agent may reach. It dials none of them.
func (a *Agent) HostDetails(ctx context.Context) []HostDetails {
	aliases, _ := a.Hosts()
	list, stored, settings := make([]HostDetails, len(aliases)), a.hub.hosts.Stored(), a.hub.rules.Config()
	resolveEach(ctx, a.hub.hosts, aliases, func(i int, resolved host.Host, err error) {
		alias := aliases[i]
		entry, inStore := stored[alias]
		d := HostDetails{
			Alias: alias, Host: resolved.HostName, Port: resolved.Port, User: resolved.User, Source: "ssh-config", Error: messageOf(err),
			Description: entry.Description, Tags: append([]string{}, joinTags(settings.Host(alias).Tags, entry.Tags)...),
		}
		if d.Auth, d.KeyReady = authOf(resolved); inStore {
			d.Source = "store"
		} else if alias == host.Local {
			d.Source, d.Auth, d.Description = "builtin", "agent", "this machine; needs no login"
		}
		list[i] = d
	})
	return list
}

// authOf tells how a login would most likely go.
func authOf(h host.Host) (method string, keyReady bool) {
	exists := func(name string) bool { _, err := os.Stat(name); return err == nil }
	switch {
	case !slices.Contains(h.Methods, "publickey"):
	case slices.ContainsFunc(h.IdentityFiles, exists):
		return "key", true
	case exists(h.Agent):
		return "agent", false
	case len(h.IdentityFiles) == 1:
		// ssh lists several by default, so one alone was configured.
		return "key", false
	}
	return "password", false
}

// resolveEach resolves some aliases, several at a time, and hands each to use, from any goroutine.
func resolveEach(ctx context.Context, hosts *host.Catalog, aliases []string, use func(i int, resolved host.Host, err error)) {
	var group errgroup.Group
	group.SetLimit(8)
	for i, alias := range aliases {
		group.Go(func() (fault error) {
			defer recoverAs(&fault, "resolving "+alias)
			resolved, err := hosts.Resolve(ctx, alias)
			use(i, resolved, err)
			return nil
		})
	}
	// A fault is in the log, and leaves only its host undescribed.
	_ = group.Wait()
}
