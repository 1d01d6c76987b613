// Package host owns which hosts there are and how each is reached, as the ssh config and the store say.
package host

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
)

// Local is the built-in host: the machine that the hub runs on.
const Local = "local"

const systemConfig = "/etc/ssh/ssh_config"

// ID is an alias as the console tools name it. It never changes.
func ID(alias string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("tandem://host/"+alias)).String()
}

// Catalog lists and resolves hosts. It follows edits to their files.
type Catalog struct {
	sshConfig func() string
	env       func() []string
	store     Store
	// home is the one in the password file, which OpenSSH prefers to HOME.
	home, user string

	mu      sync.Mutex // guards the fields below
	scanned *scan
	version uint64
}

// NewCatalog returns a catalog of the file that sshConfig names, or of OpenSSH's own when it is
// empty. ssh is run with env.
func NewCatalog(sshConfig func() string, env func() []string) *Catalog {
	c := &Catalog{sshConfig: sshConfig, env: env, home: os.Getenv("HOME")}
	if me, err := user.Current(); err == nil {
		c.home, c.user = me.HomeDir, me.Username
	}
	return c
}

// WithStore adds the store in a hub's folder to a new catalog.
func (c *Catalog) WithStore(dir string) *Catalog {
	c.store = Store{dir}
	return c
}

// Store returns the store, for editing.
func (c *Catalog) Store() Store { return c.store }

func (c *Catalog) current() (*scan, uint64) {
	file := c.sshConfig()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.scanned != nil && c.scanned.from == file && c.scanned.fresh() {
		return c.scanned, c.version
	}
	s := newScan(file, c.home)
	if c.store.Dir != "" {
		s.stamps[c.store.path()], _ = os.Stat(c.store.path())
		// A slip in the file must not send an alias to the ssh config's host of that name.
		if s.stored, s.storeErr = c.store.read(); s.storeErr != nil && c.scanned != nil {
			s.stored = c.scanned.stored
		}
		if s.storeErr != nil {
			text, _ := os.ReadFile(c.store.path())
			s.storeText = strings.ReplaceAll(string(text), "\x00", "")
		}
	}
	for _, e := range s.stored {
		s.add(e.Alias)
	}
	s.add(Local)
	c.scanned = s
	c.version++
	return s, c.version
}

// mayStore reports whether a store that cannot be read may have an alias that was never seen in it.
func (s *scan) mayStore(alias string) bool {
	if s.storeErr == nil || indexOf(s.stored, alias) >= 0 {
		return false
	}
	return s.storeText == "" || strings.Contains(s.storeText, alias)
}

// Aliases returns the hosts of the config and then of the store, which callers must not change. They
// are usable even when there is an error, which says what could not be read.
func (c *Catalog) Aliases() ([]string, error) {
	s, _ := c.current()
	var rejected error
	if said := s.rejected.Load(); said != nil {
		rejected = *said
	}
	return slices.Clip(s.aliases), errors.Join(s.unreadable, rejected, s.storeErr)
}

// Stored returns the hosts of the store, by alias.
func (c *Catalog) Stored() map[string]Entry {
	s, _ := c.current()
	stored := make(map[string]Entry, len(s.stored))
	for _, e := range s.stored {
		stored[e.Alias] = e
	}
	return stored
}

// Opens reports whether the operator can open a name: an alias, an address, or a name that a pattern
// in the config is meant for. Any other word is more likely a slip than a host.
func (c *Catalog) Opens(name string) bool {
	s, _ := c.current()
	if _, err := ParseAddress(name); err != nil || s.listed[name] {
		return s.listed[name]
	}
	return name == "localhost" || strings.ContainsAny(name, "@:.") || slices.ContainsFunc(s.patterns, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, name)
		return matches && pattern != "*"
	})
}

// Has reports whether an alias is listed.
func (c *Catalog) Has(alias string) bool {
	s, _ := c.current()
	return s.listed[alias]
}

// Version changes whenever the ssh config or the store may have.
func (c *Catalog) Version() uint64 {
	_, version := c.current()
	return version
}
