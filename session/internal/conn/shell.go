package conn

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	// shellTime is how long a login's start-up files may take before it is taken to run no commands.
	shellTime = 10 * time.Second
	// doubtTime is how long a program may be silent before it is checked whether it was started at all.
	doubtTime = time.Second
)

// ErrNoShell means that a login runs something else than what it is given, such as a forced command.
var ErrNoShell = fmt.Errorf("%w: the login does not run shell commands; use a pane", ErrConnect)

// CheckShell returns ErrNoShell unless a link runs the commands that it is given. It sends no input,
// which a forced command would take for its own, and asks a host that has passed only once.
func CheckShell(ctx context.Context, link Link) error {
	r, ok := link.(*remote)
	version := uint64(0)
	if ok {
		version = r.pool.hosts.Version()
	}
	if !ok || r.route.runsCommands.Load() == version {
		return nil
	}
	process, err := link.Start(ctx, ShellCommand(printPID+"; command -v bash"), io.Discard)
	if err != nil {
		return err
	}
	defer process.Close()
	_ = process.CloseWrite()
	verdict := make(chan error, 1)
	go func() {
		out := bufio.NewReader(process)
		pid := readPID(out)
		_, _ = io.Copy(io.Discard, out)
		exit, err := process.Wait()
		r.route.hasBash.Store(exit != nil && *exit == 0)
		if err == nil && pid == 0 {
			err = ErrNoShell
		}
		verdict <- err
	}()
	select {
	case err = <-verdict:
	case <-time.After(shellTime):
		err = ErrNoShell
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err == nil {
		r.route.runsCommands.Store(version)
	}
	return err
}

// Doubt calls giveUp if ctx lasts a while, and the link then turns out to run no commands. It spares a
// caller the long wait for an answer that a forced command will never give.
func Doubt(ctx context.Context, link Link, giveUp func()) {
	go func() {
		select {
		case <-ctx.Done():
		case <-time.After(doubtTime):
			if errors.Is(CheckShell(ctx, link), ErrNoShell) {
				giveUp()
			}
		}
	}()
}
