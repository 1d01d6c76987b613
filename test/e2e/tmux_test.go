package e2e

import (
	"fmt"
	"strings"
	"testing"

	"tandem/test/lab"
)

// A client that leaves just as another connects crashes tmux. The soak's cuts meet that moment about
// once in a hundred; this looks at what prevents it.
func TestNoClientCanLeaveWhileAnotherConnects(t *testing.T) {
	l := newLab(t, "")
	// The host's tmux notes the state of its clients before it becomes one.
	l.Write("bin/tmux", fmt.Sprintf(`#!/bin/sh
case $2 in -C) for pid in $(%[1]s list-clients -F '#{client_pid}'); do
  for _ in 1 2 3 4 5 6 7 8 9; do state=$(ps -o state= -p "$pid"); [ "$state" != T ] || break; done
  printf %%s "$state"
done 2>/dev/null >> states;; esac
exec %[1]s "$@"
`, lab.Need(t, "tmux")))
	l.AddHost(l.OtherServer("ForceCommand PATH=" + l.Path("bin") + ":$PATH exec /bin/sh " + l.Dir + "/sshd/login").Entry("box"))
	agent := l.Agent("claude")
	panes := []string{agent.Connect("box"), agent.Connect("box")}
	wantEqual(t, "the first client, as the second connects", l.Read("states"), "T")
	pids := strings.Join(strings.Fields(l.Server.Tmux("list-clients", "-F", "#{client_pid}")), ",")
	lab.Eventually(t, "both to go on", func() bool { return l.OpenSSH("ps", "-o", "state=", "-p", pids) == "S\nS\n" })
	for _, pane := range panes {
		wantDone(t, agent.Exec(pane, "echo hi"), 0, "hi\n")
	}
}
