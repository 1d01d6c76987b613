package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const (
	storeName    = "hosts.json"
	storeVersion = 1
)

// Entry is a host in the store. What it leaves empty comes from the ssh config.
type Entry struct {
	Alias string `json:"alias"`
	Host  string `json:"host"`
	Port  int    `json:"port,omitempty"`
	User  string `json:"user,omitempty"`
	// Key is the path of a key, and Jump a comma list of hops.
	Key         string   `json:"key,omitempty"`
	Jump        string   `json:"jump,omitempty"`
	Description string   `json:"description,omitempty"`
	Tags        []string `json:"tags,omitempty"`
}

// Address is where the entry leads.
func (e Entry) Address() Address { return Address{User: e.User, Host: e.Host, Port: e.Port} }

func (e Entry) check() error {
	switch {
	case e.Alias == Local:
		return errors.New("the alias local is this machine's; choose another")
	case !plainName.MatchString(e.Alias):
		return fmt.Errorf("the alias %.80q must start with a letter or digit, and go on with those or . _ + -", e.Alias)
	case e.Key != "" && !filepath.IsAbs(e.Key) && !strings.HasPrefix(e.Key, "~/"):
		return errors.New("the key must be a file's path that starts with / or ~/")
	case strings.ContainsAny(e.Key, `"\$`) || strings.ContainsFunc(e.Key, unicode.IsControl):
		return fmt.Errorf(`the key's path %.200q has one of " \ $ or a control character`, e.Key)
	}
	for hop := range strings.SplitSeq(e.Jump, ",") {
		if _, err := ParseAddress(hop); err != nil && e.Jump != "" {
			return fmt.Errorf("in the jump, %w", err)
		}
	}
	return e.Address().check()
}

// options are the arguments that put the entry before the ssh config.
func (e Entry) options() []string {
	literal := strings.NewReplacer("%", "%%").Replace
	args := append(e.Address().options(), "-o", "HostName="+literal(e.Host))
	if e.Key != "" {
		args = append(args, "-o", `IdentityFile="`+literal(e.Key)+`"`)
	}
	if e.Jump != "" {
		args = append(args, "-o", "ProxyJump="+e.Jump)
	}
	return args
}

// Store is hosts.json in the hub's folder.
type Store struct{ Dir string }

type storeFile struct {
	Version int     `json:"version"`
	Hosts   []Entry `json:"hosts"`
}

func (s Store) path() string { return filepath.Join(s.Dir, storeName) }

func (s Store) read() ([]Entry, error) {
	data, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var entries []Entry
	if err == nil {
		entries, err = parseStore(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w; mend or remove the file", s.path(), err)
	}
	return entries, nil
}

func parseStore(data []byte) ([]Entry, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	var file storeFile
	err := json.Unmarshal(data, &file)
	line := func(offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	if kind, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("line %d: a JSON %s does not fit %q", line(kind.Offset), kind.Value, kind.Field)
	}
	if file.Version != storeVersion {
		return nil, fmt.Errorf("its version is %d, and this Tandem reads version %d", file.Version, storeVersion)
	}
	// A misspelt field would be lost at the next write.
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&file); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for i, e := range file.Hosts {
		if err := e.check(); err != nil {
			return nil, fmt.Errorf("host %d: %w", i+1, err)
		}
		if seen[e.Alias] {
			return nil, fmt.Errorf("it has %s twice", e.Alias)
		}
		seen[e.Alias] = true
	}
	return file.Hosts, nil
}

// Put stores a host. It takes the place of the one with the alias replaces, if there is one.
func (s Store) Put(e Entry, replaces string) error {
	if err := e.check(); err != nil {
		return err
	}
	return s.edit(func(entries []Entry) ([]Entry, error) {
		if e.Alias != replaces && indexOf(entries, e.Alias) >= 0 {
			return nil, fmt.Errorf("%s is in the store already; remove it first, or choose another alias", e.Alias)
		}
		if i := indexOf(entries, replaces); i >= 0 {
			return slices.Replace(entries, i, i+1, e), nil
		}
		return append(entries, e), nil
	})
}

// Remove takes a host out of the store.
func (s Store) Remove(alias string) error {
	return s.edit(func(entries []Entry) ([]Entry, error) {
		i := indexOf(entries, alias)
		if i < 0 {
			return nil, fmt.Errorf("%.80q is not in the store; a host of the ssh config is removed there", alias)
		}
		return slices.Delete(entries, i, i+1), nil
	})
}

func indexOf(entries []Entry, alias string) int {
	return slices.IndexFunc(entries, func(e Entry) bool { return e.Alias == alias })
}

// edit holds a lock, since the hub and the command line both write the file.
func (s Store) edit(change func([]Entry) ([]Entry, error)) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return fmt.Errorf("make the hub's folder: %w", err)
	}
	lock := flock.New(filepath.Join(s.Dir, "hosts.lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", s.path(), err)
	}
	defer lock.Close()
	entries, err := s.read()
	if err == nil {
		entries, err = change(entries)
	}
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(storeFile{storeVersion, entries}, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.path(), append(data, '\n'), 0o600)
}
