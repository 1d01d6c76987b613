package tmux

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"tandem/session/internal/conn"
)

// maxPaste is the most that goes in one paste buffer.
const maxPaste = 64 << 10

// Session is a shell in tmux, as a conn.Terminal. Closing it leaves the shell running.
type Session struct {
	control
	name    string
	process conn.Process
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
// the prefix key nor copy mode can catch. Only NUL does not fit in one.
func (s *Session) Write(p []byte) (int, error) {
	for i, part := range bytes.Split(p, []byte{0}) {
		if i > 0 {
			if err := s.send("send-keys -t " + s.pane + " -H 00"); err != nil {
				return 0, err
			}
		}
		for chunk := range slices.Chunk(part, maxPaste) {
			if err := s.send(fmt.Sprintf("set-buffer -b %[1]s -- %[2]s ; %[3]s -b %[1]s -t %[4]s", s.name, quote(chunk), s.paste, s.pane)); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

// Resize sets the size of the shell's terminal.
func (s *Session) Resize(cols, rows int) error {
	return s.send(fmt.Sprintf("refresh-client -C %d,%d", cols, rows))
}

// Close detaches.
func (s *Session) Close() error { return s.process.Close() }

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
func (s *Session) Kill(ctx context.Context) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if s.send("kill-session -t ="+s.name) == nil {
			_, _ = s.process.Wait()
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
