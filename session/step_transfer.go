package session

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"time"

	"tandem/session/remotefs"
	"tandem/session/risk/paths"
)

// maxEntries is how many entries of a folder are listed.
const maxEntries = 5000

// Transfer is the step of copying one file between the operator's machine and a host.
type Transfer struct {
	Session, Local, Remote string
	Download               bool

	host, from, to *site
	source, target spot
}

// Transferred is where a file came from and went to.
type Transferred struct {
	Status string `json:"status"`
	Local  string `json:"local_path"`
	Remote string `json:"remote_path"`
	Size   int64  `json:"size_bytes"`
}

func (s *Transfer) prepare(ctx context.Context, p *Permit) ([]claim, error) {
	_, alias, err := p.agent.find(Where{Session: s.Session})
	if err := cmp.Or(err, checkLocal("local_path", s.Local)); err != nil {
		return nil, err
	}
	verb, source, target := "upload", s.Local, s.Remote
	if s.Download {
		verb, source, target = "download", s.Remote, s.Local
	}
	text := fmt.Sprintf("%s %s to %s", verb, remotefs.Show(source), remotefs.Show(target))
	if s.host, err = p.openSite(ctx, subject{host: alias, text: text, acts: true}); err != nil {
		return nil, err
	}
	if s.from, s.to = p.operatorSite(), s.host; s.Download {
		s.from, s.to = s.to, s.from
	}
	if s.source, err = s.from.locate(ctx, source); err != nil {
		return nil, err
	}
	if err := s.from.WantFile(s.source.Entry); err != nil {
		return nil, err
	}
	if s.target, err = s.to.locateTarget(ctx, target, s.source.given); err != nil {
		return nil, err
	}
	return []claim{s.from.claim(verb, s.source, paths.Show), s.to.copyClaim(s.target, s.from, s.source.Entry)}, nil
}

// Transfer copies the file.
func (p *Permit) Transfer(ctx context.Context, s *Transfer) (Transferred, error) {
	if err := s.host.start(ctx, s); err != nil {
		return Transferred{}, err
	}
	if len(p.approved) > 0 {
		// A log on the host may grow meanwhile, but what goes there must be what the operator saw.
		_, err := s.from.refind(s.source)
		if !s.Download {
			err = s.from.recheck(s.source)
		}
		if err := cmp.Or(err, s.to.recheck(s.target)); err != nil {
			return Transferred{}, err
		}
	}
	if err := s.to.makeRoom(s.target.Entry); err != nil {
		return Transferred{}, err
	}
	size, err := s.to.Copy(ctx, remotefs.Write{To: s.target.Entry, Moved: p.meter(s.source.Size)}, s.from.FS, s.source.Path)
	if err != nil {
		return Transferred{}, cmp.Or(context.Cause(ctx), err)
	}
	p.hub.workspaces.edits.noteCopy(s.to.alias, s.target.Entry)
	p.outcome = sizeOf(size)
	if s.Download {
		return Transferred{"downloaded", s.target.given, s.source.given, size}, nil
	}
	return Transferred{"uploaded", s.source.given, s.target.given, size}, nil
}

// makeRoom makes the folders above a new file.
func (s *site) makeRoom(target remotefs.Entry) (err error) {
	if !target.Exists {
		_, err = s.MakeDirs(path.Dir(target.Path))
	}
	return err
}

func sizeOf(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	size, unit := float64(bytes)/1000, 0
	for ; size >= 1000; unit++ {
		size /= 1000
	}
	return fmt.Sprintf("%.1f %cB", size, "kMGTPE"[unit])
}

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

// openFolder starts an action that looks at a folder.
func (p *Permit) openFolder(ctx context.Context, alias, verb, name string) (*site, spot, error) {
	s, err := p.openSite(ctx, subject{host: alias, text: verb + " " + remotefs.Show(name)})
	if err != nil {
		return nil, spot{}, err
	}
	at, err := s.locate(ctx, name)
	return s, at, cmp.Or(err, s.WantDir(at.Entry))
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
