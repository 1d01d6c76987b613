package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

const (
	toolsFile    = "tools.json"
	securityFile = "host_security.json"
	// legacyDir, in the home, is where another SSH tool set keeps files of the same formats.
	legacyDir = ".dynamic-ssh-mcp"
)

// HostSecurity is one host's entry in host_security.json.
type HostSecurity struct {
	// ReadOnly, when set, overrides MCP_SSH_READONLY.
	ReadOnly      *bool    `json:"readonly,omitempty"`
	AllowCommands []string `json:"allow_commands,omitempty"`
	DenyCommands  []string `json:"deny_commands,omitempty"`
}

// Change is an edit of the rules that agents can ask for.
type Change struct {
	// Tools sets whether tools are enabled. With ResetTools, all others are.
	Tools      map[string]bool
	ResetTools bool
	// Security's fields that are not nil replace those of Host's entry. Remove drops the entry.
	Host     string
	Security HostSecurity
	Remove   bool
}

// ErrLooser means that a change would now loosen more than was approved.
var ErrLooser = errors.New("the rules changed while this waited")

// readFiles puts in force what the files tighten, and at the first reading all that they say.
func (s *Store) readFiles() {
	var next adminRules
	if s.filesErr = errors.Join(s.readFile(securityFile, &next.security), s.readFile(toolsFile, &next.tools)); s.filesErr != nil {
		return
	}
	if !s.filesRead {
		s.held, s.filesRead = next, true
	}
	s.stored, s.held = next, s.held.tightenedBy(next)
}

func (s *Store) readFile(name string, into any) error {
	path := filepath.Join(s.dir, name)
	data, err := os.ReadFile(path)
	copied := errors.Is(err, fs.ErrNotExist)
	if copied {
		home, _ := os.UserHomeDir()
		path = filepath.Join(home, legacyDir, name)
		if data, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s: %w; mend or remove the file", path, err)
	}
	if _, err := os.Stat(s.dir); copied && err == nil {
		return s.writeFile(name, into)
	}
	return nil
}

func (s *Store) writeFile(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(s.dir, name), append(data, '\n'), 0o600)
}

// ToolEnabled reports whether agents may call a tool.
func (s *Store) ToolEnabled(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	enabled, set := s.held.tools[name]
	return enabled || !set
}

// Disabled returns the names of the tools that agents may not call.
func (s *Store) Disabled() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held.disabled()
}

// Security returns the entries of host_security.json.
func (s *Store) Security() map[string]HostSecurity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.held.security)
}

// Loosens describes each way in which a change would let agents do more.
func (s *Store) Loosens(c Change) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held.loosenedBy(s.held.after(c))
}

// Apply makes and stores a change, if it loosens nothing but what was approved.
func (s *Store) Apply(c Change, approved []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// An edit by hand must not be written over.
	if s.readFiles(); s.filesErr != nil {
		return s.filesErr
	}
	held, stored := s.held.after(c), s.stored.after(c)
	if len(missing(s.held.loosenedBy(held), approved, strings.Clone)) > 0 {
		return ErrLooser
	}
	name, contents := toolsFile, any(stored.tools)
	if c.Host != "" {
		name, contents = securityFile, stored.security
	}
	if err := s.writeFile(name, contents); err != nil {
		return err
	}
	s.held, s.stored, s.asked = held, stored, nil
	s.version++
	return nil
}
