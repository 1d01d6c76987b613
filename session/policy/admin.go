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
	"slices"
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

func (s *Store) readFiles() {
	s.security, s.tools = map[string]HostSecurity{}, map[string]bool{}
	s.filesErr = errors.Join(s.readFile(securityFile, &s.security), s.readFile(toolsFile, &s.tools))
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
	enabled, set := s.tools[name]
	return enabled || !set
}

// Security returns the entries of host_security.json.
func (s *Store) Security() map[string]HostSecurity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.security)
}

// Loosens describes each way in which a change would let agents do more.
func (s *Store) Loosens(c Change) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.loosens(c)
}

func (s *Store) loosens(c Change) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(s.tools)) {
		if !s.tools[name] && (c.ResetTools || c.Tools[name]) {
			list = append(list, "enables the tool "+name)
		}
	}
	if c.Host == "" {
		return list
	}
	old := s.security[c.Host]
	next := c.applied(old)
	if readOnlyRank(next.ReadOnly) < readOnlyRank(old.ReadOnly) {
		list = append(list, "lifts read-only from "+c.Host)
	}
	for _, entry := range missing(old.DenyCommands, next.DenyCommands, strings.ToLower) {
		list = append(list, fmt.Sprintf("stops denying %q on %s", entry, c.Host))
	}
	if len(old.AllowCommands) > 0 {
		if len(next.AllowCommands) == 0 {
			list = append(list, "drops the allow list of "+c.Host)
		}
		for _, entry := range missing(next.AllowCommands, old.AllowCommands, strings.ToLower) {
			list = append(list, fmt.Sprintf("allows %q on %s", entry, c.Host))
		}
	}
	return list
}

// readOnlyRank orders the settings: false overrides MCP_SSH_READONLY, so it is looser than unset.
func readOnlyRank(readOnly *bool) int {
	switch {
	case readOnly == nil:
		return 1
	case *readOnly:
		return 2
	}
	return 0
}

func (c Change) applied(entry HostSecurity) HostSecurity {
	if c.Remove {
		return HostSecurity{}
	}
	if c.Security.ReadOnly != nil {
		entry.ReadOnly = c.Security.ReadOnly
	}
	if c.Security.AllowCommands != nil {
		entry.AllowCommands = c.Security.AllowCommands
	}
	if c.Security.DenyCommands != nil {
		entry.DenyCommands = c.Security.DenyCommands
	}
	return entry
}

// Apply makes and stores a change, if it loosens nothing but what was approved.
func (s *Store) Apply(c Change, approved []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(missing(s.loosens(c), approved, strings.Clone)) > 0 {
		return ErrLooser
	}
	s.version++
	if c.Host != "" {
		security := map[string]HostSecurity{}
		maps.Copy(security, s.security)
		if security[c.Host] = c.applied(security[c.Host]); c.Remove {
			delete(security, c.Host)
		}
		if err := s.writeFile(securityFile, security); err != nil {
			return err
		}
		s.security = security
		return nil
	}
	tools := map[string]bool{}
	if !c.ResetTools {
		maps.Copy(tools, s.tools)
	}
	maps.Copy(tools, c.Tools)
	if err := s.writeFile(toolsFile, tools); err != nil {
		return err
	}
	s.tools = tools
	return nil
}
