package conn

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tandem/session/host"
)

// dial opens the byte stream to a host's sshd: through a hop, through a command, or directly.
func (p *Pool) dial(ctx context.Context, target Target, h host.Host, ask Ask, hops int) (raw net.Conn, err error) {
	via, jumps := lastHop(target, h)
	var hop *client
	if jumps {
		if hop, err = p.acquire(ctx, via, ask, 0, hops+1); err != nil {
			return nil, fmt.Errorf("on the way to %s: %w", h.Alias, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, h.ConnectTimeout)
	defer cancel()
	switch {
	case jumps:
		release := sync.OnceFunc(func() { p.release(hop, 0) })
		if raw, err = hop.DialContext(ctx, "tcp", h.Address()); err != nil {
			release()
		}
		raw = hopConn{raw, release}
	case h.ProxyCommand != "":
		raw, err = startProxy(h.ProxyCommand, p.env())
	default:
		raw, err = new(net.Dialer).DialContext(ctx, "tcp", h.Address())
	}
	if err != nil {
		return nil, fmt.Errorf("%w to %s: %w; check that it is up, and that `ssh %s` works", ErrConnect, h.Alias, err, h.Alias)
	}
	return raw, nil
}

// hopConn keeps the connection that it runs through in use.
type hopConn struct {
	net.Conn
	release func()
}

func (c hopConn) Close() error {
	c.release()
	return c.Conn.Close()
}

// proxyConn is a ProxyCommand's standard input and output.
type proxyConn struct {
	net.Conn
	process child
	stderr  Head
}

func startProxy(command string, env []string) (net.Conn, error) {
	syscall.ForkLock.RLock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "proxy"), os.NewFile(uintptr(fds[1]), "proxy")
	defer ours.Close()
	defer theirs.Close()
	c := &proxyConn{}
	if c.Conn, err = net.FileConn(ours); err != nil {
		return nil, err
	}
	cmd := exec.Command("/bin/sh", "-c", "exec "+command)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, theirs, theirs, &c.stderr, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		c.Conn.Close()
		return nil, err
	}
	c.process = watch(cmd, func() {})
	return c, nil
}

func (c *proxyConn) Close() error {
	_ = c.process.cmd.Process.Signal(syscall.SIGHUP)
	return c.Conn.Close()
}

// complaint is what the command said before a failed handshake.
func (c *proxyConn) complaint() string {
	select {
	case <-c.process.done:
	case <-time.After(time.Second):
	}
	if said := c.stderr.String(); said != "" {
		return "; its ProxyCommand said: " + said
	}
	return ""
}
