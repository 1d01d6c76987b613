package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"tandem/session/host"
	"tandem/session/remotefs"
)

// Mount is the step of making a folder a workspace.
type Mount struct {
	Alias, Path, Title string
	Register           bool

	site *site
	at   spot
}

// Mounted is a workspace that was mounted. Error says why it is not registered.
type Mounted struct {
	OK         bool   `json:"ok"`
	Path       string `json:"workspacePath"`
	Title      string `json:"title"`
	Registered bool   `json:"registered"`
	ID         string `json:"workspaceId"`
	EntryCount int    `json:"entryCount"`
	Error      string `json:"error,omitempty"`
}

func (s *Mount) prepare(ctx context.Context, p *Permit) (_ []claim, err error) {
	if !p.agent.reaches(s.Alias) {
		return nil, p.agent.unknownHost(s.Alias)
	}
	if s.site, s.at, err = p.openFolder(ctx, s.Alias, "mount", s.Path); err != nil {
		return nil, err
	}
	if slices.Contains(strings.Split(s.Path, "/"), "..") {
		s.at.given = s.at.Path
	}
	// It changes the hub and not the host, so a read-only host allows it.
	about := subject{host: s.Alias, place: s.site.place, text: "mount " + remotefs.Show(s.at.given), acts: true}
	return []claim{s.site.namesClaim("mount", s.at)}, p.about(about)
}

// Mount mounts the folder.
func (p *Permit) Mount(ctx context.Context, s *Mount) (Mounted, error) {
	if err := s.site.start(ctx, s); err != nil {
		return Mounted{}, err
	}
	entries, err := s.site.List(ctx, s.at.Entry)
	if err != nil {
		return Mounted{}, err
	}
	m := MountInfo{Host: s.Alias, Path: s.at.given, Title: fmt.Sprintf("%.200s", cmp.Or(s.Title, path.Base(s.at.given)))}
	registered, unsaved, err := p.hub.workspaces.mount(m, s.Register)
	return Mounted{true, m.URI(), m.Title, registered, m.ID(), len(entries), messageOf(unsaved)}, err
}

func messageOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// Unmount is the step of ending a workspace. It needs no host, not even one that is still configured.
type Unmount struct {
	URI        string
	Deregister bool

	mount MountInfo
}

// Unmounted says what there was to undo.
type Unmounted struct {
	OK           bool   `json:"ok"`
	WasMounted   bool   `json:"wasMounted"`
	Deregistered bool   `json:"deregistered"`
	Error        string `json:"error,omitempty"`
}

func (s *Unmount) prepare(_ context.Context, p *Permit) ([]claim, error) {
	rest, ok := strings.CutPrefix(s.URI, scheme)
	alias, name, _ := strings.Cut(rest, "/")
	switch {
	case !ok:
		return nil, Errorf(CodeInvalidArguments, "workspacePath must be like ssh://ALIAS/absolute/path, as ssh_workspace_status gives it, not %.200q", s.URI)
	case !p.agent.limits.Reaches(alias):
		return nil, p.agent.unknownHost(alias)
	}
	s.mount = MountInfo{Host: alias, Path: path.Clean("/" + name)}
	return nil, cmp.Or(p.about(subject{host: alias, text: "unmount " + remotefs.Show(s.mount.Path), acts: true}), p.agent.barred())
}

// Unmount ends the workspace.
func (p *Permit) Unmount(_ context.Context, s *Unmount) (Unmounted, error) {
	if err := p.take(s); err != nil {
		return Unmounted{}, err
	}
	if err := p.begin(); err != nil {
		return Unmounted{}, err
	}
	wasMounted, deregistered, unsaved := p.hub.workspaces.unmount(s.mount, s.Deregister)
	return Unmounted{true, wasMounted, deregistered, messageOf(unsaved)}, nil
}

// fence fails unless a resolved path lies in a workspace, wherever that one's symlinks lead now.
func (s *site) fence(name string) error {
	var roots []string
	mounts := slices.DeleteFunc(s.p.agent.Mounts(), func(m MountInfo) bool { return m.Host != s.alias })
	if slices.ContainsFunc(mounts, func(m MountInfo) bool { return remotefs.Within(name, m.Path) }) {
		return nil
	}
	for _, m := range mounts {
		root, err := s.Resolve(m.Path)
		if remotefs.Is(err, remotefs.Lost) || err == nil && remotefs.Within(name, root.Path) {
			return err
		}
		roots = append(roots, remotefs.Show(m.URI()))
	}
	return remotefs.Errorf(remotefs.OutsideWorkspace, "%s is in no workspace; mount its folder with ssh_workspace_mount. Those on %s are: %s",
		remotefs.Show(uri(s.alias, name)), s.alias, offer(roots))
}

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
	var group errgroup.Group
	group.SetLimit(8)
	for i, alias := range aliases {
		group.Go(func() error {
			resolved, err := a.hub.hosts.Resolve(ctx, alias)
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
			return nil
		})
	}
	_ = group.Wait()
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
