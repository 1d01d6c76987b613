package policy

import (
	"slices"
	"strings"
)

// Limits tighten the rules for one agent. They come from the environment of its `tandem mcp`.
type Limits struct {
	readOnly    bool
	hosts, deny []string
}

// LimitsOf reads the MCP_SSH_ variables.
func LimitsOf(env []string) Limits {
	var l Limits
	for _, entry := range env {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "MCP_SSH_READONLY":
			// A value that is not plainly "off" was meant to protect something.
			l.readOnly = !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(strings.TrimSpace(value)))
		case "MCP_SSH_ALLOWED_HOSTS":
			l.hosts = entries(strings.Split(value, ","))
		case "MCP_SSH_DENYLIST_COMMANDS":
			l.deny = entries(strings.Split(value, ","))
		}
	}
	return l
}

func entries(list []string) []string {
	var kept []string
	for _, entry := range list {
		if entry = strings.TrimSpace(entry); entry != "" {
			kept = append(kept, entry)
		}
	}
	return kept
}

// Reaches reports whether the agent may know of a host.
func (l Limits) Reaches(alias string) bool { return l.hosts == nil || slices.Contains(l.hosts, alias) }
