package session

import (
	"context"
	"strings"

	"tandem/session/policy"
)

// Rule is the step of changing which tools are enabled, or a host's lists.
type Rule struct {
	Change policy.Change
	// Text describes it for the logs.
	Text string

	loosens []string
}

func (s *Rule) prepare(_ context.Context, p *Permit) ([]claim, error) {
	alias := s.Change.Host
	if err := p.agent.CheckHost(alias); alias != "" && err != nil {
		return nil, err
	}
	if err := p.about(subject{host: alias, text: s.Text, acts: true}); err != nil {
		return nil, err
	}
	if s.loosens = p.hub.rules.Loosens(s.Change); len(s.loosens) == 0 {
		return nil, p.agent.barred()
	}
	return []claim{{host: alias, text: strings.Join(s.loosens, "\n"), insist: "loosens a rule for agents"}}, nil
}

// Rule makes the change.
func (p *Permit) Rule(s *Rule) error {
	if err := p.take(s); err != nil {
		return err
	}
	if err := p.begin(); err != nil {
		return err
	}
	h := p.hub
	if err := h.rules.Apply(s.Change, s.loosens); err != nil {
		return err
	}
	h.rulesChanged()
	return nil
}
