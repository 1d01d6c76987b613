package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"tandem/session/internal/pane"
	"tandem/session/internal/tmux"
)

const (
	panesFile    = "panes.json"
	panesVersion = 1
)

// savedPane is a pane in tmux, as the next hub needs it.
type savedPane struct {
	ID       string      `json:"id"`
	Host     string      `json:"host"`
	Jump     string      `json:"jump,omitempty"`
	OpenedBy string      `json:"opened_by,omitempty"`
	Opened   time.Time   `json:"opened"`
	Fixed    [2]int      `json:"fixed,omitzero"`
	Tmux     tmux.Target `json:"tmux"`
	pane.Memory
	TakenOver bool `json:"taken_over,omitempty"`
	// Adopted says that Tandem did not make the session.
	Adopted bool `json:"adopted,omitempty"`
	// Detached says that the pane was closed and its session left. It is not restored.
	Detached bool `json:"detached,omitempty"`
}

type savedFile struct {
	Version int         `json:"version"`
	Panes   []savedPane `json:"panes"`
}

// savedPanes is panes.json. A file that cannot be read is left as it is, and nothing is saved.
type savedPanes struct {
	path       string
	unreadable error

	mu      sync.Mutex // guards the fields below, and orders writes
	panes   []savedPane
	unsaved error
}

func openSavedPanes(dir string) *savedPanes {
	s := &savedPanes{path: filepath.Join(dir, panesFile)}
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return s
	}
	var file savedFile
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file)
	}
	if err == nil && file.Version != panesVersion {
		err = fmt.Errorf("it has version %d, and this Tandem reads %d", file.Version, panesVersion)
	}
	if err != nil {
		s.unreadable = fmt.Errorf("%s: %w. No pane is restored or saved until you mend or remove it, and run `tandem stop`", s.path, err)
		return s
	}
	s.panes = file.Panes
	return s
}

func (s *savedPanes) list() []savedPane {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.panes)
}

// update replaces a pane's entry by what current returns, if it returns one.
func (s *savedPanes) update(id string, current func() *savedPane) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, before := current(), len(s.panes)
	s.panes = slices.DeleteFunc(s.panes, func(old savedPane) bool {
		return old.ID == id || entry != nil && old.Detached && old.Host == entry.Host && old.Tmux.SameSession(entry.Tmux)
	})
	if s.unreadable != nil || entry == nil && len(s.panes) == before {
		return
	}
	if entry != nil {
		s.panes = append(s.panes, *entry)
	}
	slices.SortStableFunc(s.panes, func(a, b savedPane) int { return a.Opened.Compare(b.Opened) })
	if oldest := slices.IndexFunc(s.panes, func(p savedPane) bool { return p.Detached }); oldest >= 0 && len(s.panes) > 2*MaxPanes {
		s.panes = slices.Delete(s.panes, oldest, oldest+1)
	}
	data, _ := json.MarshalIndent(savedFile{panesVersion, s.panes}, "", "  ")
	if s.unsaved = renameio.WriteFile(s.path, append(data, '\n'), 0o600); s.unsaved != nil {
		s.unsaved = fmt.Errorf("the panes will not outlast this hub: %w", s.unsaved)
	}
}

func (s *savedPanes) problems() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := errors.Join(s.unreadable, s.unsaved); err != nil {
		return []string{err.Error()}
	}
	return nil
}

// Remember implements pane.Watcher: it brings the pane's entry up to date.
func (lp *livePane) Remember() {
	lp.hub.saved.update(lp.id, func() *savedPane {
		w, info := lp.wired.Load(), lp.Info()
		if w == nil || w.target.Name == "" {
			return nil
		}
		entry := &savedPane{
			ID: lp.id, Host: lp.host, Jump: lp.jump, OpenedBy: lp.openedBy, Opened: lp.opened, Fixed: lp.fixed,
			Tmux: w.target, Memory: lp.Memory(), TakenOver: info.TakenOver, Adopted: lp.adopted,
		}
		if info.End != nil && !errors.Is(info.End, errHubStopped) {
			if entry.Detached = true; !lp.leftRunning.Load() || lp.adopted {
				return nil
			}
		}
		return entry
	})
}

// restore brings back the panes that the last hub had in tmux.
func (h *Hub) restore() {
	for _, entry := range h.saved.list() {
		if !entry.Detached {
			o := opening{host: entry.Host, jump: entry.Jump, openedBy: entry.OpenedBy, fixed: entry.Fixed, adopted: entry.Adopted, earlier: &entry}
			_, _, _ = h.addPane(o, nil)
		}
	}
}
