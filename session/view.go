package session

import (
	"context"
	"regexp"
	"strings"
	"time"

	"tandem/session/internal/pane"
	"tandem/session/internal/tmux"
	"tandem/session/job"
)

const (
	// probeTime is how long a host is given to show that it is there.
	probeTime = 5 * time.Second
	// toldText is how much of another's command an agent is told.
	toldText = 1000
)

// Look is the step of reading a pane.
type Look struct {
	Where
	// EvenClosed accepts a pane that has closed. Existing opens none.
	EvenClosed, Existing bool

	lp *livePane
}

func (s *Look) prepare(ctx context.Context, p *Permit) ([]claim, error) {
	lp, alias, err := p.agent.find(s.Where)
	if err == nil && s.Existing {
		lp, err = p.agent.findOpen(s.Where)
	}
	if err != nil {
		return nil, err
	}
	if err := p.about(subject{host: alias}); err != nil {
		return nil, err
	}
	switch s.lp = lp; {
	case lp != nil && lp.Info().State == pane.Reconnecting:
		// What it last showed can be read all the same.
		if lp.want(); lp.restored.Load() {
			_ = p.awaitLogin(ctx, lp, false)
		}
	case lp == nil || lp.open() || !s.EvenClosed:
		s.lp, _, err = p.ensure(ctx, lp, opening{host: alias}, false)
	}
	return nil, err
}

// Look gives the pane to read.
func (p *Permit) Look(s *Look) (Pane, error) { return Pane{p.agent, s.lp}, p.take(s) }

// Pane is a pane as an agent may see it, with secrets masked. Nothing can be typed through it.
type Pane struct {
	agent *Agent
	lp    *livePane
}

func (v Pane) mask(text string) string { return v.agent.masker(v.lp.host)(text) }

// Info describes the pane.
func (v Pane) Info() PaneInfo {
	info := v.lp.info()
	info.Command = v.mask(info.Command)
	return info
}

// Fingerprint is that of the host's key, or empty.
func (v Pane) Fingerprint() string { return v.lp.wired.Load().link.Fingerprint() }

// Cursor is a cell of the screen, counted from 0.
type Cursor struct {
	X int `json:"x"`
	Y int `json:"y"`
}

// Screen is what a pane shows, without its last rows where they are blank.
type Screen struct {
	Text       string
	Cols, Rows int
	Cursor     Cursor
}

// Screen returns what the pane shows now.
func (v Pane) Screen() Screen {
	rows, wrapped, cursor := v.lp.Screen.Plain()
	s := Screen{Cursor: Cursor{cursor.X, cursor.Y}}
	s.Cols, s.Rows = v.lp.Screen.Size()
	if v.agent.rules(v.lp.host).Redact() {
		rows = v.agent.hub.redactor.Rows(rows, wrapped)
	}
	s.Text = strings.TrimRight(strings.Join(rows, "\n"), "\n")
	return s
}

// Scrollback returns all the lines that the pane still has.
func (v Pane) Scrollback() job.Text {
	lines, dropped := v.lp.Screen.Lines()
	return job.TextOf(lines, dropped, v.agent.masker(v.lp.host))
}

// Others is what others ran in a pane since the agent was last told.
type Others struct {
	Operator []OthersCommand `json:"operator_activity,omitempty"`
	Agents   []OthersCommand `json:"agent_activity,omitempty"`
	// Omitted counts earlier commands that are no longer remembered.
	Omitted int `json:"activity_omitted,omitempty"`
	// NewShell says why the pane's shell was replaced, if it was.
	NewShell string `json:"new_shell,omitempty"`
}

// OthersCommand is one of them. Dir is where it left the shell, or while it runs, where it started.
type OthersCommand struct {
	Agent   string `json:"agent,omitempty"`
	Command string `json:"command"`
	Exit    *int   `json:"exit_code"`
	Dir     string `json:"cwd,omitempty"`
	Running bool   `json:"running,omitempty"`
	// Inside is the command whose shell it was typed into, if that shell had no hooks.
	Inside string `json:"inside,omitempty"`
}

