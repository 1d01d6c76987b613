package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"

	"tandem/test/lab"
)

func TestUnknownHostKeyAsksTheOperator(t *testing.T) {
	l := newLab(t, "")
	l.Write(l.Server.KnownHosts, "")
	agent := l.Agent("claude")
	wantEqual(t, "verified", agent.Must("SshListConnections", nil).Connections[0].Verified, false)
	r := agent.Must("connect", lab.Args{"host": lab.Tmux})
	wantEqual(t, "status", r.Status, "pending_approval")

	term := l.Attach()
	wantText(t, term.Open("HOST KEY", "Unknown host key"), ssh.FingerprintSHA256(l.Server.HostKey))
	term.Press("n")
	wantFailure(t, agent.Collect(r.JobID), "host_key_unknown")
	wantEqual(t, "known_hosts", l.Read(l.Server.KnownHosts), "")
	term.AwaitGone("HOST KEY|Unknown host key")

	call := agent.StartExec(lab.Tmux, "echo in")
	term.Open("HOST KEY", "Unknown host key")
	term.Press("y")
	wantDone(t, call.Result(), 0, "in\n")
	// OpenSSH itself must take the new line.
	if out, err := exec.Command("ssh", "-F", l.SSHConfig, "-o", "BatchMode=yes", lab.Tmux, "true").CombinedOutput(); err != nil {
		t.Fatalf("ssh: %v: %s", err, out)
	}
}

func TestChangedHostKeyIsRefused(t *testing.T) {
	l := newLab(t, "")
	l.Write(l.Server.KnownHosts, "# first\n"+l.Server.KnownHostsLine(l.NewKey(filepath.Join(l.Dir, "other"))))
	wantFailure(t, l.Agent("claude").Exec(lab.Tmux, "true"), "host_key_mismatch", l.Server.KnownHosts+" line 2")
}

func TestLoginThroughTheSSHAgent(t *testing.T) {
	l := newLab(t, "")
	socket := filepath.Join(l.Dir, "agent")
	keeper := exec.Command(lab.Need(t, "ssh-agent"), "-D", "-a", socket)
	if err := keeper.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = keeper.Process.Kill(); _ = keeper.Wait() })
	lab.Eventually(t, "ssh-agent to take the key", func() bool {
		add := exec.Command("ssh-add", l.Server.Key)
		add.Env = append(os.Environ(), "SSH_AUTH_SOCK="+socket)
		return add.Run() == nil
	})
	l.AddHost(l.Server.EntryWith("keyless", "IdentityAgent SSH_AUTH_SOCK"))

	// The MCP client has stripped the variable, and the operator's terminal brings it.
	agent := l.Agent("claude")
	wantFailure(t, agent.Exec("keyless", "echo in"), "auth_failed", "ssh keyless")
	l.Env = append(l.Env, "SSH_AUTH_SOCK="+socket)
	l.Attach()
	wantDone(t, agent.Exec("keyless", "echo in"), 0, "in\n")
}

func TestJumpHost(t *testing.T) {
	l := newLab(t, "")
	agent := l.Agent("claude")
	pane := agent.Must("connect", lab.Args{"host": lab.Tmux, "proxy_jump": lab.Plain}).SessionID
	wantDone(t, agent.Exec(pane, "echo in"), 0, "in\n")
	wantFailure(t, agent.Call("connect", lab.Args{"host": lab.Tmux, "proxy_jump": "unlisted"}), "unknown_host")
}

func TestUnreachableHostHarmsNoOther(t *testing.T) {
	l := newLab(t, "")
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	l.AddHost(l.Server.EntryWith("down", fmt.Sprint("Port ", l.FreePort())))
	l.AddHost(l.Server.EntryWith("silent", fmt.Sprint("Port ", silent.Addr().(*net.TCPAddr).Port), "ConnectTimeout 1"))
	agent := l.Agent("claude")
	pane := agent.Connect(lab.Tmux)
	wantFailure(t, agent.Exec("down", "true"), "connect_failed", "refused")
	wantFailure(t, agent.Exec("silent", "true"), "connect_failed", "handshake")
	wantDone(t, agent.Exec(pane, "echo fine"), 0, "fine\n")
	wantEqual(t, "panes", len(l.Status().Panes), 1)
}

func TestManyPanesOnOneHost(t *testing.T) {
	l := newLab(t, "")
	var calls []lab.Pending
	for i := range 12 {
		calls = append(calls, l.Agent(fmt.Sprint("agent", i)).StartExec(lab.Tmux, fmt.Sprint("echo ", i)))
	}
	for i, call := range calls {
		wantDone(t, call.Result(), 0, fmt.Sprintln(i))
	}
	wantEqual(t, "tmux sessions", len(l.Server.TmuxSessions()), 12)
}

func TestPanesOpenWhileOthersClose(t *testing.T) {
	l := newLab(t, "")
	agent := l.Agent("claude")
	kept := agent.Connect(lab.Tmux)
	for range 40 {
		r := agent.Must("connect", lab.Args{"host": lab.Tmux})
		if r.State != "ready" || r.TmuxSession == nil {
			t.Fatalf("want a ready pane in tmux, got %v", r)
		}
		agent.Start("disconnect", lab.Args{"session_id": r.SessionID})
	}
	wantDone(t, agent.Exec(kept, "echo still here"), 0, "still here\n")
}
