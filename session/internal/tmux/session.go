package tmux

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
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
	name     string
	process  conn.Process
	// client is the quoted name of the control client. Commands must name it: once its session has
	// ended, tmux would apply them to another client.
	client    string
	clientPID int
	// paste is the command that types a buffer unchanged.
	paste string
	mu    sync.Mutex // orders commands
}

// Target is how to come back to the session.
func (s *Session) Target() Target { return Target{Name: s.name, Pane: s.pane, Client: s.clientPID} }

func (s *Session) target() string { return string(quote([]byte("=" + s.name + ":"))) }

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

// WriteNoted types keys, and leaves a note in the session for the next Capture: both, or neither.
// The note must be base64.
func (s *Session) WriteNoted(keys []byte, note string) error {
	line := "set -F -t " + s.pane + " " + noteOption + " '#{history_size} #{cursor_y} " + note + "'"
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
	if s.ended {
		return nil, nil
	}
	s.process.Close()
	if s.behind {
		return nil, ErrBehind
	}
	return nil, conn.ErrLost
}

// Kill ends the session and its shell, and waits until it has or ctx ends.
func (s *Session) Kill(ctx context.Context) { s.leave(ctx, "kill-session -t "+s.target()) }

// leave sends a command that ends the client, in its turn, and waits for that end.
func (s *Session) leave(ctx context.Context, command string) {
	waiting, cancel := context.WithTimeout(ctx, leaveTime/2)
	defer cancel()
	defer s.server.take(waiting)()
	done := make(chan struct{})
	go func() {
		defer close(done)
		if s.send(command) == nil {
			_, _ = s.process.Wait()
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
