package tmux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tandem/session/internal/conn"
	"tandem/session/shell"
)

const (
	// maxLineKeys is the most that goes in one line of commands, and maxKeys in one send-keys.
	maxLineKeys, maxKeys = 1 << 20, 256
	// leaveTime bounds the wait for a client to go.
	leaveTime = 3 * time.Second
)

// Session is a shell in tmux, as a conn.Terminal. Closing it leaves the shell running.
type Session struct {
	control
	server *server
	// serverID tells one tmux server on the machine from another.
	serverID string
	// life is Target's Server. guest says that someone has moved the pane out of the session with this id.
	life, id, name string
	guest          bool
	link           conn.Link
	// left says that the client was told to go.
	left    atomic.Bool
	process conn.Process
	// client is the quoted name of the control client. Commands must name it: once its session has
	// ended, tmux would apply them to another client.
	client    string
	clientPID int
	// paste is the command that types a buffer unchanged.
	paste string
	mu    sync.Mutex // orders commands
}

// Target is how to come back to the session.
func (s *Session) Target() Target {
	return Target{Name: s.name, Server: s.life, Session: s.id, Pane: s.pane, Client: s.clientPID}
}

// OnResize has Read call resized when tmux gives the pane a size, which another client may have chosen.
func (s *Session) OnResize(resized func(cols, rows int)) { s.resized = resized }

func (s *Session) send(command string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := io.WriteString(s.process, command+"\n")
	return err
}

// Write types keys. Up to maxLineKeys they arrive whole or not at all, wherever the link is cut.
func (s *Session) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, maxLineKeys) {
		if err := s.send(s.typing(chunk)); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// WriteNoted types keys, and leaves a note in the pane for the next Capture: both, or neither.
// The note must be base64.
func (s *Session) WriteNoted(keys []byte, note string) error {
	line := "set -pF -t " + s.pane + " " + noteOption + " '#{history_size} #{cursor_y} " + note + "'"
	if len(keys) > 0 {
		line += " ; " + s.typing(keys)
	}
	return s.send(line)
}

// typing returns the commands that type keys. A paste buffer is twenty times as fast as send-keys,
// and neither the prefix key nor copy mode can catch it. But NUL does not fit in one, and see Servers.
func (s *Session) typing(keys []byte) string {
	var commands []string
	if s.server.starting.Load() || bytes.IndexByte(keys, 0) >= 0 {
		for chunk := range slices.Chunk(keys, maxKeys) {
			commands = append(commands, fmt.Sprintf("send-keys -t %s -H % x", s.pane, chunk))
		}
	} else {
		commands = append(commands, fmt.Sprintf("set-buffer -b tandem%[1]d -- %[2]s ; %[3]s -b tandem%[1]d -t %[4]s", s.clientPID, quote(keys), s.paste, s.pane))
	}
	if string(keys) == shell.Interrupt && s.interrupted.CompareAndSwap(nil, new(time.Now())) {
		commands = append(commands, "display-message -p "+caughtUp)
	}
	return strings.Join(commands, " ; ")
}

// Resize sets the size of the shell's terminal.
func (s *Session) Resize(cols, rows int) error {
	return s.send(fmt.Sprintf("refresh-client -t %s -C %d,%d", s.client, cols, rows))
}

// Close detaches, and does not wait.
func (s *Session) Close() error {
	s.server.sessions.Delete(s)
	s.server.leaving.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), leaveTime)
		defer cancel()
		s.leave(ctx, "detach-client -t "+s.client)
		s.process.Close()
	})
	return nil
}

// Wait is for the reader, once Read has failed. tmux does not tell a shell's exit status. An error
// says that the shell may live on.
func (s *Session) Wait() (*int, error) {
	if s.ended && s.left.Load() {
		return nil, nil
	}
	s.process.Close()
	if s.behind || !s.ended {
		s.server.lost.Store(clientKey(s.life, s.clientPID), nil)
	}
	switch {
	case s.behind:
		return nil, ErrBehind
	case !s.ended:
		return nil, conn.ErrLost
	}
	// The news is the same when someone moves the pane, or detaches this client.
	ctx, cancel := context.WithTimeout(context.Background(), probeTime)
	defer cancel()
	if _, err := Probe(ctx, s.link, s.Target()); err != nil {
		return nil, nil //nolint:nilerr // Only a pane that is found outweighs the news.
	}
	return nil, errMoved
}

var errMoved = errors.New("someone on the host moved the pane, or detached Tandem from it")

// Kill ends the session and its shell. It reports false if that was not confirmed before ctx ended.
func (s *Session) Kill(ctx context.Context) bool { return s.leave(ctx, s.killing()) }

func (s *Session) killing() string {
	if s.guest {
		return "kill-pane -t " + s.pane + " ; detach-client -t " + s.client
	}
	return "kill-session -t '" + s.id + "'"
}

// leave sends a command that ends the client, in its turn, and reports whether that end came.
func (s *Session) leave(ctx context.Context, command string) bool {
	s.left.Store(true)
	waiting, cancel := context.WithTimeout(ctx, leaveTime/2)
	defer cancel()
	defer take(waiting, s.server.turn)()
	done := make(chan error, 1)
	go func() {
		err := s.send(command)
		if err == nil {
			_, err = s.process.Wait()
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err == nil
	case <-ctx.Done():
		return false
	}
}
