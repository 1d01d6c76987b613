package conn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"tandem/session/host"
)

// login makes a new connection. An unknown key is asked about between two handshakes, because the
// server would not wait as long as the operator may take.
func (p *Pool) login(ctx context.Context, target Target, h host.Host, ask Ask, hops int) (*client, error) {
	keys, err := loadKnownKeys(h)
	if err != nil {
		return nil, fmt.Errorf("%w to %s: %w", ErrConnect, h.Alias, err)
	}
	for {
		raw, err := p.dial(ctx, target, h, ask, hops)
		if err != nil {
			return nil, err
		}
		c, err := handshake(ctx, raw, h, keys, ask)
		unknown, ok := errors.AsType[*unknownKey](err)
		if !ok {
			return c, err
		}
		if err := keys.learn(ctx, unknown.key, ask); err != nil {
			return nil, err
		}
	}
}

func handshake(ctx context.Context, raw net.Conn, h host.Host, keys *knownKeys, ask Ask) (*client, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	// The library's own timeout covers only the dial.
	timeout := time.AfterFunc(h.ConnectTimeout, func() {
		cancel(fmt.Errorf("%w to %s: %s did not finish the SSH handshake within %s", ErrConnect, h.Alias, h.Address(), h.ConnectTimeout))
	})
	defer timeout.Stop()
	credentials := &credentials{host: h, ask: func(kind QuestionKind, prompt string) (string, error) {
		timeout.Stop()
		defer timeout.Reset(h.ConnectTimeout)
		answer, err := ask(ctx, Question{Kind: kind, Host: h.Alias, Prompt: prompt})
		if err != nil {
			cancel(fmt.Errorf("%w on %s: it needs an answer from the operator, but %w", ErrAuth, h.Alias, err))
		}
		return answer, err
	}}
	defer credentials.close()
	var shown ssh.PublicKey
	config := &ssh.ClientConfig{
		User: h.User, Auth: credentials.methods(), HostKeyAlgorithms: keys.algorithms(),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if shown != nil && sameKey(shown, key) {
				return nil
			}
			err := keys.check(key)
			if err == nil {
				shown = key
			}
			return err
		},
	}
	conn, channels, requests, err := ssh.NewClientConn(raw, h.KeyName, config)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil:
		return &client{Client: ssh.NewClient(conn, channels, requests), host: h, fingerprint: ssh.FingerprintSHA256(shown)}, nil
	case errors.Is(err, ErrHostKeyMismatch) || errors.Is(err, ErrHostKeyUnknown):
		return nil, errors.Unwrap(err)
	}
	cause := strings.TrimPrefix(err.Error(), "ssh: handshake failed: ")
	if shown != nil {
		return nil, fmt.Errorf("%w for %s on %s (%s; %s); check that `ssh %s` works", ErrAuth, h.User, h.Alias, credentials.tried(), cause, h.Alias)
	}
	if proxy, ok := raw.(*proxyConn); ok {
		cause += proxy.complaint()
	}
	return nil, fmt.Errorf("%w to %s: no SSH handshake with %s: %s", ErrConnect, h.Alias, h.Address(), cause)
}
