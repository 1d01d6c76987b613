package conn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"

	"tandem/session/host"
)

// plainAlgorithms are offered to an unknown host, whose certificate no authority would vouch for.
var plainAlgorithms = []string{
	ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
}

// knownKeys is what the known_hosts files say about one host.
type knownKeys struct {
	host host.Host
	db   *knownhosts.HostKeyDB
	// learnt is the key that was trusted for this login, whether or not it could be written down.
	learnt ssh.PublicKey
}

func loadKnownKeys(h host.Host) (*knownKeys, error) {
	files := slices.DeleteFunc(slices.Concat(h.KnownHosts, h.GlobalKnownHosts), func(file string) bool {
		_, err := os.Stat(file)
		return err != nil
	})
	db, err := knownhosts.NewDB(files...)
	if err != nil {
		return nil, fmt.Errorf("%w; mend or remove that line", err)
	}
	return &knownKeys{host: h, db: db}, nil
}

// KeyKnown reports whether known_hosts has a key for a host.
func KeyKnown(h host.Host) bool {
	keys, err := loadKnownKeys(h)
	return err == nil && len(keys.db.HostKeys(h.KeyName)) > 0
}

// algorithms are those of the known keys, first: a host that showed another would seem to have changed.
func (k *knownKeys) algorithms() []string {
	return append(k.db.HostKeyAlgorithms(k.host.KeyName), plainAlgorithms...)
}

// unknownKey ends a handshake with a host that known_hosts does not have.
type unknownKey struct{ key ssh.PublicKey }

func (*unknownKey) Error() string { return ErrHostKeyUnknown.Error() }
func (*unknownKey) Unwrap() error { return ErrHostKeyUnknown }

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

func (k *knownKeys) check(key ssh.PublicKey) error {
	shown := fmt.Sprintf("%s showed %s %s", k.host.Alias, key.Type(), ssh.FingerprintSHA256(key))
	if k.learnt != nil {
		if sameKey(k.learnt, key) {
			return nil
		}
		return fmt.Errorf("%w: %s, and another key a moment before", ErrHostKeyMismatch, shown)
	}
	err := k.db.HostKeyCallback()(k.host.KeyName, &net.TCPAddr{}, key)
	differs, ok := errors.AsType[*xknownhosts.KeyError](err)
	switch {
	case err == nil:
		return nil
	case !ok:
		return fmt.Errorf("%w: %s: %w", ErrHostKeyMismatch, shown, err)
	case len(differs.Want) == 0:
		return &unknownKey{key}
	}
	known := differs.Want[0]
	return fmt.Errorf("%w: %s, but %s line %d has another. Someone may be intercepting the connection; if the change is expected, the operator must remove that line",
		ErrHostKeyMismatch, shown, known.Filename, known.Line)
}

// learn trusts a new key, if the config or the operator does.
func (k *knownKeys) learn(ctx context.Context, key ssh.PublicKey, ask Ask) error {
	h, name := k.host, knownhosts.Normalize(k.host.KeyName)
	shown := fmt.Sprintf("%s %s", key.Type(), ssh.FingerprintSHA256(key))
	switch h.StrictHostKeyChecking {
	case "accept-new", "false":
	case "true":
		return fmt.Errorf("%w: %s showed %s, and its StrictHostKeyChecking is yes; the operator must add the key to known_hosts", ErrHostKeyUnknown, h.Alias, shown)
	default:
		if _, err := ask(ctx, Question{Kind: HostKey, Host: h.Alias, Prompt: name + " " + shown}); err != nil {
			return fmt.Errorf("%w: %s showed %s, and %w", ErrHostKeyUnknown, h.Alias, shown, err)
		}
	}
	k.learnt = key
	if h.HashKnownHosts {
		name = xknownhosts.HashHostname(name)
	}
	if len(h.KnownHosts) > 0 {
		// As with ssh, the login goes on all the same.
		if err := appendLine(h.KnownHosts[0], name+" "+string(ssh.MarshalAuthorizedKey(key))); err != nil {
			slog.Error("host key not saved", "host", h.Alias, "error", err)
		}
	}
	return nil
}

func appendLine(path, line string) error {
	if old, _ := os.ReadFile(path); len(old) > 0 && old[len(old)-1] != '\n' {
		line = "\n" + line
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
