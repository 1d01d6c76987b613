package session

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"tandem/session/audit"
	"tandem/session/internal/pane"
)

const (
	// keptActivity is how many rows the activity log holds, and keptText how much of each row's text.
	// audit.jsonl has them all, whole.
	keptActivity = 5000
	keptText     = 4 << 10
	// operatorName is who the audit log names for the operator.
	operatorName = "operator"
)

// activityLog is what the operator sees of recent actions.
type activityLog struct {
	mu     sync.Mutex // guards the fields below
	rows   []Activity
	lastID int
	// shared is a copy of rows that callers may keep. It is nil after a change.
	shared []Activity
}

// put adds a row without an ID, or else replaces the one with its ID, and returns the ID.
func (l *activityLog) put(row Activity) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.shared = nil
	if len(row.Text) > keptText {
		row.Text = fmt.Sprintf("%.*s…", keptText, row.Text)
	}
	if row.ID == 0 {
		l.lastID++
		row.ID = l.lastID
		l.rows = append(l.rows[max(len(l.rows)-keptActivity+1, 0):], row)
	} else if i := row.ID - l.rows[0].ID; i >= 0 {
		l.rows[i] = row
	}
	return row.ID
}

func (l *activityLog) list() []Activity {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shared == nil {
		l.shared = slices.Clone(l.rows)
	}
	return l.shared
}

// outcomeOf says in a few words how a command went.
func outcomeOf(c pane.Command) (outcome string, failed bool) {
	switch {
	case !c.Done:
		return "running", false
	case c.Nested:
		return "shell", false
	case c.Incomplete:
		return "incomplete", true
	case c.Lost != nil:
		return "shell lost", true
	case c.Exit != nil:
		return fmt.Sprintf("exit %d", *c.Exit), *c.Exit != 0
	case c.End != nil:
		return "pane closed", true
	}
	return "done", false
}

// record masks an entry and appends it to the audit log.
func (h *Hub) record(e audit.Entry) error {
	e.Time, e.Text, e.Outcome = time.Now(), h.redactor.Command(e.Text), h.redactor.Text(e.Outcome)
	err := h.audit.Append(e)
	if err != nil {
		slog.Error("audit entry lost", "error", err)
	}
	return err
}

// recordOperator notes something that the operator did to the hub. A log that cannot be written
// never stops the operator.
func (h *Hub) recordOperator(text, alias string) {
	_ = h.record(audit.Entry{Event: "control", Who: operatorName, Host: alias, Text: text})
}

// recordTyped notes the start or the end of a command that was typed as keys.
func (lp *livePane) recordTyped(c pane.Command) {
	row := Activity{Time: c.Started, Agent: c.Agent, Host: lp.host, Pane: lp.id, Text: c.Text, Running: !c.Done, Duration: c.Duration}
	row.Outcome, row.Failed = outcomeOf(c)
	entry := audit.Entry{
		Event: "start", Who: c.Agent, Agent: c.Agent != pane.Operator, Host: lp.host, Pane: lp.id, User: c.User, Dir: c.Dir, Text: c.Text,
	}
	if !entry.Agent {
		entry.Who = operatorName
	}
	if c.Inside != "" {
		row.Outcome = "typed"
		lp.hub.activity.put(row)
		entry.Outcome = "typed inside: " + c.Inside
		_ = lp.hub.record(entry)
		return
	}
	if c.Done {
		row.ID = int(lp.typedRow.Load())
		entry.Event, entry.Outcome, entry.ExitCode, entry.DurationMS = "end", row.Outcome, c.Exit, c.Duration.Milliseconds()
	}
	lp.typedRow.Store(int64(lp.hub.activity.put(row)))
	_ = lp.hub.record(entry)
	lp.hub.notify()
}
