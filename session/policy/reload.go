package policy

import (
	"os"
	"path/filepath"
	"slices"

	"tandem/session/config"
)

// Proposal is what edits of the files would loosen.
type Proposal struct{ Loosens []string }

// stamps tells the versions of the files apart. The first is config.toml's.
type stamps [3]os.FileInfo

func stampsIn(dir string) (s stamps) {
	for i, name := range []string{config.FileName, securityFile, toolsFile} {
		s[i], _ = os.Stat(filepath.Join(dir, name))
	}
	return s
}

func (s stamps) same(other stamps) bool { return slices.EqualFunc(s[:], other[:], sameFile) }

func sameFile(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// Reload reads the files again if one has changed, which takes a stat each to learn. A change that
// loosens something for one of the hosts is returned: until it is accepted, only what it tightens
// holds. A config.toml with a mistake changes nothing.
func (s *Store) Reload(hosts func() []string) (changed bool, proposal *Proposal) {
	s.mu.Lock()
	mended := false
	if s.filesErr != nil {
		s.readFiles()
		mended = s.filesErr == nil
	}
	before, now := s.stamps, stampsIn(s.dir)
	s.mu.Unlock()
	if now.same(before) && !mended {
		return false, nil
	}
	var aliases []string
	if !sameFile(now[0], before[0]) {
		aliases = hosts()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.stamps.same(before) {
		// Another caller has come first.
		return false, nil
	}
	if !sameFile(now[0], before[0]) {
		s.readConfig(aliases)
	}
	s.readFiles()
	s.stamps, s.asked = now, nil
	s.version++
	if loosens := slices.Concat(s.configLoosens, s.held.loosenedBy(s.stored)); len(loosens) > 0 {
		s.asked = &Proposal{loosens}
	}
	return true, s.asked
}

func (s *Store) readConfig(aliases []string) {
	next, err := config.Load(s.dir)
	if s.configErr, s.configLoosens = err, nil; err != nil {
		return
	}
	if s.accepted != nil {
		s.dropModesTightenedBy(next)
		if s.configLoosens = Loosenings(s.accepted, next, aliases); len(s.configLoosens) > 0 {
			s.proposed = next
			return
		}
	}
	s.accepted, s.proposed = next, nil
}

// dropModesTightenedBy lets an edit that tightens a host's mode win over one set in the TUI before.
func (s *Store) dropModesTightenedBy(next *config.Config) {
	for alias, set := range s.modes {
		if mode := next.Host(alias).Mode; mode.Stricter(s.accepted.Host(alias).Mode) && mode.Stricter(set) {
			delete(s.modes, alias)
		}
	}
}

// Accept puts a proposal in force, unless a file has changed again.
func (s *Store) Accept(p *Proposal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asked != p {
		return
	}
	if len(s.configLoosens) > 0 {
		s.accepted, s.proposed, s.configLoosens = s.proposed, nil, nil
	}
	s.held, s.asked = s.stored, nil
	s.version++
}
