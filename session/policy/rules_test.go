package policy

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tandem/session/config"
	"tandem/session/risk"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// save replaces a file, as an editor does.
func save(t rapid.TB, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path+".new", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".new", path); err != nil {
		t.Fatal(err)
	}
}

// opened returns a store with these files, in a home of its own.
func opened(t *testing.T, configText, securityText string) *Store {
	t.Setenv("HOME", t.TempDir())
	dir := t.TempDir()
	save(t, dir, config.FileName, configText)
	if securityText != "" {
		save(t, dir, securityFile, securityText)
	}
	return Open(dir)
}

// decide judges a script whose lines each begin with the name of their class.
func decide(r Rules, script string) Decision {
	var j risk.Judgement
	for i, line := range strings.Split(script, "\n") {
		part := risk.Part{Text: line, Line: i + 1, Reason: "is " + line, Rule: "rule", Simple: !strings.Contains(line, "$")}
		for !strings.HasPrefix(line, part.Class.String()) {
			part.Class++
		}
		j.Class, j.Parts = max(j.Class, part.Class), append(j.Parts, part)
	}
	return r.Decide(script, j)
}

func TestModesAgainstClasses(t *testing.T) {
	for mode, want := range map[string]string{
		"readonly": "[refuse refuse refuse refuse]", "strict": "[run ask ask refuse]", "ask": "[run run ask refuse]", "auto": "[run run run refuse]",
	} {
		r := opened(t, fmt.Sprintf("mode = %q", mode), "").Rules("web", Limits{})
		var got []Verdict
		for _, class := range []string{"read", "change", "risky", "fatal"} {
			got = append(got, decide(r, class).Verdict)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: %v", mode, got)
		}
	}
}

func TestTheOrderOfRules(t *testing.T) {
	s := opened(t, `
deny_patterns = ["^change no$", "secret"]
allow_patterns = ["(risky|fatal) ok.*"]
hosts.frozen.mode = "readonly"`, `{"web": {"deny_commands": ["Reboot"]}, "listed": {"allow_commands": ["GIT"]}}`)
	for _, c := range []struct{ host, script, want string }{
		{"web", "read\nfatal ok secret", "refuse builtin_deny rule 2"},
		{"web", "read\nrisky ok secret", "refuse custom_deny secret 2"},
		{"web", "read\nchange no\nread", "refuse custom_deny ^change no$ 2"},
		{"web", "read\nread REBOOT", "refuse custom_deny Reboot 2"},
		{"frozen", "read secret", "refuse custom_deny secret 1"},
		{"frozen", "risky ok", "refuse readonly readonly 0"},
		{"listed", "read git\nrisky ok", "refuse custom_deny allow_commands 2"},
		{"listed", "risky git", "ask   0"},
		{"listed", "change git", "run   0"},
		{"web", "risky ok", "run   0"},
		{"web", "risky ok $X", "ask   0"},
		{"web", "risky but risky ok", "ask   0"},
		{"web", "risky ok\nrisky too", "ask   0"},
	} {
		d := decide(s.Rules(c.host, Limits{}), c.script)
		if got := fmt.Sprintf("%s %s %s %d", d.Verdict, d.Refusal, d.Rule, d.Line); got != c.want {
			t.Errorf("%q on %s: %s", c.script, c.host, got)
		}
	}
}

func TestARequestGivesItsWorstReasonFirst(t *testing.T) {
	d := decide(opened(t, "", "").Rules("local", Limits{}), "read\nchange a\nrisky b\nchange a")
	if !slices.Equal(d.Reasons, []string{"is risky b", "is change a"}) || len(d.Parts) != 3 {
		t.Errorf("%+v", d)
	}
}

func TestLimitsFromTheEnvironment(t *testing.T) {
	s := opened(t, "", `{"lifted": {"readonly": false}}`)
	for value, want := range map[string]config.Mode{"true": config.ReadOnly, "ture": config.ReadOnly, "Off": config.Ask, "": config.Ask} {
		l := LimitsOf([]string{"MCP_SSH_READONLY= " + value})
		if got := s.Rules("web", l).Mode(); got != want || s.Rules("lifted", l).Mode() != config.Ask {
			t.Errorf("MCP_SSH_READONLY=%s: %s", value, got)
		}
	}
	l := LimitsOf([]string{"MCP_SSH_ALLOWED_HOSTS=web, db,", "MCP_SSH_DENYLIST_COMMANDS=a=b, ,drop"})
	if !l.Reaches("db") || l.Reaches("we") || l.Reaches("") || !(Limits{}).Reaches("any") {
		t.Errorf("%+v reaches the wrong hosts", l)
	}
	for script, want := range map[string]Verdict{"read a=b": Refuse, "read DROP": Refuse, "read a": Run} {
		if got := decide(s.Rules("web", l), script).Verdict; got != want {
			t.Errorf("%s: %s", script, got)
		}
	}
}
