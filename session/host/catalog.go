// Package host owns which hosts there are and how each is reached, as the ssh config says.
package host

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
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

// Catalog lists and resolves hosts. It follows edits to the ssh config.
type Catalog struct {
	sshConfig func() string
	env       func() []string
	// home is the one in the password file, which OpenSSH prefers to HOME.
	home, user string

	mu      sync.Mutex // guards the fields below
	scanned *scan
	from    string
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

func (c *Catalog) current() (*scan, uint64) {
	file := c.sshConfig()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.scanned != nil && c.from == file && c.scanned.fresh() {
		return c.scanned, c.version
	}
	s, own := newScan(c.home), filepath.Join(c.home, ".ssh")
	if file != "" {
		s.file(file, own, required, 0)
	} else {
		s.file(filepath.Join(own, "config"), own, optional, 0)
		s.file(systemConfig, filepath.Dir(systemConfig), optional, 0)
	}
	s.add(Local)
	c.scanned, c.from = s, file
	c.version++
	return s, c.version
}

// Aliases returns the hosts in the order of the config, which callers must not change. They are
// usable even when there is an error, which says what could not be read.
func (c *Catalog) Aliases() ([]string, error) {
	s, _ := c.current()
	return slices.Clip(s.aliases), s.err
}

// Has reports whether an alias is listed.
func (c *Catalog) Has(alias string) bool {
	s, _ := c.current()
	return s.listed[alias]
}

// Version changes whenever the ssh config may have.
func (c *Catalog) Version() uint64 {
	_, version := c.current()
	return version
}
