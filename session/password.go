package session

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"tandem/session/approval"
	"tandem/session/internal/pane"
)

// Asks implements pane.Watcher: where an agent's command wants a password, the operator is asked.
func (lp *livePane) Asks(prompt pane.Prompt) {
	if prompt.Command.Agent == pane.Operator {
		return
	}
	lp.hub.spawn(func() {
		secret, given := lp.sharedPassword(prompt)
		if !given {
			secret, given = lp.askPassword(prompt)
		}
		if given && lp.SendSecret(prompt, secret) {
			lp.entered.Add(1)
			lp.Touch()
		}
	})
}

func (lp *livePane) askPassword(prompt pane.Prompt) (secret string, given bool) {
	h, c := lp.hub, prompt.Command
	if !lp.StillAsks(prompt) {
		return "", false
	}
	ticket, err := h.queue.Add(approval.Request{
		Kind: approval.Secret, Agent: c.Agent, Host: lp.host, Pane: lp.id, User: c.User, Dir: c.Dir,
		Text: prompt.Text, Reasons: []string{"asked by: " + c.Text},
	}, h.rules.Config().ApprovalTimeout.Duration)
	if err != nil {
		return "", false
	}
	answer, err := lp.waitWhile(h.ctx, ticket, func() bool { return lp.StillAsks(prompt) })
	return answer.Text, err == nil && answer.Choice == approval.Once
}

// sharedSecret is the one password that the operator may give for all the sudo prompts of a Group.
type sharedSecret struct {
	// tried holds the panes that have had it. One that asks again has refused it.
	tried sync.Map
	// ask is set to nil when the group ends.
	mu  sync.Mutex
	ask func() (secret string, given bool)
}

func (s *Group) newSudo(ctx context.Context, p *Permit) *sharedSecret {
	var hosts []string
	for _, row := range s.rows {
		if row.err == nil {
			hosts = append(hosts, row.run.claim.host)
		}
	}
	request := approval.Request{
		Kind: approval.Secret, Agent: p.agent.id.name, Host: strings.Join(hosts, ", "),
		Text:    "One password for the sudo prompts on all these hosts. Decline, to be asked for each.",
		Reasons: []string{"asked by: " + s.Each.Command},
	}
	return &sharedSecret{ask: sync.OnceValues(func() (string, bool) {
		if len(hosts) < 2 {
			return "", false
		}
		ticket, err := p.hub.queue.Add(request, p.hub.rules.Config().ApprovalTimeout.Duration)
		if err != nil {
			return "", false
		}
		answer, err := ticket.Wait(ctx)
		return answer.Text, err == nil && answer.Choice == approval.Once
	})}
}

func (s *sharedSecret) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ask = nil
}

var sudoPrompt = regexp.MustCompile(`^\[sudo[\]:]`)

// sharedPassword returns the password of the group whose command has come to a sudo prompt.
func (lp *livePane) sharedPassword(prompt pane.Prompt) (secret string, given bool) {
	e := lp.lastRun.Load()
	if e == nil || e.sudo == nil || !sudoPrompt.MatchString(prompt.Text) {
		return "", false
	}
	if c, _ := e.run.State(); c.Seq != prompt.Command.Seq {
		return "", false
	}
	e.sudo.mu.Lock()
	ask := e.sudo.ask
	e.sudo.mu.Unlock()
	if _, again := e.sudo.tried.LoadOrStore(lp, nil); again || ask == nil {
		return "", false
	}
	return ask()
}
