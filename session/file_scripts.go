package session

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"tandem/session/internal/conn"
)

// streamed is how a script ended. exit is nil if it was stopped, or timed out.
type streamed struct {
	exit     *int
	timedOut bool
	stderr   string
}

// stream runs one of Tandem's own scripts, and stops it if consume returns before its output has ended.
func (s *site) stream(ctx context.Context, script string, timeout time.Duration, consume func(io.Reader) error) (streamed, error) {
	if s.p.hub.rules.Config().Host(s.alias).Raw {
		return streamed{}, Errorf(CodeInvalidArguments, "%s has no shell, which this tool needs; sftp_list and read_file do without", s.alias)
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	reader, writer := io.Pipe()
	consumed := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			reader.Close()
			stop()
			consumed <- err
		}()
		defer recoverAs(&err, s.p.action.Tool)
		err = consume(reader)
	}()
	said := conn.Head{Limit: 16 << 10}
	result, err := conn.Run(running, cmp.Or(s.root, s.link), conn.Command{Script: script, Timeout: timeout, Stdout: writer, Stderr: &said})
	stopped := running.Err() != nil
	if writer.Close(); stopped {
		err = context.Cause(ctx)
	}
	return streamed{result.Exit, result.TimedOut && !stopped, said.String()}, cmp.Or(err, <-consumed)
}

// complaints is what a script said on standard error, for an agent.
func (s *site) complaints(end streamed) (lines []string) {
	if end.timedOut {
		lines = append(lines, "it took too long, and was stopped; narrow it")
	}
	for line := range strings.Lines(s.p.agent.masker(s.alias)(end.stderr)) {
		if len(lines) == maxComplaints {
			return append(lines, "and more")
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}
