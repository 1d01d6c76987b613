package tmux

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"tandem/session/internal/conn"
	"tandem/session/shell"
)

// Servers keeps Tandem from crashing the tmux servers that it uses. Up to 3.6, a server dies, with
// all its sessions, if it has news for control clients in the moment that one of them connects. The
// start and end of a session, a client's leaving and a new paste buffer are such news. So they take
// turns, and quiet.sh deals with the clients that a cut link would make leave.
//
// The zero value is ready.
type Servers struct {
	// byKey holds a *server for each host key, since several aliases may name one machine.
	byKey   sync.Map
	leaving sync.WaitGroup
}

// Wait waits for the clients of closed sessions to go. One whose link is cut under it may never end.
func (all *Servers) Wait() { all.leaving.Wait() }

type server struct {
	leaving *sync.WaitGroup
	// turn is held while a session starts or ends.
	turn chan struct{}
	// line is held by the one connect that has the turn, or is next. So a session that ends, which cannot
	// wait long, waits for one connect, and not for all that follow a cut.
	line chan struct{}
	// starting says that a control client may be connecting.
	starting atomic.Bool
	// sessions holds each *Session whose client is attached.
	sessions sync.Map
	// lost holds the clientKey of each client whose link has ended, and which may still be attached.
	lost sync.Map
}

// clientKey names a client as quiet.sh lists it.
func clientKey(server string, pid int) string {
	return fmt.Sprint(strings.ReplaceAll(server, " ", "."), ".", pid)
}

//go:embed quiet.sh
var quietScript string

// quiet returns a script after which Tandem's other clients make no news until the next has connected,
// and what to call once it has run.
func (srv *server) quiet() (script string, done func()) {
	var lost, live []string
	srv.lost.Range(func(key, _ any) bool {
		lost = append(lost, key.(string))
		return true
	})
	srv.sessions.Range(func(key, _ any) bool {
		live = append(live, clientKey(key.(*Session).life, key.(*Session).clientPID))
		return true
	})
	if len(lost)+len(live) > 0 {
		script = fmt.Sprintf("lost=%s live=%s\n%s", shell.Quote(strings.Join(lost, " ")), shell.Quote(strings.Join(live, " ")), quietScript)
	}
	return script, func() {
		for _, key := range lost {
			srv.lost.Delete(key)
		}
	}
}

// introduce tells the clients on a new session's server that they want none of each other's output.
// Only then does tmux stop reading a pane whose own client is behind. Otherwise it buffers a flood
// without end, and Ctrl-C shows only after all of it.
func (srv *server) introduce(s *Session) {
	srv.sessions.Range(func(key, _ any) bool {
		if other := key.(*Session); other.serverID == s.serverID && other.pane != s.pane {
			_ = s.ignore(other)
			// Its link may be stalled.
			go func() { _ = other.ignore(s) }()
		}
		return true
	})
	srv.sessions.Store(s, nil)
}

func (s *Session) ignore(other *Session) error {
	return s.send("refresh-client -t " + s.client + " -A '" + other.pane + ":off'")
}

func (all *Servers) of(link conn.Link) *server {
	found, _ := all.byKey.LoadOrStore(link.Fingerprint(), &server{leaving: &all.leaving, turn: make(chan struct{}, 1), line: make(chan struct{}, 1)})
	return found.(*server)
}

// take waits for a server's turn or line. If ctx ends first it goes on without, and release does nothing.
func take(ctx context.Context, slot chan struct{}) (release func()) {
	select {
	case slot <- struct{}{}:
		return func() { <-slot }
	case <-ctx.Done():
		return func() {}
	}
}
