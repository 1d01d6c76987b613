package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"tandem/test/lab"
)

func TestPatterns(t *testing.T) {
	l := newLab(t, "deny_patterns = [\"^touch no\"]\n[hosts.web]\nallow_patterns = [\"rm -rf cache-[0-9]+\"]")
	agent := l.Agent("claude")
	r := agent.Call("send_input", lab.Args{"session_id": lab.Tmux, "input": "touch yes\ntouch no\n"})
	wantFailure(t, r, "command_rejected")
	if r.Line != 2 || r.Kind != "custom_deny" || r.Rule != "^touch no" {
		t.Fatalf("want the line and the rule, got %v", r)
	}
	wantFailure(t, agent.Exec(lab.Tmux, "true;  touch   no"), "command_rejected")
	wantDone(t, agent.Exec(lab.Tmux, "rm -rf cache-1 && ls"), 0, "")
	for host, command := range map[string]string{lab.Tmux: "rm -rf cache-1 build", lab.Plain: "rm -rf cache-1"} {
		wantEqual(t, command, agent.Exec(host, command).Status, "pending_approval")
	}
}

func TestConfigReload(t *testing.T) {
	l := newLab(t, "")
	term, agent := l.Attach(), l.Agent("claude")
	wantDone(t, agent.Exec(lab.Plain, "true"), 0, "")
	l.Configure(`mode = "readonly"`)
	wantFailure(t, agent.Exec(lab.Plain, "true"), "readonly")

	l.Configure(`mode = "loose"`)
	term.Await("PROBLEM.*line 2")
	wantFailure(t, agent.Exec(lab.Plain, "true"), "readonly")

	l.Configure(auto)
	term.Await("APPROVAL")
	wantFailure(t, agent.Exec(lab.Plain, "true"), "readonly")
	wantText(t, term.Decide("y"), "readonly becomes auto")
	term.Await(`plain +auto`)
	wantDone(t, agent.Exec(lab.Plain, "rm -rf build"), 0, "")
}

func TestToolsConfig(t *testing.T) {
	l := newLab(t, auto)
	term, agent, other := l.Attach(), l.Agent("claude"), l.Agent("other")
	agent.Must("tools_config", lab.Args{"action": "disable", "tool": "exec"})
	wantEqual(t, "the other agent's notice", other.Next().Method, "notifications/tools/list_changed")
	wantEqual(t, "exec is listed", slices.Contains(toolsOf(t, other), "exec"), false)
	wantFailure(t, other.Exec(lab.Plain, "true"), "tool_disabled")
	wantFailure(t, agent.Call("tools_config", lab.Args{"action": "disable", "tool": "tools_config"}), "invalid_arguments")
	wantText(t, l.Read(filepath.Join(l.Hub, "tools.json")), `"exec": false`)

	call := agent.Start("tools_config", lab.Args{"action": "reset"})
	term.Deny()
	wantFailure(t, call.Result(), "denied")
	call = agent.Start("tools_config", lab.Args{"action": "enable", "tool": "exec"})
	term.Decide("y")
	wantText(t, call.Result().JSON, `{"tool":"exec","enabled":true}`)
	wantDone(t, other.Exec(lab.Plain, "true"), 0, "")
}

func TestHostSecurity(t *testing.T) {
	l := newLab(t, auto)
	l.Write(filepath.Join(l.Home, ".dynamic-ssh-mcp/host_security.json"), `{"web": {"deny_commands": ["UPTIME"]}}`)
	term, agent := l.Attach(), l.Agent("claude")
	wantFailure(t, agent.Exec(lab.Tmux, "uptime"), "command_rejected", "UPTIME")

	agent.Must("host_security", lab.Args{"action": "set", "host": lab.Plain, "allow_commands": []string{"echo"}})
	wantDone(t, agent.Exec(lab.Plain, "echo a"), 0, "a\n")
	wantFailure(t, agent.Exec(lab.Plain, "echo a; touch b"), "command_rejected", "allow_commands")
	wantText(t, agent.Must("host_security", lab.Args{"action": "get"}).JSON, `"plain":{"allow_commands":["echo"]}`, `"web":`)

	call := agent.Start("host_security", lab.Args{"action": "remove", "host": lab.Plain})
	term.Decide("y")
	wantEqual(t, "failed", call.Result().IsError, false)
	wantDone(t, agent.Exec(lab.Plain, "touch b"), 0, "")

	careful := l.Agent("careful", "MCP_SSH_READONLY=true")
	wantFailure(t, careful.Exec(lab.Plain, "true"), "readonly")
	call = careful.Start("host_security", lab.Args{"action": "set", "host": lab.Plain, "readonly": false})
	term.Decide("y")
	wantEqual(t, "failed", call.Result().IsError, false)
	wantDone(t, careful.Exec(lab.Plain, "true"), 0, "")
}

