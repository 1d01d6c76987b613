package policy

import (
	"errors"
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
	// configLoosens is what proposed loosens, and asked the proposal that a yes would count for.
	configLoosens []string
	asked         *Proposal
	stamps        stamps
	configErr     error
	modes         map[string]config.Mode
	// stored is what the admin tools' files say, and held is that without what has had no yes.
	stored, held adminRules
	filesRead    bool
	// filesErr is why those could not be read. No agent acts while it is set.
	filesErr error
	version  uint64
}

// Open reads the rules in the hub's folder. What cannot be read is reported by Fault and Problems.
func Open(dir string) *Store {
	s := &Store{dir: dir, modes: map[string]config.Mode{}}
	s.stamps = stampsIn(dir)
	s.accepted, s.configErr = config.Load(dir)
	s.readFiles()
	return s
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
	}
	if s.asked != nil {
		list = append(list, "an edit loosens rules, which hold until you approve it in the TUI; if no request waits, save the file again")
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
	security := s.held.security[alias]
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
