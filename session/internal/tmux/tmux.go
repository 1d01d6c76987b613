// Package tmux owns the transport that runs a shell in tmux on its host and drives it in control
// mode, so that the shell outlives the link and the hub.
package tmux

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"tandem/session/internal/conn"
	"tandem/session/shell"
)

const (
	// historyLimit is how many lines tmux keeps, from which output is recovered after a break.
	historyLimit = 10000
	// openTime bounds the start of a session, and probeTime the question whether one exists.
	openTime  = 20 * time.Second
	probeTime = 5 * time.Second
	attempts  = 3
	// notFound is a shell's status for a program that it does not have.
	notFound = 127
)

// ErrUnavailable means that the host has no tmux that works. The shell was not started.
var ErrUnavailable = errors.New("tmux is not available")

var errTurnedAway = errors.New("it ended at once")

// Options describes a new session.
type Options struct {
	Name string
	// Script is run by /bin/sh in the session's one pane.
	Script     string
	Cols, Rows int
}

var notInName = regexp.MustCompile(`[^\w-]`)

// SessionName returns a fresh name for a session on a host.
func SessionName(alias string) string {
	return fmt.Sprintf("tandem-%.40s-%s", notInName.ReplaceAllString(alias, "_"), strings.ToLower(rand.Text()[:6]))
}

// Open starts a session on the login's default tmux server.
func (all *Servers) Open(ctx context.Context, link conn.Link, o Options) (s *Session, err error) {
	server := all.of(link)
	defer server.take(ctx)()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	server.starting.Store(true)
	defer server.starting.Store(false)
	// A server that is ending, because its last session has, turns a new client away.
	for range attempts {
		if s, err = server.open(ctx, link, o); !errors.Is(err, errTurnedAway) {
			break
		}
	}
	return s, err
}

func (srv *server) open(ctx context.Context, link conn.Link, o Options) (*Session, error) {
	// history-limit counts only for windows made after it is set, so the first is a placeholder. It
	// also keeps the script, which holds the pane's secret, out of the process list.
	start := fmt.Sprintf(`exec tmux -u -C new-session -s %[1]s -x %[2]d -y %[3]d sleep 60 \; set -t =%[1]s: destroy-unattached off `+
		`\; set -t =%[1]s: detach-on-destroy on \; set -t =%[1]s: history-limit %[4]d \; set -t =%[1]s: default-shell "$SHELL"`,
		o.Name, o.Cols, o.Rows, historyLimit)
	var stderr conn.Head
	process, err := link.Start(ctx, conn.ShellCommand(start), &stderr)
	if err != nil {
		return nil, err
	}
	s := &Session{server: srv, name: o.Name, process: process, control: control{in: bufio.NewReaderSize(process, 64<<10)}}
	limited, cancel := context.WithTimeout(ctx, openTime)
	defer cancel()
	defer context.AfterFunc(limited, func() { process.Close() })()
	if err := s.setUp(o); err != nil {
		if errors.Is(err, io.EOF) && limited.Err() == nil {
			if exit, _ := process.Wait(); exit != nil && *exit != notFound {
				err = errTurnedAway
			}
		}
		_ = s.send("kill-session -t =" + s.name)
		process.Close()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		slog.Info("no tmux, so a plain terminal is used", "session", o.Name, "error", err, "stderr", stderr.String())
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return s, nil
}

var (
	rawPaste  = regexp.MustCompile(`\[-\w*S\w*\]`)
	newWindow = regexp.MustCompile(`^(@\d+) (%\d+) (.*)`)
)

func (s *Session) setUp(o Options) error {
	if err := s.awaitAttach(); err != nil {
		return err
	}
	if err := s.send(fmt.Sprintf("display-message -p \"\\101#{client_name}\"\nlist-commands paste-buffer\nrefresh-client -C %d,%d", o.Cols, o.Rows)); err != nil {
		return err
	}
	answer, err := s.reply()
	name, escapes := strings.CutPrefix(answer, "A")
	if err != nil || !escapes {
		return errors.New("it is older than 3.0")
	}
	s.client = string(quote([]byte(name)))
	// Where paste-buffer has -S, it escapes control characters unless given that.
	s.paste = "paste-buffer -dr"
	if usage, _ := s.reply(); rawPaste.MatchString(usage) {
		s.paste += "S"
	}
	if _, err := s.reply(); err != nil {
		return err
	}
	// The terminal that the shell's output is meant for is the pane's screen, not tmux.
	script := "export TERM=" + conn.Term + "\n" + o.Script
	ids, err := s.ask(fmt.Sprintf("new-window -k -t =%s:^ -P -F '#{window_id} #{pane_id} #{pid} #{start_time} #{host} #{socket_path}' /bin/sh -c %s", s.name, quote([]byte(script))))
	if err != nil {
		return err
	}
	fields := newWindow.FindStringSubmatch(ids)
	if fields == nil {
		return fmt.Errorf("it calls the new window %.80q", ids)
	}
	s.window, s.pane, s.serverID = fields[1], fields[2], fields[3]
	s.server.introduce(s)
	// With remain-on-exit, the shell's death would send no event.
	return s.send("set -w -t " + s.window + " remain-on-exit off")
}

func (s *Session) ask(command string) (string, error) {
	if err := s.send(command); err != nil {
		return "", err
	}
	return s.reply()
}

// Exists asks the host whether it has a session.
func Exists(ctx context.Context, link conn.Link, name string) bool {
	result, err := conn.Run(ctx, link, conn.Command{
		Script: "tmux has-session -t " + shell.Quote("="+name), Timeout: probeTime, Stdout: io.Discard,
	})
	return err == nil && result.Exit != nil && *result.Exit == 0
}
