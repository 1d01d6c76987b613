package conn

import (
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// wire is the byte stream under a connection.
type wire struct {
	net.Conn
	// hop is the connection that it runs through, if any.
	hop  *client
	born time.Time
	// heard is how long after born the latest bytes came, and ended whether the other side has gone.
	heard atomic.Int64
	ended atomic.Bool
	// interactive is set at the first session. Until then sshd holds small replies back for an
	// acknowledgement, so on a bastion for ever.
	interactive atomic.Bool
}

func newWire(raw net.Conn, hop *client) *wire { return &wire{Conn: raw, hop: hop, born: time.Now()} }

func (w *wire) Read(p []byte) (int, error) {
	if tcp, ok := w.Conn.(*net.TCPConn); ok && !w.interactive.Load() {
		acknowledge(tcp)
	}
	n, err := w.Conn.Read(p)
	if n > 0 {
		w.heard.Store(int64(time.Since(w.born)))
	}
	if err != nil && !errors.Is(err, net.ErrClosed) {
		w.ended.Store(true)
	}
	return n, err
}

// silence is how long nothing has come.
func (w *wire) silence() time.Duration { return time.Since(w.born) - time.Duration(w.heard.Load()) }

// complaint is what a ProxyCommand said before a failed handshake.
func (w *wire) complaint() string {
	if proxy, ok := w.Conn.(*proxyConn); ok {
		return proxy.complaint()
	}
	return ""
}
