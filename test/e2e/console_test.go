package e2e

import (
	"strconv"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"tandem/test/lab"
)

func TestConsole(t *testing.T) {
	l := newLab(t, auto)
	agent := l.Agent("claude")
	hosts := agent.Must("SshListConnections", nil).Connections
	web, plain := hosts[0], hosts[1]
	if web.Label != lab.Tmux || web.Host != "127.0.0.1" || !web.Verified || len(web.ID) != 36 || web.ID == plain.ID {
		t.Fatalf("connections: %+v", hosts)
	}
	wantFailure(t, agent.Call("SshConsoleSend", lab.Args{"input": "true"}), "unknown_session", "SshConsoleEnsure")

	first := agent.Must("SshConsoleEnsure", lab.Args{"connection_id": web.ID, "cols": 90, "rows": 20})
	again := agent.Must("SshConsoleEnsure", lab.Args{"connection_id": web.ID, "cols": 50})
	if first.Reused || !again.Reused || again.Cols != 90 || again.Rows != 20 || first.Fingerprint != ssh.FingerprintSHA256(l.Server.HostKey) {
		t.Fatalf("got %v, then %v", first, again)
	}
	r := agent.Must("SshConsoleSend", lab.Args{"input": "stty size; false", "wait_ms": 5000})
	if !r.AutoNewline || r.BytesSent != 17 || r.Exit() != 1 || !strings.Contains(r.ScreenAfter, "\n20 90\n") {
		t.Fatalf("want a line that ran, got %v", r)
	}
	for _, keys := range []string{"q", "\x15"} {
		wantEqual(t, "a newline was added", agent.Must("SshConsoleSend", lab.Args{"input": keys, "wait_ms": 0}).AutoNewline, false)
	}
	agent.Must("SshConsoleSend", lab.Args{"input": "seq 1000", "wait_ms": 5000})
	if r := agent.Must("SshConsoleSnapshot", nil); r.Kind != "screen" || r.Cursor.Y != 19 || !strings.HasPrefix(r.Text, "982\n") {
		t.Fatalf("screen: %v", r)
	}
	r = agent.Must("SshConsoleSnapshot", lab.Args{"kind": "scrollback", "max_bytes": 500})
	if !r.Truncated || len(r.Text) != 500 || r.ByteCount < 3893 || !strings.Contains(r.Text, "\n1000\n") {
		t.Fatalf("scrollback: %v", r)
	}

	for tool, args := range map[string]lab.Args{"SshConsoleEnsure": {}, "SshConsoleSnapshot": {}, "SshConsoleSend": {"input": "true"}} {
		args["connection_id"] = plain.ID
		wantFailure(t, agent.Call(tool, args), "connection_mismatch", web.ID)
	}
	agent.Must("SshConsoleEnsure", lab.Args{"connection_id": plain.ID, "force_replace": true})
	wantFailure(t, agent.Exec(first.SessionID, "true"), "connection_change")
	wantEqual(t, "another agent's own console", l.Agent("other").Must("SshConsoleSend", lab.Args{"connection_id": web.ID, "input": "true", "wait_ms": 5000}).Exit(), 0)
}

func TestOneShot(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "fish"} {
		l := lab.New(t, lab.Options{Shell: shell, Config: auto + "\n[hosts.local]\n" + auto})
		l.Write(".bashrc", "echo banner\n")
		agent := l.Agent("claude")
		for _, host := range []string{lab.Tmux, "local"} {
			r := agent.Must("SshExec", lab.Args{"connection_id": host, "command": "echo 'it''s' \"out!\"; cat; echo err >&2; exit 4"})
			if r.Success || r.Exit() != 4 || r.Stdout != "its out!\n" || r.Stderr != "err\n" || r.TimedOut {
				t.Fatalf("%s on %s: %v", shell, host, r)
			}
			r = agent.Must("SshExec", lab.Args{"connection_id": host, "command": "sleep 600 & echo $!; wait", "timeout_ms": 2000})
			pid, err := strconv.Atoi(strings.TrimSpace(r.Stdout))
			if err != nil || !r.TimedOut || r.Success || r.Exit() != lab.NoExit {
				t.Fatalf("%s on %s: want a timeout, got %v", shell, host, r)
			}
			lab.Eventually(t, "the command's child to be killed", func() bool { return !lab.Alive(pid) })
		}
		wantEqual(t, "panes", len(l.Status().Panes), 0)
	}
}
