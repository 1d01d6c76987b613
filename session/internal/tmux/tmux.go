// Package tmux owns the transport that runs a shell in tmux on its host and drives it in control
// mode, so that the shell outlives the link and the hub.
package tmux

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"regexp"
	"strconv"
	"time"

	"tandem/session/internal/conn"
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
	// noSession is the status with which the script of Attach finds no session.
	noSession = 66
)

// becomeClient starts a control client, unless its link has been cut meanwhile. Some of the link's
// clients may then be leaving already, which is the worst moment to connect; see Servers.
const becomeClient = "echo || exit\nexec tmux -u -C "

// ErrUnavailable means that the host has no tmux that works. The shell was not started.
var ErrUnavailable = errors.New("tmux is not available")

var errTurnedAway = errors.New("it ended at once")

// Options describes a new session.
type Options struct {
	Name string
	// Script is run by /bin/sh in the session's one pane.
	Script     string
	Cols, Rows int
	// Term replaces the usual TERM.
	Term string
}

var notInName = regexp.MustCompile(`[^\w-]`)

// SessionName returns a fresh name for a session on a host.
func SessionName(alias string) string {
	return fmt.Sprintf("mcp_%.40s_%08x", notInName.ReplaceAllString(alias, "_"), rand.Uint32())
}

// Open starts a session on the login's default tmux server.
func (all *Servers) Open(ctx context.Context, link conn.Link, o Options) (s *Session, err error) {
	// history-limit counts only for windows made after it is set, so the first is a placeholder. It
	// also keeps the script, which holds the pane's secret, out of the process list.
	start := fmt.Sprintf(becomeClient+`new-session -s %[1]s -x %[2]d -y %[3]d sleep 60 \; set -t =%[1]s: destroy-unattached off `+
		`\; set -t =%[1]s: detach-on-destroy on \; set -t =%[1]s: history-limit %[4]d \; set -t =%[1]s: default-shell "$SHELL"`,
		o.Name, o.Cols, o.Rows, historyLimit)
	// A server that already runs does not take SetEnv's variables from its client.
	for _, name := range conn.EnvNames(link) {
		start += fmt.Sprintf(` ${%[1]s+";" set-environment -t =%[2]s: %[1]s "$%[1]s"}`, name, o.Name)
	}
	// A server that is ending, because its last session has, turns a new client away.
	for range attempts {
		s, err = all.connect(ctx, link, o.Name, start, func(s *Session) error {
			err := s.newWindow(o)
			if err != nil {
				_ = s.send(s.killing())
			}
			return err
		})
		if !errors.Is(err, errTurnedAway) {
			break
		}
	}
	return s, err
}

// connect runs a script that becomes a control client, and has setUp find the session's pane.
func (all *Servers) connect(ctx context.Context, link conn.Link, name, script string, setUp func(*Session) error) (*Session, error) {
	srv := all.of(link)
	defer take(ctx, srv.line)()
	defer take(ctx, srv.turn)()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	srv.starting.Store(true)
	defer srv.starting.Store(false)
	var stderr conn.Head
	quieting, quieted := srv.quiet()
	process, err := link.Start(ctx, conn.ShellCommand(quieting+script), &stderr)
	if err != nil {
		return nil, err
	}
	s := &Session{server: srv, link: link, process: process, control: control{in: bufio.NewReaderSize(process, 64<<10)}}
	limited, cancel := context.WithTimeout(ctx, openTime)
	defer cancel()
	defer context.AfterFunc(limited, func() { process.Close() })()
	conn.Doubt(limited, link, cancel)
	if err = s.greet(); err == nil {
		err = setUp(s)
	}
	if err == nil {
		quieted()
		srv.introduce(s)
		return s, nil
	}
	defer process.Close()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, io.EOF) && limited.Err() == nil:
		exit, lost := process.Wait()
		switch {
		case lost != nil:
			return nil, lost
		case exit != nil && *exit == noSession:
			return nil, ErrGone
		case exit != nil && *exit != notFound:
			err = errTurnedAway
		}
	}
	slog.Info("tmux did not start", "session", name, "error", err, "stderr", stderr.String())
	return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
}

