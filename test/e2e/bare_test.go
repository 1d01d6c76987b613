package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"tandem/test/lab"
)

// addBareHost adds a host whose every login has mounts of its own, which setUp changes.
func addBareHost(t *testing.T, l *lab.Lab, alias, setUp string) {
	t.Helper()
	if out, err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", l.Remote).CombinedOutput(); err != nil {
		t.Skipf("this machine gives no private mounts: %v %s", err, out)
	}
	script := filepath.Join(l.Dir, alias+".sh")
	l.Write(script, "set -e\n{\n"+setUp+"\nset +e\n"+l.Read(filepath.Join(l.Dir, "sshd", "login"))+"}\n")
	l.AddHost(l.OtherServer("ForceCommand exec unshare -rm /bin/sh " + script).Entry(alias))
}

func TestHostsWithNowhereToWrite(t *testing.T) {
	const (
		small = `for dir in /tmp /var/tmp; do mount -t tmpfs -o size=4k,nr_inodes=%d none $dir; done; export HOME=/tmp; unset TMUX_TMPDIR;`
		// Like this, bash is the sh of Red Hat 8, which writes here-documents to files.
		oldBash = `mount --bind /bin/bash "$(readlink -f /bin/sh)"; export BASH_COMPAT=50;`
	)
	disks := map[string]string{
		"readonly": fmt.Sprintf(small, 9) + "mount -o remount,ro /tmp; mount -o remount,ro /var/tmp",
		"full":     fmt.Sprintf(small, 2) + "head -c 4096 /dev/zero | tee /var/tmp/all >/tmp/all",
	}
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "dash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			l := lab.New(t, lab.Options{Shell: shell, Config: auto})
			agent := l.Agent("claude")
			for disk, setUp := range disks {
				for host, setUp := range map[string]string{disk: setUp, disk + "-old": oldBash + setUp} {
					addBareHost(t, l, host, setUp)
					opened := agent.Must("connect", lab.Args{"host": host})
					wantText(t, opened.Message, "will not survive")
					wantDone(t, agent.Exec(opened.SessionID, "touch /tmp/new 2>/dev/null"), 1, "")
					wantDone(t, agent.Exec(opened.SessionID, "echo one\nsh -c 'exit 4'"), 4, "one\n")
					wantLogin(t, agent, host)
					wantLogin(t, agent, host)
				}
			}
		})
	}
}

func TestHostWithOnlyBusyBox(t *testing.T) {
	busybox := lab.Need(t, "busybox")
	l := newLab(t, "")
	bin := filepath.Join(l.Dir, "bin")
	l.Write(filepath.Join(bin, ".keep"), "")
	l.OpenSSH("busybox", "--install", "-s", bin)
	l.Write(".profile", "PATH="+bin+"\n")
	addBareHost(t, l, "router", fmt.Sprintf(`mount --bind %s "$(readlink -f /bin/sh)"; export PATH=%s SHELL=/bin/sh`, busybox, bin))
	agent := l.Agent("claude")
	opened := agent.Must("connect", lab.Args{"host": "router"})
	wantEqual(t, "tmux session", opened.TmuxSession, nil)
	wantDone(t, agent.Exec("router", "readlink $(which ls); false"), 1, busybox+"\n")
	long := strings.Repeat("a\tb ", 1000)
	wantDone(t, agent.Exec("router", "echo '"+long+"'"), 0, long+"\n")
	wantLogin(t, agent, "router")
	r := agent.Must("SshExec", lab.Args{"connection_id": "router", "command": "sleep 600 & echo $! > pid; wait", "timeout_ms": 2000})
	wantEqual(t, "timed out", r.TimedOut, true)
	var pid int
	if _, err := fmt.Sscan(l.Read("pid"), &pid); err != nil {
		t.Fatal(err)
	}
	lab.Eventually(t, "the command's child to end", func() bool { return !lab.Alive(pid) })
}

func TestRawHostGetsOnlyWhatIsAskedFor(t *testing.T) {
	l := newLab(t, auto+"\n[hosts.switch]\nshell = 'raw'")
	heard, device := filepath.Join(l.Dir, "heard"), filepath.Join(l.Dir, "device")
	l.Write(device, `echo "login [$SSH_ORIGINAL_COMMAND]" >>`+heard+`; stty raw -echo; printf 'sw1> '; exec cat >>`+heard)
	l.AddHost(l.OtherServer("ForceCommand exec /bin/sh " + device).Entry("switch"))
	agent := l.Agent("claude")
	l.Attach()
	pane := agent.Connect("switch")
	agent.AwaitScreen(pane, "sw1>")
	wantEqual(t, "alive", agent.Must("connection_status", lab.Args{"session_id": pane}).Alive, true)
	wantEqual(t, "exit", agent.Exec(pane, "show version").Exit(), lab.NoExit)
	wantFailure(t, oneShot(agent, "switch", "true"), "invalid_arguments")
	agent.Type(pane, "?")
	lab.Eventually(t, "the last key", func() bool { return strings.HasSuffix(l.Read(heard), "?") })
	agent.Must("disconnect", lab.Args{"session_id": pane})
	wantEqual(t, "what the device got", l.Read(heard), "login []\nshow version\r?")
}

func TestReconnectionAsksOnlyWhenWanted(t *testing.T) {
	l := newLab(t, auto)
	attempts := make(chan struct{}, 100)
	front := l.Front(&ssh.ServerConfig{
		PasswordCallback: func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) { return nil, nil },
		NoClientAuth:     true,
		NoClientAuthCallback: func(ssh.ConnMetadata) (*ssh.Permissions, error) {
			attempts <- struct{}{}
			return nil, ssh.ErrNoAuth
		},
	})
	l.AddHost(front.EntryWith("guarded"))
	agent, term := l.Agent("claude"), l.Attach()
	call := agent.StartExec("guarded", "cd /usr")
	answerLogin(term, "password:", "any")
	wantDone(t, call.Result(), 0, "")

	l.KillHub()
	term = l.Attach()
	term.Await("press a key")
	wantEqual(t, "requests", l.Status().Requests, 0)
	call = agent.Start("wait_for", lab.Args{"session_id": "guarded"})
	answerLogin(term, "password:", "any")
	wantEqual(t, "matched", call.Result().Matched, true)
	wantDone(t, agent.Exec("guarded", "pwd"), 0, "/usr\n")
	wantEqual(t, "logins begun", len(attempts), 3)
}
