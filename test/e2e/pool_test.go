package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"tandem/test/lab"
)

func TestOneLoginServesPanesAndOneShots(t *testing.T) {
	l := newLab(t, auto)
	agent := l.Agent("claude")
	for range 3 {
		agent.Connect(lab.Tmux)
	}
	for range 20 {
		wantLogin(t, agent, lab.Tmux)
	}
	wantEqual(t, "logins", l.Server.Logins(), 1)
}

func TestFiftyHostsBehindOneBastion(t *testing.T) {
	l := newLab(t, auto)
	bastion := secondFactor(l)
	l.AddHost(bastion.Entry("bastion"))
	for i := range 50 {
		l.AddHost(l.Server.EntryWith(fmt.Sprint("plain", i), "IdentityFile "+l.Server.Key, "ProxyJump bastion"))
	}
	agent, term := l.Agent("claude"), l.Attach()
	var calls []lab.Pending
	for i := range 50 {
		calls = append(calls, agent.Start("SshExec", lab.Args{"connection_id": fmt.Sprint("plain", i), "command": fmt.Sprint("echo ", i)}))
	}
	answerLogin(term, "Verification code", rightCode)
	for i, call := range calls {
		if r := call.Result(); r.Stdout != fmt.Sprintln(i) {
			t.Fatalf("host %d: %v", i, r)
		}
	}
	wantEqual(t, "logins to the bastion", bastion.Logins(), 1)
}

func TestMaxSessionsOne(t *testing.T) {
	l := newLab(t, auto)
	server := l.OtherServer("MaxSessions 1")
	l.AddHost(server.Entry("narrow") + l.OtherServer("MaxSessions 0").Entry("shut"))
	agent := l.Agent("claude")
	for range 20 {
		wantLogin(t, agent, "narrow")
	}
	wantEqual(t, "logins for one command after another", server.Logins(), 1)
	var calls []lab.Pending
	for i := range 5 {
		calls = append(calls, agent.Start("SshExec", lab.Args{"connection_id": "narrow", "command": fmt.Sprint("sleep 0.5; echo ", i)}))
	}
	for i, call := range calls {
		wantEqual(t, "output", call.Result().Stdout, fmt.Sprintln(i))
	}
	for _, pane := range []string{agent.Connect("narrow"), agent.Connect("narrow")} {
		wantDone(t, agent.Exec(pane, "echo in"), 0, "in\n")
	}
	wantLogin(t, agent, "narrow")
	wantEqual(t, "tmux sessions", len(l.Server.TmuxSessions()), 2)
	wantFailure(t, oneShot(agent, "shut", "true"), "connect_failed", "open a session")
}

func TestForcedCommandGetsOnlyWhatIsTyped(t *testing.T) {
	l := newLab(t, auto)
	menu, heard := filepath.Join(l.Dir, "menu"), filepath.Join(l.Dir, "heard")
	l.Write(menu, `while printf 'choose: '; read -r line; do echo "$line" >>`+heard+`; echo "got $line"; done`)
	l.AddHost(l.OtherServer("ForceCommand exec /bin/sh " + menu).Entry("kiosk"))
	agent := l.Agent("claude")
	wantFailure(t, oneShot(agent, "kiosk", "echo in"), "connect_failed", "does not run shell commands")
	r := agent.Must("connect", lab.Args{"host": "kiosk"})
	wantEqual(t, "tmux session", r.TmuxSession, nil)
	agent.AwaitScreen(r.SessionID, "choose:")
	agent.Type(r.SessionID, "status\r")
	agent.AwaitScreen(r.SessionID, "got status")
	wantEqual(t, "what the menu read", l.Read(heard), "status\n")
}

func TestCallsBehindOneQuestionAreAllPending(t *testing.T) {
	l := newLab(t, auto)
	l.AddHost(secondFactor(l).Entry("bastion") + l.Server.EntryWith("one two", "IdentityFile "+l.Server.Key, "ProxyJump bastion"))
	agent := l.Agent("claude")
	calls := []lab.Result{agent.Must("connect", lab.Args{"host": "one"}), agent.Must("connect", lab.Args{"host": "two"}), oneShot(agent, "two", "true")}
	wantEqual(t, "requests", l.Status().Requests, 1)
	answerLogin(l.Attach(), "Verification code", rightCode)
	for _, r := range calls {
		wantEqual(t, "status", r.Status, "pending_approval")
		wantEqual(t, "failed", agent.Collect(r.JobID).IsError, false)
	}
}

// The bastion's own keepalive is far longer than the test's patience.
func TestFrozenBastionIsNoticedByTheHostBehindIt(t *testing.T) {
	l := newLab(t, auto)
	relay := l.Relay("bastion", "ServerAliveInterval 600")
	l.AddHost(l.Server.EntryWith("plain-far", "IdentityFile "+l.Server.Key, "ProxyJump bastion", "ServerAliveInterval 1", "ServerAliveCountMax 2"))
	agent := l.Agent("claude")
	pane := agent.Connect("plain-far")
	relay.Freeze()
	wantFailure(t, agent.Call("wait_for", lab.Args{"session_id": pane, "pattern": "never printed"}), "connection_lost")
	wantLogin(t, agent, "plain-far")
	wantEqual(t, "connections to the bastion", relay.Dials.Load(), 2)
}
