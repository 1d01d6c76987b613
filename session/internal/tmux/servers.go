package tmux

import (
	"context"
	"sync"
	"sync/atomic"

	"tandem/session/internal/conn"
)

// Servers keeps Tandem from crashing the tmux servers that it uses. Up to 3.6, a server dies, with
// all its sessions, if it has news for control clients in the moment that one of them connects. The
// start and end of a session, a client's leaving and a new paste buffer are such news.
//
// The zero value is ready.
type Servers struct {
	// byKey holds a *server for each host key, since several aliases may name one machine.
	byKey sync.Map
}

type server struct {
	// turn is held while a session starts or ends.
	turn chan struct{}
	// starting says that a control client may be connecting.
	starting atomic.Bool
}

func (all *Servers) of(link conn.Link) *server {
	found, _ := all.byKey.LoadOrStore(link.Fingerprint(), &server{turn: make(chan struct{}, 1)})
	return found.(*server)
}

// take waits for the turn. If ctx ends first it goes on without, and release does nothing.
func (srv *server) take(ctx context.Context) (release func()) {
	select {
	case srv.turn <- struct{}{}:
		return func() { <-srv.turn }
	case <-ctx.Done():
		return func() {}
	}
}
