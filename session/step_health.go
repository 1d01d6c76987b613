package session

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"tandem/session/health"
	"tandem/session/internal/conn"
)

const (
	// healthTime is how long a whole health check may take, and mountTime how long its mounts.
	healthTime, mountTime = 20 * time.Second, 2 * time.Second
	// healthBytes is enough for a thousand processors.
	healthBytes = 512 << 10
)

var errSlowMount = errors.New("a mount does not answer")

// Health is the step of measuring a host.
type Health struct {
	// Session is a pane's id or a host's alias.
	Session string

	link conn.Link
}

// HostHealth is a host's figures.
type HostHealth struct {
	Host string `json:"host"`
	health.Report
}

func (s *Health) prepare(ctx context.Context, p *Permit) (_ []claim, err error) {
	if s.link, err = p.lookBeside(ctx, s.Session, "health check"); err != nil {
		p.looked(err)
	}
	return nil, err
}

// Health measures the host.
func (p *Permit) Health(ctx context.Context, s *Health) (_ HostHealth, err error) {
	defer func() { p.looked(err) }()
	if err := p.take(s); err != nil {
		return HostHealth{}, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &probeOutput{Head: conn.Head{Limit: healthBytes}, patience: time.AfterFunc(healthTime, func() { stop(errSlowMount) })}
	defer out.patience.Stop()
	if _, err = conn.Run(running, s.link, conn.Command{Script: health.Script, Timeout: healthTime, Stdout: out, Stderr: io.Discard}); errors.Is(err, errSlowMount) {
		err = nil
	}
	alias := p.subject.host
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return HostHealth{}, err
	}
	if !strings.Contains(out.String(), "@") {
		return HostHealth{}, Errorf(CodeConnectFailed, "%s gave no figures within %s; it may be overloaded or its link dead, so look in a pane", alias, healthTime)
	}
	return HostHealth{alias, health.Parse(p.agent.masker(alias)(out.String() + "\n"))}, nil
}

// probeOutput keeps what the script prints, and cuts the patience short once only mounts are left.
type probeOutput struct {
	conn.Head
	patience *time.Timer
	asked    bool
}

func (o *probeOutput) Write(p []byte) (int, error) {
	n, err := o.Head.Write(p)
	if !o.asked && strings.Contains(o.String()+"\n", health.Asked) {
		o.asked = true
		o.patience.Reset(mountTime)
	}
	return n, err
}
