package session

import (
	"context"
	"errors"
	"strings"

	"tandem/session/approval"
)

// MaxMessage is the size of the longest question to the operator.
const MaxMessage = 16 << 10

// Ask is the step of putting a question to the operator, or of asking them to act in a pane.
type Ask struct {
	Where
	Message string

	lp *livePane
}

func (s *Ask) prepare(_ context.Context, p *Permit) (_ []claim, err error) {
	if len(s.Message) > MaxMessage {
		return nil, Errorf(CodeInvalidArguments, "message is %d bytes, and the limit is %d; shorten it", len(s.Message), MaxMessage)
	}
	about := subject{text: "asks: " + s.Message, acts: true}
	if s.Session != "" {
		if s.lp, err = p.agent.findOpen(s.Where); err != nil {
			return nil, err
		}
		about.host, about.pane = s.lp.host, s.lp.id
	}
	return nil, p.about(about)
}

// Ask waits for the operator's answer. With a pane, acted says that they entered a line there instead.
func (p *Permit) Ask(ctx context.Context, s *Ask) (answer string, acted bool, others Others, err error) {
	if err := p.take(s); err != nil {
		return "", false, others, err
	}
	var entered int64
	if s.lp != nil {
		entered = s.lp.entered.Load()
	}
	ticket, err := p.submit(ctx, approval.Request{Kind: approval.Question, Host: p.subject.host, Pane: p.subject.pane, Text: s.Message})
	if err != nil {
		return "", false, others, err
	}
	var reply approval.Answer
	if s.lp == nil {
		reply, err = ticket.Wait(ctx)
	} else {
		// After a takeover they have finished when they hand the pane back.
		reply, err = s.lp.waitWhile(ctx, ticket, func() bool {
			info := s.lp.Info()
			return info.End == nil && (info.TakenOver || s.lp.entered.Load() == entered)
		})
		if acted = errors.Is(err, errOvertaken); acted {
			s.lp.AwaitCalm(ctx, strokeGap, strokeLimit)
			err = s.lp.failure()
		}
	}
	if err == nil && !acted && reply.Choice == approval.Deny {
		err = Errorf(CodeDenied, "%s", strings.TrimSuffix("the operator declined to answer: "+reply.Text, ": "))
	}
	if p.outcome = "answered"; err == nil && s.lp != nil {
		others = Pane{p.agent, s.lp}.Others()
	}
	return reply.Text, acted, others, err
}
