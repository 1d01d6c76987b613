package session

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"time"
)

// maxEntries is how many entries of a folder are listed.
const maxEntries = 5000

// List is the step of listing a folder.
type List struct {
	Session, Path string

	site *site
	at   spot
}

// Listing is a folder's entries, by name.
type Listing struct {
	Path      string        `json:"path"`
	Entries   []ListedEntry `json:"entries"`
	Truncated bool          `json:"truncated,omitempty"`
}

// ListedEntry describes a symlink itself, and not what it leads to.
type ListedEntry struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Size        int64  `json:"size"`
	Permissions string `json:"permissions"`
	Modified    string `json:"mtime"`
}

func (s *List) prepare(ctx context.Context, p *Permit) (claims []claim, err error) {
	_, alias, err := p.agent.find(Where{Session: s.Session})
	if err != nil {
		return nil, err
	}
	if s.site, s.at, err = p.openFolder(ctx, alias, "list", s.Path); err != nil {
		return nil, err
	}
	return []claim{s.site.namesClaim("list", s.at)}, nil
}

// List lists the folder.
func (p *Permit) List(ctx context.Context, s *List) (Listing, error) {
	if err := s.site.start(ctx, s); err != nil {
		return Listing{}, err
	}
	entries, err := s.site.List(ctx, s.at.Entry)
	listing := Listing{Path: s.at.given, Entries: []ListedEntry{}, Truncated: len(entries) > maxEntries}
	for _, e := range entries[:min(len(entries), maxEntries)] {
		listing.Entries = append(listing.Entries, ListedEntry{path.Base(e.Path), e.Kind(), e.Size, octal(e.Mode), e.Modified.UTC().Format(time.RFC3339)})
	}
	return listing, err
}

func octal(mode fs.FileMode) string {
	bits := mode.Perm()
	for flag, bit := range map[fs.FileMode]fs.FileMode{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return fmt.Sprintf("%04o", uint32(bits))
}