func TestRuleFilesAreFollowed(t *testing.T) {
	l := newLab(t, auto)
	term, agent := l.Attach(), l.Agent("claude")
	security := filepath.Join(l.Hub, "host_security.json")
	l.Write(security, `{"plain": {"readonly": true}}`)
	wantFailure(t, agent.Exec(lab.Plain, "true"), "readonly")
	agent.Must("host_security", lab.Args{"action": "set", "host": lab.Tmux, "deny_commands": []string{"uptime"}})
	wantText(t, l.Read(security), `"readonly": true`, "uptime")

	l.Write(security, "{")
	wantFailure(t, agent.Exec(lab.Tmux, "true"), "invalid_config", "host_security.json")
	l.Write(security, `{"web": {"deny_commands": ["date"]}}`)
	for _, command := range []string{"date", "uptime"} {
		wantFailure(t, agent.Exec(lab.Tmux, command), "command_rejected")
	}
	wantFailure(t, agent.Exec(lab.Plain, "true"), "readonly")
	wantText(t, term.Decide("y"), "lifts read-only from plain", `stops denying "uptime" on web`)
	term.AwaitGone("PROBLEM")
	wantDone(t, agent.Exec(lab.Plain, "true"), 0, "")

	l.Write(filepath.Join(l.Hub, "tools.json"), `{"glob": false}`)
	wantEqual(t, "the notice", agent.Next().Method, "notifications/tools/list_changed")
	wantEqual(t, "glob is listed", slices.Contains(toolsOf(t, agent), "glob"), false)
}

func TestEnvironmentTightensOneAgent(t *testing.T) {
	l := newLab(t, auto)
	free, bound := l.Agent("free"), l.Agent("bound", "MCP_SSH_ALLOWED_HOSTS=plain", "MCP_SSH_DENYLIST_COMMANDS=touch, mkdir")
	pane := free.Connect(lab.Tmux)
	wantEqual(t, "hosts", hostsOf(t, bound), "plain")
	wantEqual(t, "sessions", len(bound.Must("list_sessions", nil).Sessions), 0)
	wantFailure(t, bound.Call("read_output", lab.Args{"session_id": pane}), "unknown_session")
	wantFailure(t, bound.Call("connect", lab.Args{"host": lab.Plain, "proxy_jump": lab.Tmux}), "unknown_host")
	wantFailure(t, bound.Call("SshExec", lab.Args{"connection_id": lab.Tmux, "command": "true"}), "unknown_host")
	wantFailure(t, bound.Exec(lab.Plain, "MKDIR x"), "command_rejected", "mkdir")
	wantDone(t, free.Exec(lab.Plain, "mkdir x"), 0, "")
}

func TestPauseAndLock(t *testing.T) {
	l := newLab(t, auto+"\nabuse_limit = 3\ndeny_patterns = [\"never\"]")
	term, agent := l.Attach(), l.Agent("claude")
	sleeping := agent.StartExec(lab.Plain, "touch started; sleep 600")
	lab.Eventually(t, "the command to start", func() bool { return l.Exists("started") })
	term.Press(lab.Prefix, "p")
	term.Await("PAUSED")
	wantFailure(t, agent.Exec(lab.Tmux, "true"), "maintenance")
	wantFailure(t, agent.Call("send_input", lab.Args{"session_id": lab.Plain, "input": "x"}), "maintenance")
	agent.Must("interrupt", lab.Args{"session_id": lab.Plain})
	wantEqual(t, "exit", sleeping.Result().Exit(), 130)
	term.Press(lab.Prefix, "p")
	term.AwaitGone("PAUSED")

	for range 3 {
		wantFailure(t, agent.Exec(lab.Plain, "echo never"), "command_rejected")
	}
	agent.Close()
	lab.Eventually(t, "the agent to leave", func() bool { return !l.Status().Agents[0].Connected })
	agent = l.Agent("claude")
	wantFailure(t, agent.Exec(lab.Plain, "true"), "abuse_lock")
	term.Await("LOCKED")
	term.Press(lab.Prefix, "u")
	term.Await("u unlock")
	term.Press("u")
	term.AwaitGone("LOCKED")
	wantDone(t, agent.Exec(lab.Plain, "true"), 0, "")
}

func TestPanesExpire(t *testing.T) {
	t.Run("idle_timeout", func(t *testing.T) {
		l := newLab(t, auto+"\nidle_timeout = \"3s\"")
		agent := l.Agent("claude")
		busy := agent.Must("exec", lab.Args{"session_id": lab.Plain, "command": "read -p 'more? '", "max_wait_ms": 60000}).SessionID
		idle := agent.Connect(lab.Tmux)
		lab.Eventually(t, "the idle pane to close", func() bool { return len(l.Server.TmuxSessions()) == 0 })
		wantFailure(t, agent.Exec(idle, "true"), "idle_timeout")
		wantEqual(t, "the busy pane", agent.Must("read_output", lab.Args{"session_id": busy}).State, "running")
	})
	t.Run("duration_cap", func(t *testing.T) {
		l := newLab(t, auto+"\nduration_cap = \"2s\"")
		wantFailure(t, l.Agent("claude").Exec(lab.Plain, "sleep 600"), "duration_cap")
	})
}
