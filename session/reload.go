package session

import (
	"errors"
	"slices"
	"strings"

	"tandem/session/approval"
)

// reload follows an edit of the files of rules, and asks the operator about one that loosens a rule.
func (h *Hub) reload() {
	changed, proposal := h.rules.Reload(func() []string {
		aliases, _ := h.aliases()
		return aliases
	})
	if !changed {
		return
	}
	var ticket *approval.Ticket
	if proposal != nil {
		ticket, _ = h.queue.Add(approval.Request{
			Text: strings.Join(proposal.Loosens, "\n"), Reasons: []string{"a file in Tandem's folder was edited, and loosens these rules"},
		}, h.rules.Config().ApprovalTimeout.Duration)
	}
	h.mu.Lock()
	outdated := h.proposal
	h.proposal = ticket
	h.mu.Unlock()
	if outdated != nil {
		outdated.Withdraw(errors.New("the file changed again"))
	}
	h.rulesChanged()
	if ticket != nil {
		h.spawn(func() {
			if answer, err := ticket.Wait(h.ctx); err == nil && answer.Choice == approval.Once {
				h.recordOperator("approves an edit: "+strings.Join(proposal.Loosens, "; "), "")
				h.rules.Accept(proposal)
				h.rulesChanged()
			}
		})
	}
}

// rulesChanged applies the rules to the requests that already wait, and tells agents of other tools.
func (h *Hub) rulesChanged() {
	disabled := h.rules.Disabled()
	h.mu.Lock()
	if !slices.Equal(disabled, h.disabled) {
		h.disabled = disabled
		for _, a := range h.connections {
			wake(a.toolsChanged)
		}
	}
	var checks []func()
	for _, check := range h.waiting {
		checks = append(checks, check)
	}
	h.mu.Unlock()
	for _, check := range checks {
		check()
	}
	h.hostList.refresh(h)
	h.notify()
}
