package conn

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tandem/session/host"
)

// dial opens the byte stream to a host's sshd: through a hop, through a command, or directly.
func (p *Pool) dial(ctx context.Context, h host.Host, hop *client) (*wire, error) {
	trace(ctx, h.Alias, "dial", "")
	ctx, cancel := context.WithTimeout(ctx, h.ConnectTimeout)
	defer cancel()
	var raw net.Conn
	var err error
	way := h.Address()
	switch {
	case hop != nil:
		way += " from " + hop.host.Alias
		raw, err = p.dialThrough(ctx, hop, "tcp", h.Address())
	case h.ProxyCommand != "":
		way = "its ProxyCommand: " + h.ProxyCommand
		raw, err = startProxy(h.ProxyCommand, p.env())
	default:
		raw, err = dialDirectly(ctx, h)
	}
	if err != nil {
		if hop != nil {
			err = fmt.Errorf("%s: %w", way, err)
		}
		return nil, fmt.Errorf("%w to %s: %w; check that it is up, and that `ssh %s` works", ErrConnect, h.Alias, err, h.Alias)
	}
	trace(ctx, h.Alias, "dial", way)
	return newWire(raw, hop), nil
}

func dialDirectly(ctx context.Context, h host.Host) (net.Conn, error) {
	var dialer net.Dialer
	if h.Bind != "" {
		local, err := net.ResolveTCPAddr(h.Network, net.JoinHostPort(h.Bind, "0"))
		if err != nil {
			return nil, fmt.Errorf("its BindAddress: %w", err)
		}
		dialer.LocalAddr = local
	}
	raw, err := dialer.DialContext(ctx, h.Network, h.Address())
	if err != nil {
		return nil, err
	}
	// Otherwise the kernel goes on sending after a close, or the hub's death, and keys typed into a
	// dead link arrive when it comes back. A socket that refuses this has been reset already.
	_ = raw.(*net.TCPConn).SetLinger(0)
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
	cmd := exec.Command(cmp.Or(host.Getenv(env, "SHELL"), "/bin/sh"), "-c", "exec "+command)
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
	select {
	case <-c.process.done:
	default:
		_ = syscall.Kill(-c.process.cmd.Process.Pid, syscall.SIGHUP)
	}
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
