package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tandem/test/lab"
)

func TestEverythingIsOnRecord(t *testing.T) {
	l := newLab(t, `deny_patterns = ["never"]`)
	term, agent := l.Attach(lab.Tmux), l.Agent("claude")
	term.Await("ready")
	pane := l.Status().Panes[0].ID
	term.Enter("mkdir build")
	lab.Eventually(t, "the operator's line to run", func() bool { return l.Exists("build") })
	// A command finds its own start in the log.
	wantDone(t, agent.Exec(pane, "grep -c 'start.*grep -c' "+linkToLog(t, l)), 0, "1\n")
	agent.Exec(pane, "echo never \x1b[2J")
	for _, key := range []string{"n", "y"} {
		call := agent.StartExec(pane, "rm -r build")
		term.Decide(key)
		call.Result()
	}
	agent.Must("SshExec", lab.Args{"connection_id": lab.Plain, "command": "false"})

	var got []string
	for line := range strings.Lines(l.Run("log", "--json").Stdout) {
		var e struct {
			Event, Who, Host, Dir, Text, Class, Outcome string
			DecidedBy                                   string `json:"decided_by"`
		}
		if err := json.Unmarshal([]byte(line), &e); err != nil || e.Event != "look" && e.Dir != l.Remote {
			t.Fatal(err, line)
		}
		outcome, _, _ := strings.Cut(e.Outcome, ":")
		got = append(got, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %.4s %s %s %s", e.Event, e.Who, e.Host, e.Text, e.Class, e.DecidedBy, outcome)), " "))
	}
	wantEqual(t, "the log", strings.Join(got, "\n"), `start operator web mkdi
end operator web mkdi exit 0
start claude web grep read policy
end claude web grep read policy exit 0
refused claude web echo read policy command_rejected
asked claude web rm - risky
refused claude web rm - risky operator denied
asked claude web rm - risky
start claude web rm - risky operator
end claude web rm - risky operator exit 0
start claude plain fals read policy
end claude plain fals read policy exit 1`)

	printed := l.Run("log", "--host", "web", "--agent", "claude", "--since", "1h").Stdout
	wantText(t, printed, "echo never", "rm -r build")
	wantNoText(t, printed, "\x1b", "mkdir", "false")
	wantEqual(t, "verify", l.Run("log", "--verify").Exit, 0)

	l.Run("stop")
	wantText(t, l.Run("replay", "--speed", "1000", pane).Stdout, "mkdir build", "rm -r build")
	path := filepath.Join(l.Hub, "audit.jsonl")
	l.Write(path, strings.Replace(l.Read(path), "rm -r build", "ls -l build", 1))
	ran := l.Run("log", "--verify")
	wantEqual(t, "verify", ran.Exit, 1)
	wantText(t, ran.Stdout+ran.Stderr, "line 6")
}

// linkToLog gives the audit log a name that an agent may read unasked.
func linkToLog(t *testing.T, l *lab.Lab) string {
	t.Helper()
	if err := os.Symlink(filepath.Join(l.Hub, "audit.jsonl"), l.Path("log")); err != nil {
		t.Fatal(err)
	}
	return "log"
}

func TestNothingRunsThatCannotBeRecorded(t *testing.T) {
	l := newLab(t, auto)
	agent := l.Agent("claude")
	pane := agent.Connect(lab.Plain)
	path := filepath.Join(l.Hub, "audit.jsonl")
	if err := os.Rename(path, path+".moved"); err != nil {
		t.Fatal(err)
	}
	l.Write(path+"/in the way", "")
	wantFailure(t, agent.Exec(pane, "touch ran"), "audit_failed")
	wantFailure(t, agent.Call("send_input", lab.Args{"session_id": pane, "input": "touch ran\n"}), "audit_failed")
	wantFailure(t, agent.Call("SshExec", lab.Args{"connection_id": lab.Plain, "command": "touch ran"}), "audit_failed")
	if err := os.RemoveAll(path); err != nil {
		t.Fatal(err)
	}
	wantDone(t, agent.Exec(pane, "ls"), 0, "")
}
