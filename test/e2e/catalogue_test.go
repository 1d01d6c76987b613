package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"tandem/test/lab"
)

// Only a permit can reach a pane, a command or a rule, and it writes the audit log first. So the log
// shows what each tool really does when it is asked to do the most it can.
func TestEveryToolDeclaresWhatItChanges(t *testing.T) {
	l := newLab(t, auto)
	agent := l.Agent("claude")
	pane := agent.Must("SshConsoleEnsure", lab.Args{"connection_id": lab.Plain}).SessionID
	left := *agent.Must("disconnect", lab.Args{"session_id": agent.Connect(lab.Tmux), "preserve_tmux": true}).TmuxSession
	most := map[string]lab.Args{
		"list_hosts": {}, "list_sessions": {}, "SshListConnections": {}, "SshConsoleSnapshot": {},
		"connection_status": {"session_id": pane},
		"read_output":       {"session_id": pane},
		"wait_for":          {"session_id": pane},
		"connect":           {"host": lab.Plain},
		"reconnect_to_tmux": {"host": lab.Tmux, "tmux_session": left},
		"exec":              {"session_id": pane, "command": "touch a"},
		"group_exec":        {"session_ids": []string{lab.Tmux}, "command": "touch a"},
		"send_input":        {"session_id": pane, "input": "touch a\n"},
		"interrupt":         {"session_id": pane},
		"disconnect":        {"session_id": agent.Connect(lab.Plain)},
		"ask_operator":      {"message": "Now?"},
		"tools_config":      {"action": "reset"},
		"host_security":     {"action": "set", "host": "local", "readonly": true},
		"SshConsoleEnsure":  {"connection_id": lab.Tmux, "force_replace": true},
		"SshConsoleSend":    {"input": "touch a"},
		"SshExec":           {"connection_id": lab.Plain, "command": "touch a"},
	}
	var list struct {
		Tools []struct {
			Name        string
			Annotations struct{ ReadOnlyHint bool }
		}
	}
	if err := json.Unmarshal(agent.Request("tools/list", nil).Reply().Result, &list); err != nil || len(list.Tools) != len(most) {
		t.Fatalf("%d tools are listed, and %d have arguments here: %v", len(list.Tools), len(most), err)
	}
	for _, tool := range list.Tools {
		if tool.Name == "SshConsoleEnsure" {
			// It closes the pane that the others use.
			defer checkEffect(t, l, agent, tool.Name, most[tool.Name], tool.Annotations.ReadOnlyHint)
		} else {
			checkEffect(t, l, agent, tool.Name, most[tool.Name], tool.Annotations.ReadOnlyHint)
		}
	}
}

func checkEffect(t *testing.T, l *lab.Lab, agent *lab.Agent, tool string, args lab.Args, onlyLooks bool) {
	t.Helper()
	log := filepath.Join(l.Hub, "audit.jsonl")
	before := l.Read(log)
	agent.Must(tool, args)
	acted := false
	for line := range strings.Lines(strings.TrimPrefix(l.Read(log), before)) {
		acted = acted || strings.Contains(line, `"tool":"`+tool+`"`) && !strings.Contains(line, `"event":"look"`)
	}
	if acted == onlyLooks {
		t.Errorf("%s: acted is %t, and readOnlyHint %t", tool, acted, onlyLooks)
	}
}
