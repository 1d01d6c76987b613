package conn

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"tandem/session/host"
)

// tries is how often the operator may mistype a password or passphrase.
const tries = 3

// credentials is what one login may prove itself with.
type credentials struct {
	host    host.Host
	ask     func(QuestionKind, string) (string, error)
	agent   net.Conn
	offered int
}

func (c *credentials) close() {
	if c.agent != nil {
		c.agent.Close()
	}
}

func (c *credentials) tried() string {
	if c.offered == 0 {
		return "no key was found in its IdentityFile or an agent"
	}
	return fmt.Sprintf("keys offered: %d", c.offered)
}

func (c *credentials) methods() []ssh.AuthMethod {
	all := map[string]ssh.AuthMethod{
		// The library tries only the first method of a kind, so all keys go in one.
		"publickey":            ssh.PublicKeysCallback(c.signers),
		"keyboard-interactive": ssh.KeyboardInteractive(c.challenge),
		"password": ssh.RetryableAuthMethod(ssh.PasswordCallback(func() (string, error) {
			return c.ask(Secret, fmt.Sprintf("%s@%s's password:", c.host.User, c.host.HostName))
		}), tries),
	}
	var methods []ssh.AuthMethod
	for _, name := range c.host.Methods {
		methods = append(methods, all[name])
	}
	return methods
}

func (c *credentials) challenge(name, instruction string, prompts []string, echoes []bool) ([]string, error) {
	answers := make([]string, len(prompts))
	for i, prompt := range prompts {
		kind := Secret
		if echoes[i] {
			kind = Text
		}
		var err error
		if answers[i], err = c.ask(kind, strings.TrimSpace(name+"\n"+instruction+"\n"+prompt)); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// signers puts the configured keys first, because a server ends the login after a few wrong ones.
// Those that need a passphrase come last.
func (c *credentials) signers() ([]ssh.Signer, error) {
	var held, ready, locked []ssh.Signer
	if c.host.Agent != "" && c.agent == nil {
		c.agent, _ = net.Dial("unix", c.host.Agent)
	}
	if c.agent != nil {
		held, _ = agent.NewClient(c.agent).Signers()
	}
	for _, path := range c.host.IdentityFiles {
		public, signer := c.readKey(path)
		inAgent := slices.IndexFunc(held, func(s ssh.Signer) bool { return public != nil && sameKey(s.PublicKey(), public) })
		if _, needsAsking := signer.(*lockedKey); inAgent >= 0 {
			ready, held = append(ready, held[inAgent]), slices.Delete(held, inAgent, inAgent+1)
		} else if needsAsking {
			locked = append(locked, signer)
		} else if signer != nil {
			ready = append(ready, signer)
		}
	}
	if c.host.IdentitiesOnly {
		held = nil
	}
	all := slices.Concat(ready, held, locked)
	c.offered = len(all)
	return all, nil
}

// readKey returns what can be had of an IdentityFile, which may be missing or only a public key.
func (c *credentials) readKey(path string) (ssh.PublicKey, ssh.Signer) {
	data, _ := os.ReadFile(path)
	signer, err := ssh.ParsePrivateKey(data)
	if err == nil {
		return signer.PublicKey(), signer
	}
	beside, _ := os.ReadFile(strings.TrimSuffix(path, ".pub") + ".pub")
	public, _, _, _, _ := ssh.ParseAuthorizedKey(beside)
	missing, encrypted := errors.AsType[*ssh.PassphraseMissingError](err)
	if encrypted && missing.PublicKey != nil {
		public = missing.PublicKey
	}
	if !encrypted || public == nil {
		return public, nil
	}
	return public, &lockedKey{credentials: c, path: path, data: data, public: public}
}

// lockedKey asks for its passphrase only once the server has said that it would take the key.
type lockedKey struct {
	*credentials
	path   string
	data   []byte
	public ssh.PublicKey
}

func (k *lockedKey) PublicKey() ssh.PublicKey { return k.public }

func (k *lockedKey) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return k.SignWithAlgorithm(random, data, "")
}

func (k *lockedKey) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	for range tries {
		passphrase, err := k.ask(Secret, fmt.Sprintf("Passphrase for the key %s:", k.path))
		if err != nil {
			return nil, err
		}
		signer, err := ssh.ParsePrivateKeyWithPassphrase(k.data, []byte(passphrase))
		if signer, ok := signer.(ssh.AlgorithmSigner); ok {
			return signer.SignWithAlgorithm(random, data, algorithm)
		}
		if passphrase != "" && !errors.Is(err, x509.IncorrectPasswordError) {
			return nil, fmt.Errorf("read %s: %w", k.path, err)
		}
	}
	return nil, fmt.Errorf("the passphrase for %s was wrong", k.path)
}
