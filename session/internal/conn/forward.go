package conn

import (
	"context"
	"net"
	"sync"
)

func (local) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (r *remote) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	c, err := r.pool.acquire(ctx, r.target, r.ask, 0, 0)
	if err != nil {
		return nil, err
	}
	defer r.pool.release(c, 0)
	return r.pool.dialThrough(ctx, c, network, address)
}

// dialThrough puts a pipe before a forwarding channel, which has no deadlines, and whose own Close
// ends no read or write until the host has answered.
func (p *Pool) dialThrough(ctx context.Context, hop *client, network, address string) (net.Conn, error) {
	channel, err := hop.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	hop.users++
	p.mu.Unlock()
	ours, theirs := net.Pipe()
	splice(theirs, channel)
	return hopConn{ours, sync.OnceFunc(func() { p.release(hop, 0) })}, nil
}
