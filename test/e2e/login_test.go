package e2e

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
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
	socket := l.KeyAgent(l.Server.Key)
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

// oneShot runs a command beside the panes.
func oneShot(agent *lab.Agent, host, command string) lab.Result {
	return agent.Call("SshExec", lab.Args{"connection_id": host, "command": command})
}

func wantLogin(t *testing.T, agent *lab.Agent, hosts ...string) {
	t.Helper()
	for _, host := range hosts {
		if r := oneShot(agent, host, "echo in"); r.Stdout != "in\n" {
			t.Fatalf("want a login to %s, got %v", host, r)
		}
	}
}

// answerLogin answers the oldest question of a login, which must have some words.
func answerLogin(term *lab.Terminal, words, answer string) {
	term.Await("PASSWORD")
	term.Press(lab.Prefix, "a")
	term.Await(`(?s)Password.*` + words + `.*decline`)
	term.Enter(answer)
	term.AwaitGone("decline")
}

func TestLoginWithKeysAndCertificates(t *testing.T) {
	l := newLab(t, auto)
	hosts := []string{"beside", "named", "held", "held-named"}
	for name, args := range map[string][]string{
		"rsa": {"-t", "rsa", "-b", "2048"}, "pem": {"-t", "rsa", "-b", "2048", "-m", "PEM"}, "pkcs8": {"-t", "ecdsa", "-m", "PKCS8"},
		"p384": {"-t", "ecdsa", "-b", "384"}, "p521": {"-t", "ecdsa", "-b", "521"},
	} {
		key := l.Keygen(name, args...)
		l.Server.Authorize(l.Read(key + ".pub"))
		l.AddHost(l.Server.EntryWith(name, "IdentityFile "+key))
		hosts = append(hosts, name)
	}
	authority, beside, named := l.Keygen("authority"), l.Keygen("beside", "-t", "rsa", "-b", "2048"), l.Keygen("named")
	l.Server.Authorize("cert-authority " + l.Read(authority+".pub"))
	l.OpenSSH("ssh-keygen", "-s", authority, "-I", "lab", "-n", l.Server.User, beside+".pub", named+".pub")
	l.OpenSSH("mv", named+"-cert.pub", named+".crt")
	l.AddHost(l.Server.EntryWith("beside", "IdentityFile "+beside))
	l.AddHost(l.Server.EntryWith("named", "IdentityFile "+named, "CertificateFile "+named+".crt"))
	l.AddHost(l.Server.EntryWith("held", "IdentityAgent "+l.KeyAgent(beside)))
	l.AddHost(l.Server.EntryWith("held-named", "IdentityAgent "+l.KeyAgent(named), "IdentitiesOnly yes", "CertificateFile "+named+".crt"))
	l.AddHost(l.Server.EntryWith("uncertified", "IdentityFile "+named))
	agent := l.Agent("claude")
	wantLogin(t, agent, hosts...)
	wantFailure(t, oneShot(agent, "uncertified", "true"), "auth_failed", "keys offered: 1")
}

func TestLoginWithACrowdedAgent(t *testing.T) {
	l := newLab(t, auto)
	var keys []string
	for i := range 20 {
		keys = append(keys, l.Keygen(fmt.Sprint("key", i)))
	}
	l.Server.Authorize(l.Read(keys[19] + ".pub"))
	crowded := "IdentityAgent " + l.KeyAgent(keys...)
	l.AddHost(l.Server.EntryWith("public", crowded, "IdentityFile "+keys[19]+".pub"))
	l.AddHost(l.Server.EntryWith("file", crowded, "IdentityFile "+l.Server.Key))
	l.AddHost(l.Server.EntryWith("unnamed", crowded))
	l.AddHost(l.Server.EntryWith("only", "IdentityAgent "+l.KeyAgent(keys[19]), "IdentitiesOnly yes"))
	agent := l.Agent("claude")
	wantLogin(t, agent, "public", "file")
	wantFailure(t, oneShot(agent, "unnamed", "true"), "auth_failed", "of 20 keys", "IdentityFile")
	wantFailure(t, oneShot(agent, "only", "true"), "auth_failed", "no key was found")
}

func TestPassphraseIsAskedOnce(t *testing.T) {
	for name, args := range map[string][]string{
		"usual": nil, "gcm": {"-Z", "aes256-gcm@openssh.com"}, "pem": {"-t", "ecdsa", "-m", "PEM"}, "pkcs8": {"-t", "ecdsa", "-m", "PKCS8"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, auto)
			key := l.Keygen("locked", append(args, "-N", "open sesame")...)
			l.Server.Authorize(l.Read(key + ".pub"))
			l.OpenSSH("mv", key+".pub", key+".away")
			l.AddHost(l.Server.EntryWith("one two three", "IdentityFile "+key))
			agent, term := l.Agent("claude"), l.Attach()
			first, second := agent.StartExec("one", "echo in"), agent.StartExec("two", "echo in")
			answerLogin(term, "Passphrase", "open barley")
			answerLogin(term, "That was wrong", "open sesame")
			wantDone(t, first.Result(), 0, "in\n")
			wantDone(t, second.Result(), 0, "in\n")
			wantLogin(t, agent, "three")
			wantNoText(t, l.Read(filepath.Join(l.Hub, "audit.jsonl"))+l.Read(filepath.Join(l.Hub, "hub.log")), "sesame", "barley")
		})
	}
}

