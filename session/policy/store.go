package policy

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"tandem/session/config"
)

// Store holds the rules in force, from config.toml, the TUI and the admin tools.
type Store struct {
	dir string

	mu sync.Mutex // guards the fields below
	// accepted is nil until config.toml has been read without a mistake. proposed is a later version
	// that loosens something and has had no yes.
	accepted, proposed *config.Config
	stamp              os.FileInfo
	configErr          error
	modes              map[string]config.Mode
	security           map[string]HostSecurity
	tools              map[string]bool
	// filesErr is why security or tools could not be read. No agent acts while it is set.
	filesErr error
	version  uint64
}

// Open reads the rules in the hub's folder. What cannot be read is reported by Fault and Problems.
func Open(dir string) *Store {
	s := &Store{dir: dir, modes: map[string]config.Mode{}}
	s.stamp, _ = os.Stat(filepath.Join(dir, config.FileName))
	s.accepted, s.configErr = config.Load(dir)
	s.readFiles()
	return s
}

// Proposal is a changed config.toml that loosens some rules.
type Proposal struct {
	Loosens []string
	config  *config.Config
}

// Reload reads config.toml again if it has changed, which takes one stat to learn. A change that
// loosens something for one of the hosts is returned: until it is accepted, only what it tightens
// holds. A file with a mistake changes nothing.
func (s *Store) Reload(hosts func() []string) (changed bool, proposal *Proposal) {
	s.mu.Lock()
	if s.filesErr != nil {
		s.readFiles()
	}
	stamp, _ := os.Stat(filepath.Join(s.dir, config.FileName))
	same := sameFile(stamp, s.stamp)
	s.mu.Unlock()
	if same {
		return false, nil
	}
	aliases := hosts()
	s.mu.Lock()
	defer s.mu.Unlock()
	if sameFile(stamp, s.stamp) {
		return false, nil
	}
	next, err := config.Load(s.dir)
	s.stamp, s.configErr = stamp, err
	s.version++
	if err != nil {
		return true, nil
	}
	if s.accepted != nil {
		s.dropModesTightenedBy(next)
		if loosens := Loosenings(s.accepted, next, aliases); len(loosens) > 0 {
			s.proposed = next
			return true, &Proposal{Loosens: loosens, config: next}
		}
	}
	s.accepted, s.proposed = next, nil
	return true, nil
}

func sameFile(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// dropModesTightenedBy lets an edit that tightens a host's mode win over one set in the TUI before.
func (s *Store) dropModesTightenedBy(next *config.Config) {
	for alias, set := range s.modes {
		if mode := next.Host(alias).Mode; mode.Stricter(s.accepted.Host(alias).Mode) && mode.Stricter(set) {
			delete(s.modes, alias)
		}
	}
}

// Accept puts a proposal in force, unless the file has changed again.
func (s *Store) Accept(p *Proposal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.proposed == p.config {
		s.accepted, s.proposed = p.config, nil
		s.version++
	}
}

// Config returns the settings in force. It must not be changed.
func (s *Store) Config() *config.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.accepted == nil:
		return config.Default()
	case s.proposed != nil:
		return tightest(s.accepted, s.proposed)
	}
	return s.accepted
}

// Version changes whenever a rule may have.
func (s *Store) Version() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version
}

// Fault returns why there are no rules to go by, or nil.
func (s *Store) Fault() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.accepted == nil {
		return errors.Join(s.configErr, s.filesErr)
	}
	return s.filesErr
}

// Problems describes what the operator should mend.
func (s *Store) Problems() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list []string
	switch {
	case s.configErr != nil && s.accepted == nil:
		list = append(list, s.configErr.Error()+". Agents are refused until it is mended")
	case s.configErr != nil:
		list = append(list, s.configErr.Error()+". The last good rules still hold")
	case s.proposed != nil:
		list = append(list, config.FileName+" loosens rules that hold until you approve; save it again to be asked again")
	}
	if s.filesErr != nil {
		list = append(list, s.filesErr.Error()+". Agents are refused until it is mended")
	}
	return list
}

// SetMode sets a host's mode for as long as the hub runs.
func (s *Store) SetMode(alias string, mode config.Mode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.modes[alias] = mode
	s.version++
}

// Rules returns what binds an agent with these limits on a host.
func (s *Store) Rules(alias string, limits Limits) Rules {
	s.mu.Lock()
	defer s.mu.Unlock()
	security := s.security[alias]
	r := Rules{
		readOnly: limits.readOnly, deny: slices.Concat(security.DenyCommands, limits.deny), allow: security.AllowCommands,
	}
	if security.ReadOnly != nil {
		r.readOnly = *security.ReadOnly
	}
	if s.accepted == nil {
		r.layers = []config.Host{{Mode: config.ReadOnly, Redact: true}}
	}
	for _, c := range []*config.Config{s.accepted, s.proposed} {
		if c != nil {
			layer := c.Host(alias)
			if mode, ok := s.modes[alias]; ok {
				layer.Mode = mode
			}
			r.layers = append(r.layers, layer)
		}
	}
	return r
}
