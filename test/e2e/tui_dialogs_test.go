package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tandem/test/lab"
)

// reviewLab has an operator and an agent on one pane.
func reviewLab(t *testing.T, config string) (c cockpit, agent *lab.Agent, pane string) {
	t.Helper()
	l := tuiLab(t, config)
	c, agent = newCockpit(t, l, 80, 24), l.Agent("claude")
	pane = agent.Connect(lab.Plain)
	c.Await(`1 plain.* ready`)
	c.do("1")
	c.awaitFocus(1)
	return c, agent, pane
}

func TestReviewShowsTheRiskAndWhatItHits(t *testing.T) {
	c, agent, pane := reviewLab(t, "")
	c.l.Write("old/a/one", "12345")
	c.l.Write("old/two", "12345")
	call := agent.StartExec(pane, "echo start && rm -r ./old ./missing$NOTHING")
	c.Review()
	screen := c.Await(`(?s)2 files.*is empty`)
	wantText(t, screen, "claude", "plain", "deploy", c.l.Remote, "Why", "delete", "$NOTHING is empty")
	underlined := regexp.MustCompile(`\x1b\[(?:\d+;)*4m(?:\x1b\[[\d;]*m)*([^\x1b]+)`).FindStringSubmatch(c.styled())
	if underlined == nil || underlined[1] != "rm -r ./old ./missing$NOTHING" {
		t.Fatalf("the marked part is %q", underlined)
	}
	c.Press("r")
	c.Enter("keep those")
	wantFailure(t, call.Result(), "denied", "keep those")
	wantEqual(t, "old is there", c.l.Exists("old"), true)
}

func TestRequestRingsAndTakesNoKey(t *testing.T) {
	c, agent, _ := reviewLab(t, `mode = "strict"`)
	written := c.tap()
	call := agent.StartExec(lab.Tmux, "touch asked")
	c.Await("APPROVAL 1")
	c.awaitWritten(written, "a request waits for you")
	c.awaitFormat("#{window_bell_flag}", "1")
	c.Enter("echo yyy")
	c.Await(`┃yyy `)

	// Neither keys that come with the opening, nor Enter, nor a paste approve.
	c.raw("\aay")
	c.Await("Review")
	c.Press("Enter")
	c.paste("y")
	c.escape("Review")
	wantEqual(t, "requests", c.l.Status().Requests, 1)
	c.Decide("y")
	wantDone(t, call.Result(), 0, "")
}

func TestEditRunsTheOperatorsLine(t *testing.T) {
	c, agent, pane := reviewLab(t, `mode = "strict"`)
	call := agent.StartExec(pane, "touch theirs")
	c.Review()
	c.Press("e", "Enter")
	c.Await("nothing was changed")
	c.Press("e", "C-w")
	c.Enter("mine")
	r := call.Result()
	if !r.Edited || r.Command != "touch mine" || !c.l.Exists("mine") || c.l.Exists("theirs") {
		t.Fatalf("want the edit run and reported, got %v", r)
	}
}

func TestWholeOfALongRequestCanBeRead(t *testing.T) {
	c, agent, pane := reviewLab(t, `mode = "strict"`)
	var script strings.Builder
	for i := range 60 {
		fmt.Fprintf(&script, "touch file-%d-\n", i)
	}
	agent.StartExec(pane, script.String()+"touch "+strings.Repeat("n", 100)+"-last")
	seen := c.Review()
	for more := regexp.MustCompile(`↓ \d+ more`); more.MatchString(c.Screen()); {
		left := more.FindString(c.Screen())
		c.Press("NPage")
		seen += c.AwaitGone(left)
	}
	for i := range 60 {
		wantText(t, seen, fmt.Sprintf("touch file-%d-", i))
	}
	wantText(t, seen, "n-last")
}

func TestGrantLastsUntilItIsRevoked(t *testing.T) {
	c, agent, pane := reviewLab(t, `mode = "strict"`)
	call := agent.StartExec(pane, "touch again")
	c.Decide("s")
	wantDone(t, call.Result(), 0, "")
	wantDone(t, agent.Exec(pane, "touch again"), 0, "")
	c.do("g")
	c.Await(`(?s)┏ Grants.*claude on plain.*touch again`)
	c.Press("x")
	c.Await("No grants")
	c.Press("q")
	call = agent.StartExec(pane, "touch again")
	c.Decide("n")
	wantFailure(t, call.Result(), "denied")
}