func TestLoginWithAPassword(t *testing.T) {
	l := newLab(t, auto)
	var attempts atomic.Int64
	front := l.Front(&ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if attempts.Add(1); string(password) != "right one" {
			return nil, errors.New("wrong")
		}
		return nil, nil
	}})
	l.AddHost(front.EntryWith("guarded"))
	agent := l.Agent("claude")
	r := agent.Must("connect", lab.Args{"host": "guarded"})
	wantEqual(t, "status", r.Status, "pending_approval")
	term := l.Attach()
	for _, words := range []string{"password:", "That was refused", "That was refused"} {
		answerLogin(term, words, "wrong one")
	}
	wantFailure(t, agent.Collect(r.JobID), "auth_failed", "answers given: 3")
	wantEqual(t, "requests", l.Status().Requests, 0)

	call := agent.StartExec("guarded", "echo in")
	answerLogin(term, "password:", "right one")
	wantDone(t, call.Result(), 0, "in\n")
	wantLogin(t, agent, "guarded")
	wantEqual(t, "attempts", attempts.Load(), 4)
	wantNoText(t, l.Read(filepath.Join(l.Hub, "audit.jsonl"))+term.Screen(), "right one", "wrong one")
}

const rightCode = "314159"

// secondFactor is a server that wants any key, and then rightCode.
func secondFactor(l *lab.Lab) *lab.Server {
	challenge := func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
		answers, err := ask("", "", []string{"Verification code:"}, []bool{false})
		if err == nil && strings.Join(answers, "") != rightCode {
			err = errors.New("wrong")
		}
		return &ssh.Permissions{}, err
	}
	return l.Front(&ssh.ServerConfig{PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) {
		return nil, &ssh.PartialSuccessError{Next: ssh.ServerAuthCallbacks{KeyboardInteractiveCallback: challenge}}
	}})
}

func TestLoginWithASecondFactor(t *testing.T) {
	l := newLab(t, auto)
	l.AddHost(secondFactor(l).Entry("guarded"))
	agent, term := l.Agent("claude"), l.Attach()
	call := agent.StartExec("guarded", "echo in")
	answerLogin(term, "Verification code", "271828")
	answerLogin(term, "Verification code", rightCode)
	wantDone(t, call.Result(), 0, "in\n")
}

func TestWaysToAHost(t *testing.T) {
	l := newLab(t, auto)
	first, second := l.OtherServer(), l.OtherServer()
	key, closed := "IdentityFile "+l.Server.Key, fmt.Sprint("Port ", l.FreePort())
	l.AddHost(first.Entry("first") + l.Server.Entry("second"))
	l.AddHost(l.Server.EntryWith("chained", key, fmt.Sprintf("ProxyJump first,%s@second:%d", second.User, second.Port)))
	l.AddHost(l.Server.EntryWith("proxied", key, closed, "HostKeyAlias renamed",
		fmt.Sprintf("ProxyCommand ssh -F %s -W %%h:%d %s", l.SSHConfig, l.Server.Port, lab.Plain)))
	l.Write(l.Server.KnownHosts, l.Read(l.Server.KnownHosts)+"renamed "+string(ssh.MarshalAuthorizedKey(l.Server.HostKey)))
	l.AddHost(l.Server.EntryWith("broken", "ProxyCommand echo no route for %n >&2") + l.Server.EntryWith("round", "ProxyJump round"))
	l.AddHost(l.OtherServer("Ciphers aes128-cbc", "KexAlgorithms diffie-hellman-group14-sha1").EntryWith("old", key, "Ciphers +aes128-cbc", "KexAlgorithms +diffie-hellman-group14-sha1"))
	agent := l.Agent("claude")
	wantLogin(t, agent, "chained", "proxied", "old")
	wantEqual(t, "logins on the way", [2]int{first.Logins(), second.Logins()}, [2]int{1, 1})
	wantFailure(t, oneShot(agent, "broken", "true"), "connect_failed", "no route for broken")
	wantFailure(t, oneShot(agent, "round", "true"), "connect_failed", "circle")
}

func TestEnvironmentAndAgentGoOnlyWhereConfigured(t *testing.T) {
	l := newLab(t, auto)
	server, held := l.OtherServer("AcceptEnv LAB_*"), "IdentityAgent "+l.KeyAgent(l.Server.Key)
	l.Env = append(l.Env, "LAB_SENT=sent")
	l.AddHost(server.EntryWith("given", held, "ForwardAgent yes", `SetEnv LAB_SET="a b"`, "SendEnv LAB_S*") + server.EntryWith("bare", held))
	agent := l.Agent("claude")
	const show = `echo "$LAB_SET,$LAB_SENT"; ssh-add -l 2>/dev/null | grep -c ED25519; true`
	// The first pane starts the host's tmux server, and the second finds it running.
	for _, c := range [][2]string{{"bare", ",\n0\n"}, {"given", "a b,sent\n1\n"}} {
		wantEqual(t, "a one-shot on "+c[0], oneShot(agent, c[0], show).Stdout, c[1])
		wantDone(t, agent.Exec(c[0], show), 0, c[1])
	}
}

func TestLoginThroughAControlMaster(t *testing.T) {
	l := newLab(t, auto)
	l.AddHost(l.Server.EntryWith("shared", "ControlPath "+l.Dir+"/%r.master", "ServerAliveInterval 1"))
	agent := l.Agent("claude")
	wantFailure(t, oneShot(agent, "shared", "true"), "auth_failed")
	master := exec.Command("ssh", "-F", l.SSHConfig, "-i", l.Server.Key, "-MN", "shared")
	if err := master.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = master.Process.Kill(); _ = master.Wait() })
	lab.Eventually(t, "the master", func() bool { return l.Exists(filepath.Join(l.Dir, l.Server.User+".master")) })
	wantLogin(t, agent, "shared")
	// It outlasts a few keepalives.
	wantDone(t, agent.Exec("shared", "sleep 4; echo in"), 0, "in\n")
	wantEqual(t, "logins", l.Server.Logins(), 1)
}
