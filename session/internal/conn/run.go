package conn

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"
	"sync"
	"time"
)

// killTime is how long a killed command is given to close its streams.
const killTime = time.Second

// Command is a script to run beside the panes.
type Command struct {
	// Script is run by bash, or where there is none by sh. Its input is empty.
	Script         string
	Timeout        time.Duration
	Stdout, Stderr io.Writer
}

// Result is how a Command ended. Exit is nil after a timeout.
type Result struct {
	Exit     *int
	TimedOut bool
}

// The script arrives on standard input, so that it has no limit of size and is in no process list.
var runner = ShellCommand(`exec "$(command -v bash || echo /bin/sh)" -c 'eval "$(cat)"'`)

// Run runs a command to its end. At its timeout, or the end of ctx, it is killed.
func Run(ctx context.Context, link Link, c Command) (Result, error) {
	process, err := link.Start(ctx, runner, c.Stderr)
	if err != nil {
		return Result{}, err
	}
	defer process.Close()
	var result Result
	done := make(chan error, 1)
	go func() {
		_, _ = io.WriteString(process, c.Script)
		_ = process.CloseWrite()
	}()
	go func() {
		_, _ = io.Copy(c.Stdout, process)
		var err error
		result.Exit, err = process.Wait()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-time.After(c.Timeout):
	case <-ctx.Done():
	}
	process.Kill()
	select {
	case <-done:
	case <-time.After(killTime):
	}
	return Result{TimedOut: true}, context.Cause(ctx)
}

// Head keeps the start of what a program prints.
type Head struct {
	// Limit is how much. By default it is enough for an error message.
	Limit int

	mu   sync.Mutex // guards kept
	kept bytes.Buffer
}

func (h *Head) Write(p []byte) (int, error) {
	limit := cmp.Or(h.Limit, 1024)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept.Write(p[:min(len(p), limit-h.kept.Len())])
	return len(p), nil
}

func (h *Head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.TrimSpace(h.kept.String())
}
