package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"tandem/test/lab"
)

// labDefaults keeps hosts that have no block of their own to the lab's files.
func labDefaults(l *lab.Lab, key string) string {
	return fmt.Sprintf("Host *\nIdentityFile %s\nIdentityAgent none\nUserKnownHostsFile %s\nGlobalKnownHostsFile /dev/null\n", key, l.Server.KnownHosts)
}

func wantRun(t *testing.T, ran lab.Ran, exit int, words ...string) {
	t.Helper()
	wantText(t, ran.Stdout+ran.Stderr, words...)
	wantEqual(t, "exit status after "+ran.Stdout+ran.Stderr, ran.Exit, exit)
}

func TestConfigWithMarksAndMistakes(t *testing.T) {
	l := newLab(t, auto)
	agent := l.Agent("claude")
	wantLogin(t, agent, lab.Plain)
	more := filepath.Join(l.Dir, "conf.d", "more")
	l.Write(more, "\ufeff"+l.Server.Entry("included")+"Host mistyped\r\n  Prot 22\r\n")
	l.Write(l.SSHConfig, "\ufeffInclude "+l.Dir+"/conf.d/*\r\n"+l.Read(l.SSHConfig))
	wantLogin(t, agent, "included", lab.Tmux, lab.Plain)
	const complaint = ": line 12: Bad configuration option: prot"
	wantFailure(t, oneShot(agent, "mistyped", "true"), "connect_failed", more+complaint)
	wantText(t, agent.Must("list_hosts", nil).JSON, more+complaint)
	wantRun(t, l.Run("hosts"), 1, "included", more+complaint)
}

func TestHostStore(t *testing.T) {
	l := newLab(t, auto)
	l.AddHost(l.Server.EntryWith("db", fmt.Sprint("Port ", l.FreePort())) + labDefaults(l, l.Dir+"/no-key"))
	agent, address := l.Agent("claude"), fmt.Sprintf("%s@127.0.0.1:%d", l.Server.User, l.Server.Port)
	wantFailure(t, oneShot(agent, "db", "true"), "connect_failed")
	bastion := l.OtherServer()
	wantRun(t, l.Run("hosts", "add", "db", address, "--key", l.Server.Key, "--tags", "prod,sql", "--description", "the shop's data"), 0)
	wantRun(t, l.Run("hosts", "add", "gate", "--host", "127.0.0.1", "--port", fmt.Sprint(bastion.Port), "--key", l.Server.Key), 0)
	wantRun(t, l.Run("hosts", "add", "far", address, "--key", l.Server.Key, "--jump", "gate"), 0)
	wantLogin(t, agent, "db", "far")
	wantEqual(t, "logins to the jump", bastion.Logins(), 1)
	wantRun(t, l.Run("hosts"), 0, address, "prod,sql", "the shop's data")
	l.Attach().Await(`db +prod`)

	wantRun(t, l.Run("hosts", "add", "db", address), 1, "already")
	wantRun(t, l.Run("hosts", "add", "local", address), 1, "this machine")
	wantRun(t, l.Run("hosts", "add", "--", "-v", address), 1, "alias")
	wantRun(t, l.Run("hosts", "rm", lab.Tmux), 1, "not in the store")
	wantRun(t, l.Run("hosts", "rm", "far"), 0)
	wantFailure(t, oneShot(agent, "far", "true"), "unknown_host")

	store := filepath.Join(l.Hub, "hosts.json")
	l.Write(store, `{"version": 2}`)
	wantRun(t, l.Run("hosts", "add", "new", address), 1, store, "version is 2")
	wantEqual(t, "the file", l.Read(store), `{"version": 2}`)
	wantLogin(t, agent, "db", lab.Tmux)
}

func TestHostForm(t *testing.T) {
	l := newLab(t, auto)
	l.AddHost(labDefaults(l, l.Server.Key))
	term := l.Attach()
	term.Press("a")
	term.Await("New host")
	term.Enter("shop\t127.0.0.1\tnone")
	term.Await("is no number")
	term.Press("C-u")
	term.Enter(fmt.Sprint(l.Server.Port, "\t\t\t\t\teu"))
	term.Await(`shop +eu`)
	wantLogin(t, l.Agent("claude"), "shop")
	term.Type("/shop\te")
	term.Await("Edit shop")
	term.Enter("s")
	term.Await("stored shops")
	term.Press("x")
	term.Await("Remove shops")
	term.Press("y")
	term.Await("removed shops")
	wantNoText(t, l.Run("hosts").Stdout, "shop")
}

func TestOnlyTheOperatorOpensAnAddress(t *testing.T) {
	l := newLab(t, auto)
	l.AddHost(l.Server.Entry("node-*") + labDefaults(l, l.Server.Key))
	address := fmt.Sprintf("%s@127.0.0.1:%d", l.Server.User, l.Server.Port)
	term := l.Attach(address, "node-7")
	term.Await(`(?s)ready.*ready`)
	term.Press(lab.Prefix, "h", "/")
	term.Type(address)
	term.Await("enter opens it")
	term.Press("Enter")
	term.Await(`(?s)ready.*ready.*ready`)

	agent := l.Agent("claude")
	wantEqual(t, "panes that the agent sees", len(agent.Must("list_sessions", nil).Sessions), 0)
	for _, pane := range l.Status().Panes {
		wantFailure(t, agent.Exec(pane.ID, "true"), "unknown_session")
		wantFailure(t, agent.Call("connect", lab.Args{"host": pane.Host}), "unknown_host")
		wantFailure(t, agent.Call("connect", lab.Args{"host": lab.Tmux, "proxy_jump": pane.Host}), "unknown_host")
		wantFailure(t, oneShot(agent, pane.Host, "true"), "unknown_host")
	}
}
