package conn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"
	"golang.org/x/sys/unix"

	"tandem/session/host"
)

// plainAlgorithms are offered to an unknown host, whose certificate no authority would vouch for.
var plainAlgorithms = []string{
	ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
	ssh.KeyAlgoRSA, ssh.InsecureKeyAlgoDSA, //nolint:staticcheck // Only where the config asks for it.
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
		// As with ssh, one that cannot be read knows no host.
		info, err := os.Stat(file)
		return err != nil || info.IsDir() || unix.Access(file, unix.R_OK) != nil
	})
	db, err := knownhosts.NewDB(files...)
	if err != nil {
		// The library fails on a file with no valid line, which ssh passes over.
		db, err = knownhosts.NewDB(slices.DeleteFunc(files, func(file string) bool {
			_, err := knownhosts.NewDB(file)
			return err != nil && strings.Contains(err.Error(), "no valid entries")
		})...)
	}
	if err != nil {
		return nil, fmt.Errorf("read known_hosts: %w", err)
	}
	return &knownKeys{host: h, db: db}, nil
}

// KeyKnown reports whether known_hosts has a key for a host.
func KeyKnown(h host.Host) bool {
	keys, err := loadKnownKeys(h)
	return err == nil && len(keys.db.HostKeys(h.KeyName)) > 0
}

// portless is the name under which ssh looks again for a host on another port than 22.
func (k *knownKeys) portless() string {
	name, _, _ := net.SplitHostPort(k.host.KeyName)
	return net.JoinHostPort(name, "22")
}

// algorithms are those of the known keys, first: a host that showed another would seem to have changed.
func (k *knownKeys) algorithms() []string {
	var list []string
	for _, name := range []string{k.host.KeyName, k.portless()} {
		// An authority's own type says nothing about the keys that it signs.
		if slices.ContainsFunc(k.db.HostKeys(name), func(key knownhosts.PublicKey) bool { return key.Cert }) {
			for _, plain := range slices.Concat(k.db.HostKeyAlgorithms(name), plainAlgorithms) {
				list = append(list, plain+"-cert-v01@openssh.com")
			}
		}
		list = append(list, k.db.HostKeyAlgorithms(name)...)
	}
	return allowed(list, plainAlgorithms, k.host.HostKeyAlgorithms)
}

// unknownKey ends a handshake with a host that known_hosts does not have.
type unknownKey struct{ key ssh.PublicKey }

func (*unknownKey) Error() string { return ErrHostKeyUnknown.Error() }
func (*unknownKey) Unwrap() error { return ErrHostKeyUnknown }

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

func plainKey(key ssh.PublicKey) ssh.PublicKey {
	if certificate, ok := key.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}

func describeKey(key ssh.PublicKey) string {
	return plainKey(key).Type() + " " + ssh.FingerprintSHA256(plainKey(key))
}

func (k *knownKeys) refuse(key ssh.PublicKey, why string, args ...any) error {
	return fmt.Errorf("%w: %s showed %s, %s", ErrHostKeyMismatch, k.host.Alias, describeKey(key), fmt.Sprintf(why, args...))
}

func (k *knownKeys) lookUp(name string, key ssh.PublicKey) error {
	return k.db.HostKeyCallback()(name, &net.TCPAddr{}, key)
}

// recheck is for a host that has shown a good key before.
func (k *knownKeys) recheck(before, key ssh.PublicKey) error {
	if !sameKey(plainKey(before), plainKey(key)) {
		return k.refuse(key, "and another key a moment before")
	}
	return nil
}

