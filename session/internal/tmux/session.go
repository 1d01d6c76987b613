package tmux

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"tandem/session/internal/conn"
)

const (
	// maxPaste is the most that goes in one paste buffer, and maxKeys in one send-keys.
	maxPaste, maxKeys = 64 << 10, 256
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
	client string
	// paste is the command that types a buffer unchanged.
	paste string
	mu    sync.Mutex // orders commands
}

// Name is the session's name in tmux.
func (s *Session) Name() string { return s.name }

func (s *Session) send(command string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := io.WriteString(s.process, command+"\n")
	return err
}

// Write types through a paste buffer, which is twenty times as fast as send-keys, and which neither
// the prefix key nor copy mode can catch. NUL does not fit in one, and see Servers.
func (s *Session) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		chunk := rest[:min(len(rest), maxPaste)]
		var command string
		if s.server.starting.Load() || bytes.IndexByte(chunk, 0) >= 0 {
			chunk = chunk[:min(len(chunk), maxKeys)]
			command = fmt.Sprintf("send-keys -t %s -H % x", s.pane, chunk)
		} else {
			command = fmt.Sprintf("set-buffer -b %[1]s -- %[2]s ; %[3]s -b %[1]s -t %[4]s", s.name, quote(chunk), s.paste, s.pane)
		}
		if err := s.send(command); err != nil {
			return len(p) - len(rest), err
		}
		rest = rest[len(chunk):]
	}
	return len(p), nil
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

// Wait is for the reader, once Read has failed. tmux does not tell a shell's exit status.
func (s *Session) Wait() (*int, error) {
	if s.ended {
		return nil, nil
	}
	s.process.Close()
	if _, err := s.process.Wait(); err != nil {
		return nil, fmt.Errorf("%w; the shell may live on in the tmux session %s", err, s.name)
	}
	return nil, fmt.Errorf("%w to the tmux session %s", conn.ErrLost, s.name)
}

// Kill ends the session and its shell, and waits until it has or ctx ends.
func (s *Session) Kill(ctx context.Context) { s.leave(ctx, "kill-session -t ="+s.name) }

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