var (
	rawPaste = regexp.MustCompile(`\[-\w*S\w*\]`)
	greeting = regexp.MustCompile(`^A(\d+) (\S+) (\$\d+) ((\d+ \d+) [^:]*):(.*)`)
	paneIDs  = regexp.MustCompile(`^(@\d+) (%\d+)`)
)

// greet waits for the client to attach, and learns what it and its server are.
func (s *Session) greet() error {
	if err := s.awaitAttach(); err != nil {
		return err
	}
	// Only from 3.0 does tmux read the octal escape.
	answer, err := s.ask(`display-message -p "\101#{client_pid} #{client_name} #{session_id} #{pid} #{start_time} #{host}:#{session_name}"` + "\nlist-commands paste-buffer")
	fields := greeting.FindStringSubmatch(answer)
	if fields == nil {
		return cmp.Or(err, errors.New("it is older than 3.0"))
	}
	s.clientPID, _ = strconv.Atoi(fields[1])
	s.client, s.id, s.serverID, s.life, s.name = string(quote([]byte(fields[2]))), fields[3], fields[4], fields[5], fields[6]
	// Where paste-buffer has -S, it escapes control characters unless given that.
	s.paste = "paste-buffer -dr"
	usage, err := s.reply()
	if rawPaste.MatchString(usage) {
		s.paste += "S"
	}
	return err
}

func (s *Session) newWindow(o Options) error {
	// The terminal that the shell's output is meant for is the pane's screen, not tmux.
	script := "export TERM=" + cmp.Or(o.Term, conn.Term) + "\n" + o.Script
	// The user's hook might split the window, and a border would take one of its rows. With
	// remain-on-exit, the shell's death would send no event.
	if _, err := s.ask(fmt.Sprintf("refresh-client -C %[1]d,%[2]d\nset-hook -t =%[3]s: after-new-window ''\n"+
		"new-window -k -t =%[3]s:^ -P -F '#{window_id} #{pane_id}' /bin/sh -c %[4]s ; set -w -t =%[3]s:^ remain-on-exit off ; "+
		"set -wq -t =%[3]s:^ pane-border-status off", o.Cols, o.Rows, s.name, quote([]byte(script)))); err != nil {
		return err
	}
	_, _ = s.reply()
	ids, err := s.reply()
	fields := paneIDs.FindStringSubmatch(ids)
	if fields == nil {
		return cmp.Or(err, fmt.Errorf("it calls the new window %.80q", ids))
	}
	s.window, s.pane = fields[1], fields[2]
	return nil
}

func (s *Session) ask(command string) (string, error) {
	if err := s.send(command); err != nil {
		return "", err
	}
	return s.reply()
}

// Probe asks the host, beside any client, what runs in a session. It fails with ErrGone if there is none.
func Probe(ctx context.Context, link conn.Link, t Target) (foreground string, err error) {
	var out conn.Head
	result, err := conn.Run(ctx, link, conn.Command{
		Script: t.check() + t.show("#{pane_current_command}"), Timeout: probeTime, Stdout: &out,
	})
	if err == nil && (result.Exit == nil || *result.Exit != 0) {
		err = ErrGone
	}
	return out.String(), err
}

var listed = regexp.MustCompile(`(?m)^(\d+ \d+) (\$\d+) (%\d+) (.*)$`)

// Sessions lists the login's sessions, each with its active pane.
func Sessions(ctx context.Context, link conn.Link) (all []Target) {
	out := conn.Head{Limit: 256 << 10}
	const list = "tmux -u list-sessions -F '#{pid} #{start_time} #{session_id} #{pane_id} #{session_name}'"
	_, _ = conn.Run(ctx, link, conn.Command{Script: list, Timeout: probeTime, Stdout: &out})
	for _, fields := range listed.FindAllStringSubmatch(out.String(), -1) {
		all = append(all, Target{Server: fields[1], Session: fields[2], Pane: fields[3], Name: fields[4]})
	}
	return all
}

// SameSession reports whether two targets are in one session, whatever alias led to each.
func (t Target) SameSession(other Target) bool {
	return t.Server == other.Server && t.Session == other.Session
}