// check says on what grounds a key is trusted. As in ssh, a certificate that does not hold counts as
// the key in it.
func (k *knownKeys) check(key ssh.PublicKey) (how string, err error) {
	if err := k.checkRevoked(key); err != nil {
		return "", err
	}
	if k.learnt != nil {
		return "was trusted just now", k.recheck(k.learnt, key)
	}
	plain := plainKey(key)
	if _, certified := key.(*ssh.Certificate); certified && (k.lookUp(k.host.KeyName, key) == nil || k.lookUp(k.portless(), key) == nil) {
		return "is certified by an authority in known_hosts", nil
	}
	err = k.lookUp(k.host.KeyName, plain)
	differs, ok := errors.AsType[*xknownhosts.KeyError](err)
	if err == nil {
		return "is in known_hosts", nil
	} else if !ok {
		return "", k.refuse(key, "and %v", err)
	}
	if known := k.rival(differs.Want, plain); known != nil {
		return "", k.refuse(key, "but %s line %d has another. Someone may be intercepting the connection; if the change is expected, the operator must remove that line",
			known.Filename, known.Line)
	}
	switch {
	case k.lookUp(k.portless(), plain) == nil:
		return "is in known_hosts, without the port", nil
	case k.host.StrictHostKeyChecking == "accept-new" || k.host.StrictHostKeyChecking == "false":
		k.remember(plain)
		return "is new, and StrictHostKeyChecking accepts that", nil
	}
	return "", &unknownKey{plain}
}

// rival returns the line that a key contradicts, of its own type if there is one. The library counts
// authorities among them.
func (k *knownKeys) rival(lines []xknownhosts.KnownKey, key ssh.PublicKey) (found *xknownhosts.KnownKey) {
	listed := k.db.HostKeys(k.host.KeyName)
	for _, line := range lines {
		authority := slices.ContainsFunc(listed, func(known knownhosts.PublicKey) bool { return known.Cert && sameKey(known, line.Key) })
		if !authority && (found == nil || found.Key.Type() != key.Type() && line.Key.Type() == key.Type()) {
			found = &line
		}
	}
	return found
}

func (k *knownKeys) checkRevoked(key ssh.PublicKey) error {
	parts := []ssh.PublicKey{plainKey(key)}
	if certificate, ok := key.(*ssh.Certificate); ok {
		parts = append(parts, certificate.SignatureKey)
	}
	for _, part := range parts {
		if revoked, ok := errors.AsType[*xknownhosts.RevokedError](k.lookUp(k.host.KeyName, part)); ok {
			return k.refuse(key, "which is revoked in %s line %d", revoked.Revoked.Filename, revoked.Revoked.Line)
		}
	}
	path := k.host.RevokedKeys
	if path == "" {
		return nil
	}
	list, err := os.ReadFile(path)
	if err != nil {
		return k.refuse(key, "and its RevokedHostKeys cannot be read: %v", err)
	}
	if bytes.HasPrefix(list, []byte("SSHKRL\n")) {
		query := exec.Command("ssh-keygen", "-Q", "-f", path, "/dev/stdin")
		query.Stdin = bytes.NewReader(ssh.MarshalAuthorizedKey(key))
		if said, err := query.CombinedOutput(); err != nil {
			return k.refuse(key, "which is revoked in %s, or cannot be checked: %s", path, bytes.TrimSpace(said))
		}
		return nil
	}
	for n, line := range bytes.Split(list, []byte("\n")) {
		listed, _, _, _, err := ssh.ParseAuthorizedKey(line)
		if err == nil && slices.ContainsFunc(parts, func(part ssh.PublicKey) bool { return sameKey(part, plainKey(listed)) }) {
			return k.refuse(key, "which is revoked in %s line %d", path, n+1)
		}
	}
	return nil
}

// learn trusts a new key if the operator does, or has done so meanwhile.
func (k *knownKeys) learn(ctx context.Context, key ssh.PublicKey, ask Ask) error {
	h, shown := k.host, describeKey(key)
	if now, err := loadKnownKeys(h); err == nil {
		if _, err := now.check(key); !errors.Is(err, ErrHostKeyUnknown) {
			k.learnt = key
			return err
		}
	}
	if h.StrictHostKeyChecking == "true" {
		return fmt.Errorf("%w: %s showed %s, and its StrictHostKeyChecking is yes; the operator must add the key to known_hosts", ErrHostKeyUnknown, h.Alias, shown)
	}
	if _, err := ask(ctx, Question{Kind: HostKey, Host: h.Alias, Prompt: knownhosts.Normalize(h.KeyName) + " " + shown}); err != nil {
		return fmt.Errorf("%w: %s showed %s, and %w", ErrHostKeyUnknown, h.Alias, shown, err)
	}
	k.remember(key)
	return nil
}

func (k *knownKeys) remember(key ssh.PublicKey) {
	h, name := k.host, knownhosts.Normalize(k.host.KeyName)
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
