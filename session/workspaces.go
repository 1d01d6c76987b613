package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"

	"tandem/session/host"
)

const (
	workspacesFile    = "workspaces.json"
	workspacesVersion = 1
	maxMounts         = 200
	scheme            = "ssh://"
)

// MountInfo describes a mounted workspace.
type MountInfo struct {
	Host  string `json:"host"`
	Path  string `json:"path"`
	Title string `json:"title"`
}

// URI is the workspace's path for agents.
func (m MountInfo) URI() string { return uri(m.Host, m.Path) }

// ID is the same for a folder whenever it is mounted.
func (m MountInfo) ID() string { return host.ID(m.URI()) }

func (m MountInfo) same(other MountInfo) bool { return m.Host == other.Host && m.Path == other.Path }

// uri escapes nothing: what follows the alias is the path, byte for byte.
func uri(alias, name string) string { return scheme + alias + name }

// parseURI returns the host and path of a parameter. No path, or one that starts with ~, is in the home.
func (a *Agent) parseURI(parameter, text string) (alias, name string, err error) {
	rest, ok := strings.CutPrefix(text, scheme)
	if !ok {
		return "", "", Errorf(CodeInvalidArguments, "%s must be like ssh://ALIAS/absolute/path, not %.200q", parameter, text)
	}
	alias, name, rooted := strings.Cut(rest, "/")
	if !a.reaches(alias) {
		return "", "", a.unknownHost(alias)
	}
	if rooted && name != "~" && !strings.HasPrefix(name, "~/") {
		name = "/" + name
	}
	return alias, cmp.Or(name, "~"), nil
}

type workspacesContents struct {
	Version    int         `json:"version"`
	Workspaces []MountInfo `json:"workspaces"`
}

// workspaces is the hub's mounts, and what serves their files. A workspaces.json that cannot be read
// is left as it is, and nothing is registered.
type workspaces struct {
	path       string
	unreadable error
	// closed is the hub's folder, by each of its names.
	closed  []string
	servers fileServers
	edits   editLog

	mu                  sync.Mutex // guards the fields below, and orders writes
	mounted, registered []MountInfo
}

func openWorkspaces(dir string) *workspaces {
	absolute, _ := filepath.Abs(dir)
	w := &workspaces{path: filepath.Join(dir, workspacesFile), closed: withResolved(absolute)}
	w.servers.hosts = map[string]*fileServer{}
	data, err := os.ReadFile(w.path)
	if err == nil {
		w.registered, err = parseWorkspaces(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.unreadable = fmt.Errorf("%s: %w. No workspace is restored or registered until you mend or remove it, and run `tandem stop`", w.path, err)
	}
	w.mounted = slices.Clone(w.registered)
	return w
}

func parseWorkspaces(data []byte) ([]MountInfo, error) {
	var file workspacesContents
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file); err != nil {
		return nil, err
	}
	if file.Version != workspacesVersion {
		return nil, fmt.Errorf("it has version %d, and this Tandem reads %d", file.Version, workspacesVersion)
	}
	var mounts []MountInfo
	for i, m := range file.Workspaces {
		if m.Host == "" || !path.IsAbs(m.Path) {
			return nil, fmt.Errorf("workspace %d needs a host and an absolute path", i+1)
		}
		m.Path = path.Clean(m.Path)
		m.Title = cmp.Or(m.Title, path.Base(m.Path))
		mounts = withMount(mounts, m)
	}
	return mounts, nil
}

// withMount returns a copy of a list that has a mount, in the place of its earlier self.
func withMount(list []MountInfo, m MountInfo) []MountInfo {
	list = slices.Clone(list)
	if i := slices.IndexFunc(list, m.same); i >= 0 {
		list[i] = m
		return list
	}
	return append(list, m)
}

func (w *workspaces) list() []MountInfo {
	w.mu.Lock()
	defer w.mu.Unlock()
	return append([]MountInfo{}, w.mounted...)
}

func (w *workspaces) problems() []string {
	if w.unreadable != nil {
		return []string{w.unreadable.Error()}
	}
	return nil
}

// mount reports whether the workspace is registered now. It holds even when unsaved says why not.
func (w *workspaces) mount(m MountInfo, register bool) (registered bool, unsaved, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	mounted := withMount(w.mounted, m)
	if len(mounted) > maxMounts && len(mounted) > len(w.mounted) {
		return false, nil, Errorf(CodeLimitReached, "%d workspaces are mounted already; unmount some", len(w.mounted))
	}
	if w.mounted = mounted; register {
		unsaved = w.save(withMount(w.registered, m))
	}
	return slices.ContainsFunc(w.registered, m.same), unsaved, nil
}

func (w *workspaces) unmount(m MountInfo, deregister bool) (wasMounted, deregistered bool, unsaved error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	wasMounted, w.mounted = slices.ContainsFunc(w.mounted, m.same), slices.DeleteFunc(w.mounted, m.same)
	if deregister && slices.ContainsFunc(w.registered, m.same) {
		unsaved = w.save(slices.DeleteFunc(slices.Clone(w.registered), m.same))
		deregistered = unsaved == nil
	}
	return wasMounted, deregistered, unsaved
}

// save needs the lock.
func (w *workspaces) save(registered []MountInfo) error {
	if w.unreadable != nil {
		return w.unreadable
	}
	data, _ := json.MarshalIndent(workspacesContents{workspacesVersion, registered}, "", "  ")
	if err := renameio.WriteFile(w.path, append(data, '\n'), 0o600); err != nil {
		return fmt.Errorf("write %s: %w", workspacesFile, err)
	}
	w.registered = registered
	return nil
}

// Mounts lists the workspaces on the hosts that the agent may reach.
func (a *Agent) Mounts() []MountInfo {
	return slices.DeleteFunc(a.hub.workspaces.list(), func(m MountInfo) bool { return !a.limits.Reaches(m.Host) })
}
