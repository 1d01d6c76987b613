package session

import (
	"time"

	"tandem/session/approval"
	"tandem/session/config"
	"tandem/session/health"
	"tandem/session/host"
)

// Snapshot is what an operator sees of the hub at one moment. Its strings come from agents and
// hosts, and may hold any byte.
type Snapshot struct {
	// Panes are in the order of their opening. One that closed by a failure stays until the
	// operator closes it, so that the reason can be read.
	Panes    []PaneInfo
	Agents   []AgentInfo
	Requests []approval.Request
	Grants   []approval.Grant
	Mounts   []MountInfo
	Tunnels  []TunnelInfo
	Paused   bool
	// Prefix is the configured prefix key, such as "ctrl+g".
	Prefix string
	// Problems are faults that last until mended, such as a mistake in config.toml.
	Problems []string
	// Operators counts the attached terminals, watchers included.
	Operators int
}

// PaneInfo describes a pane.
type PaneInfo struct {
	ID   string `json:"id"`
	Host string `json:"host"`
	// State is starting, ready, typing, running, reconnecting or closed.
	State string `json:"state"`
	// WaitingFor is a hint for a pane that has gone quiet: password, input or fullscreen.
	WaitingFor string `json:"waiting_for,omitempty"`
	Shell      string `json:"shell"`
	User       string `json:"user"`
	Dir        string `json:"cwd"`
	Home       string `json:"-"`
	// TmuxSession is empty for a plain PTY, which does not survive its link.
	TmuxSession string `json:"tmux_session,omitempty"`
	// OpenedBy and Driver name an agent, or are empty for the operator. The driver typed last.
	OpenedBy  string `json:"opened_by,omitempty"`
	Driver    string `json:"driver,omitempty"`
	TakenOver bool   `json:"taken_over,omitempty"`
	Private   bool   `json:"-"`
	// Command is what runs now, since Started.
	Command  string    `json:"-"`
	Started  time.Time `json:"-"`
	LastExit *int      `json:"last_exit,omitempty"`
	// Finished counts the commands that have ended, so that a viewer can tell a new failure.
	Finished     int       `json:"-"`
	Opened       time.Time `json:"opened"`
	LastActivity time.Time `json:"last_activity"`
	// CloseReason says why a closed pane closed.
	CloseReason string `json:"close_reason,omitempty"`
}

// AgentInfo describes an agent that is connected or still has work going on.
type AgentInfo struct {
	Name      string `json:"name"`
	Connected bool   `json:"connected"`
	// Doing describes its newest unfinished job; it is empty for an idle agent.
	Doing  string `json:"doing,omitempty"`
	Locked bool   `json:"locked,omitempty"`
	// Done and Total count the bytes of that job, if it moves any.
	Done  int64 `json:"done,omitempty"`
	Total int64 `json:"total,omitempty"`
}

// HostInfo is one row of the host list.
type HostInfo struct {
	Alias     string
	Connected bool
	Mode      config.Mode
	Tags      []string
	// Health is known only of a connected host that runs commands.
	Health health.Brief
	// Stored is its entry in the store, with no alias for a host that is not there.
	Stored host.Entry
}

// Activity is one row of the activity log: a command or another action, and how it went.
type Activity struct {
	ID   int
	Time time.Time
	// Agent is empty for the operator.
	Agent      string
	Host, Pane string
	Text       string
	// Outcome is a few words, such as "running", "waiting", "exit 0" or "denied".
	Outcome  string
	Running  bool
	Failed   bool
	Duration time.Duration
}

// Status is the hub in brief, for `tandem status`. It leaves private panes out.
type Status struct {
	PID        int          `json:"pid"`
	Panes      []PaneInfo   `json:"panes"`
	Agents     []AgentInfo  `json:"agents"`
	Tunnels    []TunnelInfo `json:"tunnels"`
	Operators  int          `json:"operators"`
	Requests   int          `json:"requests"`
	Paused     bool         `json:"paused"`
	Goroutines int          `json:"goroutines"`
	// Heap is the bytes that were in use at the last collection.
	Heap     uint64   `json:"heap_bytes"`
	Problems []string `json:"problems,omitempty"`
}
