// Package audit owns audit.jsonl: the append-only, hash-chained record of what agents and the
// operator did. It writes, rotates, reads and verifies the log. Callers mask secrets first.
package audit

import "time"

// Entry is one line of the log.
type Entry struct {
	Time time.Time `json:"time"`
	// Event is start, end, refused, look or control.
	Event string `json:"event"`
	Who   string `json:"who"`
	// Agent tells an agent from the operator, whatever name the agent chose.
	Agent      bool   `json:"agent"`
	Tool       string `json:"tool,omitempty"`
	Job        string `json:"job,omitempty"`
	Host       string `json:"host,omitempty"`
	Pane       string `json:"pane,omitempty"`
	User       string `json:"user,omitempty"`
	Dir        string `json:"dir,omitempty"`
	Text       string `json:"text,omitempty"`
	Class      string `json:"class,omitempty"`
	DecidedBy  string `json:"decided_by,omitempty"`
	Outcome    string `json:"outcome,omitempty"`
	ExitCode   *int   `json:"exit_code,omitempty"`
	DurationMS int64  `json:"duration_ms,omitempty"`
}