func TestFirstAnswerWins(t *testing.T) {
	c, agent, pane := reviewLab(t, `mode = "strict"`)
	first := agent.StartExec(pane, "touch first")
	c.Review()
	second := agent.StartExec(lab.Tmux, "touch second")
	c.Await("Review 1 of 2")
	other := newCockpit(t, c.l, 100, 30)
	other.Decide("n")
	wantFailure(t, first.Result(), "denied")

	// The dialog does not turn into the next request under the operator's finger.
	c.Await("no longer waits")
	c.Press("y")
	c.escape("no longer waits")
	wantText(t, c.Decide("y"), "touch second")
	wantDone(t, second.Result(), 0, "")
}

func TestPasswordIsMaskedAndGoesToItsPromptAlone(t *testing.T) {
	c, agent, pane := reviewLab(t, auto)
	const ask = `read -rsp 'Password: ' reply; printf '\ngot %s\n' "${#reply}"`
	r := agent.Exec(pane, ask)
	wantEqual(t, "waiting_for", r.WaitingFor, "password")
	c.Open("PASSWORD", "┏ Password")
	written := c.tap()
	c.Type("sesame")
	c.paste("-street\n")
	c.Await(`› •{13} `)
	c.Press("Enter")
	wantText(t, agent.Collect(r.JobID).Output, "got 13\n")
	wantNoText(t, written()+c.l.Read(filepath.Join(c.l.Hub, "audit.jsonl")), "sesame")

	// The rest of a password whose prompt has gone reaches no shell.
	agent.Exec(pane, ask)
	c.Open("PASSWORD", "┏ Password")
	c.Type("ses")
	agent.Must("interrupt", lab.Args{"session_id": pane})
	c.Await("no longer waits")
	c.Enter("ame")
	c.AwaitGone("no longer waits")
	agent.Output(pane, "true")
	wantNoText(t, agent.Screen(pane), "ses", "ame")
}

func TestQuestionIsAnsweredOrDeclined(t *testing.T) {
	c, agent, _ := reviewLab(t, auto)
	call := agent.Start("ask_operator", lab.Args{"message": "Which release?"})
	wantText(t, c.Open("QUESTION", "┏ Question"), "claude", "Which release?")
	c.Enter("the newest")
	wantEqual(t, "the answer", call.Result().Answer, "the newest")
	call = agent.Start("ask_operator", lab.Args{"message": "Sure?"})
	c.Open("QUESTION.*Sure", "┏ Question")
	c.Press("C-c")
	wantFailure(t, call.Result(), "denied")
}

func TestOperatorTrustsAHostKey(t *testing.T) {
	l := tuiLab(t, "")
	l.Write(l.Server.KnownHosts, "")
	c := newCockpit(t, l, 80, 24, lab.Plain)
	c.Await("The login waits for you")
	wantText(t, c.Open("HOST KEY", "Unknown host key"), "SHA256:")
	c.Press("y")
	c.Await(`┏ 1 plain.* ready`)
}

func TestModeIsChangedInTheTUI(t *testing.T) {
	c, agent, pane := reviewLab(t, auto)
	c.do("m")
	c.Await(`(?s)Mode of plain.*› auto .* now`)
	c.Press("g", "Enter")
	c.Await(`● plain +readonly`)
	wantFailure(t, agent.Exec(pane, "touch file"), "readonly")
}

func TestLockedAgentIsUnlocked(t *testing.T) {
	c, agent, pane := reviewLab(t, auto+"\nabuse_limit = 2\ndeny_patterns = ['forbidden']")
	for range 3 {
		agent.Exec(pane, "echo forbidden")
	}
	wantFailure(t, agent.Exec(pane, "echo free"), "abuse_lock")
	c.Await(`LOCKED +claude`)
	c.do("u")
	c.Await("locked for too many refusals")
	c.Press("u")
	c.AwaitGone("LOCKED")
	wantDone(t, agent.Exec(pane, "echo free"), 0, "free\n")
}

func TestBrokenConfigIsShownUntilMended(t *testing.T) {
	l := tuiLab(t, "")
	c := newCockpit(t, l, 80, 24)
	l.Configure(`mode = "careful"`)
	c.Await(`PROBLEM 1 +config.toml: line 2`)
	c.do("!")
	c.Await(`(?s)┏ Problems.*config.toml.*careful`)
	c.Press("q")
	l.Configure("")
	c.AwaitGone("PROBLEM")
}
