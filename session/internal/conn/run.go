package conn

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// killTime is how long a killed command is given to close its streams.
const killTime = 2 * time.Second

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

const printPID = `printf '\0pid=%s\0' $$`

// The script arrives on standard input, so that it has no limit of size and is in no process list.
// Its output follows its process id, between NULs; what comes before is from start-up files.
var runner = ShellCommand(printPID + `; set -- -c 'eval "$(cat)"'; command -v bash >/dev/null && exec bash --norc "$@"; exec /bin/sh "$@"`)

// quickRunner does the same with two programs fewer, but needs bash, and reads a byte at a time.
const quickRunner = `exec bash --norc -c 'printf "\0pid=%s\0" $$; read -r -d ""; eval "$REPLY"'`

func runnerFor(link Link, script string) string {
	if r, ok := link.(*remote); ok && r.route.hasBash.Load() && len(script) <= 2048 && !strings.Contains(script, "\x00") {
		return quickRunner
	}
	return runner
}

// Run runs a command to its end. At its timeout, or the end of ctx, it is killed.
func Run(ctx context.Context, link Link, c Command) (Result, error) {
	if err := CheckShell(ctx, link); err != nil {
		return Result{}, err
	}
	process, err := link.Start(ctx, runnerFor(link, c.Script), c.Stderr)
	if err != nil {
		return Result{}, err
	}
	defer process.Close()
	var result Result
	var lost error
	var pid atomic.Int64
	done := make(chan struct{})
	go func() {
		_, _ = io.WriteString(process, c.Script)
		_ = process.CloseWrite()
	}()
	go func() {
		out := bufio.NewReader(process)
		pid.Store(readPID(out))
		_, _ = io.Copy(c.Stdout, out)
		result.Exit, lost = process.Wait()
		close(done)
	}()
	select {
	case <-done:
		if lost == nil && pid.Load() == 0 {
			lost = ErrNoShell
		}
		return result, lost
	case <-time.After(c.Timeout):
	case <-ctx.Done():
	}
	process.Kill()
	killing, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTime)
	defer cancel()
	killGroup(killing, link, pid.Load())
	select {
	case <-done:
	case <-killing.Done():
	}
	return Result{TimedOut: true}, context.Cause(ctx)
}

// readPID reads up to the end of the runner's process id. It returns 0 if there is none.
func readPID(out *bufio.Reader) int64 {
	for {
		field, err := out.ReadSlice(0)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return 0
		}
		var pid int64
		if _, err := fmt.Sscanf(string(field), "pid=%d\x00", &pid); err == nil && pid > 1 {
			return pid
		}
	}
}

// killGroup ends a process group from a second session. sshd passes no signal to a forced command,
// nor to what a command has left behind.
func killGroup(ctx context.Context, link Link, pid int64) {
	if pid == 0 {
		return
	}
	killer, err := link.Start(ctx, ShellCommand(fmt.Sprintf("kill -9 -%[1]d || kill -9 %[1]d", pid)), io.Discard)
	if err != nil {
		return
	}
	defer killer.Close()
	defer context.AfterFunc(ctx, func() { killer.Close() })()
	_, _ = io.Copy(io.Discard, killer)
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