// Others tells of each command once while it runs, and once when it has ended.
func (v Pane) Others() Others {
	others := v.othersMarked()
	h, id := v.agent.hub, v.agent.id
	others.NewShell = v.lp.newShell(id.name)
	h.mu.Lock()
	seen := id.seenInside[v.lp.id]
	h.mu.Unlock()
	commands := v.lp.InsideSince(seen)
	for _, c := range commands {
		others.Operator = append(others.Operator, OthersCommand{Command: clip(v.mask(c.Text)), Inside: clip(v.mask(c.Inside))})
	}
	if len(commands) > 0 && v.lp.open() {
		h.mu.Lock()
		id.seenInside[v.lp.id] = commands[len(commands)-1].Seq
		h.mu.Unlock()
	}
	return others
}

func (v Pane) othersMarked() Others {
	h, id := v.agent.hub, v.agent.id
	h.mu.Lock()
	seen := id.seen[v.lp.id]
	h.mu.Unlock()
	var others Others
	commands := v.lp.Since(seen / 2)
	if len(commands) == 0 {
		return others
	}
	others.Omitted = commands[0].Seq - 1 - seen/2
	latest := seen
	for _, c := range commands {
		told := OthersCommand{Agent: c.Agent, Exit: c.Exit, Dir: c.After, Running: !c.Done || c.Nested}
		if latest = 2 * c.Seq; !c.Done {
			latest, told.Dir = latest-1, c.Dir
		}
		if latest <= seen || c.Agent == id.name {
			continue
		}
		if told.Command = clip(v.mask(c.Text)); c.Agent == pane.Operator {
			others.Operator = append(others.Operator, told)
		} else {
			others.Agents = append(others.Agents, told)
		}
	}
	if v.lp.open() {
		h.mu.Lock()
		id.seen[v.lp.id] = max(id.seen[v.lp.id], latest)
		h.mu.Unlock()
	}
	return others
}

func clip(text string) string {
	if len(text) <= toldText {
		return text
	}
	return strings.ToValidUTF8(text[:toldText], "") + "…"
}

// Await waits until the output matches a pattern or, with none, until the shell is at its prompt.
// The output counts from the start of the latest command, or an agent's last keys.
func (v Pane) Await(ctx context.Context, pattern *regexp.Regexp) (matched bool, output job.Text, err error) {
	var all, unread job.Output
	defer v.lp.Tap(&all, pattern != nil)()
	if pattern == nil {
		matched = v.lp.AwaitReady(ctx, false) == nil
	} else {
		defer v.lp.Tap(&unread, true)()
		matched = v.awaitMatch(ctx, pattern, &unread)
	}
	if !matched {
		err = v.lp.failure()
	}
	return matched, all.Text(v.mask), err
}

// LastExit returns the status of the agent's own last command, if nothing has run since. An agent
// that is told has had its result.
func (v Pane) LastExit() *int {
	if info := v.lp.Info(); info.Last.Agent == v.agent.id.name {
		return v.agent.exitSince(v.lp, info.Finished-1)
	}
	return nil
}

// awaitMatch matches masked text, or a pattern could spell a secret out letter by letter.
func (v Pane) awaitMatch(ctx context.Context, pattern *regexp.Regexp, unread *job.Output) bool {
	const overlap = 8 << 10
	var before string
	for {
		next, open := v.lp.Next(), v.lp.open()
		finished, unfinished := unread.Drain()
		before += finished
		if pattern.MatchString(v.mask(before + unfinished)) {
			return true
		}
		if cut := len(before) - overlap; cut > 0 {
			before = before[cut+strings.IndexByte(before[cut:], '\n')+1:]
		}
		if !open {
			return false
		}
		select {
		case <-next:
		case <-ctx.Done():
			return false
		}
	}
}

// Probe asks the host whether the pane's link and its tmux session are there.
func (v Pane) Probe(ctx context.Context) (alive, tmuxExists bool) {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	w := v.lp.wired.Load()
	if w == nil || w.link == nil || w.link.Ping(ctx) != nil {
		return false, false
	}
	if w.tmux != nil {
		_, err := tmux.Probe(ctx, w.link, w.target)
		tmuxExists = err == nil
	}
	return v.lp.open() && !v.lp.awaitsLink() && (w.tmux == nil || tmuxExists), tmuxExists
}
