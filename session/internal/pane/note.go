package pane

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"tandem/session/internal/tmux"
	"tandem/session/shell"
)

const (
	// notedText is how much of a command its note has, and anchorSize how much of its echo.
	notedText, anchorSize = 1000, 24
	// noNote replaces a note that is no longer needed.
	noNote = "-"
)

// Origin is the job that a command belongs to.
type Origin struct {
	Job       string `json:"job"`
	Key       string `json:"key"`
	RequestID string `json:"request,omitempty"`
	Subshell  bool   `json:"subshell,omitempty"`
}

// Note goes to tmux with a command's keys. Whoever finds it there knows that they arrived, and has
// what is needed to find the command's end and output, even in another hub.
type Note struct {
	Origin
	Agent   string `json:"agent"`
	Text    string `json:"text"`
	Dir     string `json:"dir"`
	Started int64  `json:"started"`
	// Level and Number are those of the prompt that it was typed at, and PromptLines that prompt's newlines.
	Level       int `json:"level"`
	Number      int `json:"number"`
	PromptLines int `json:"prompt,omitempty"`
	// Anchor is a piece of the echo, which Below more lines of it follow.
	Anchor string `json:"anchor"`
	Below  int    `json:"below,omitempty"`
}

func (p *Pane) noteOf(e Exec) Note {
	n := Note{
		Origin: e.Origin, Agent: e.Agent, Text: e.Text, Dir: e.Place.Dir, Started: time.Now().UnixMilli(),
		Level: e.Place.level, Number: p.shells[len(p.shells)-1].number, PromptLines: p.promptLines,
	}
	if len(n.Text) > notedText {
		n.Text = strings.ToValidUTF8(n.Text[:notedText], "") + "…"
	}
	lines := strings.Split(e.Script.Shown, "\n")
	for i, line := range lines {
		piece := strings.TrimSpace(line[max(strings.LastIndexByte(line, '\t')+1, len(line)-anchorSize):])
		if piece = strings.ToValidUTF8(piece, ""); len(piece) > len(n.Anchor) {
			n.Anchor, n.Below = piece, len(lines)-1-i
		}
	}
	return n
}

func (n Note) encode() string {
	data, _ := json.Marshal(n)
	return base64.StdEncoding.EncodeToString(data)
}

// NoteIn returns the note that tmux has, if there is one.
func NoteIn(c tmux.Capture) (n Note, found bool) {
	data, err := base64.StdEncoding.DecodeString(c.Note)
	return n, err == nil && json.Unmarshal(data, &n) == nil && n.Job != "" && n.Agent != Operator && n.Below >= 0 && n.PromptLines >= 0
}

// Inherit makes the command of an earlier hub the one that runs, until Resume finds what became of it.
func (p *Pane) Inherit(n Note, output io.Writer) *Run {
	p.lock()
	defer p.unlock()
	run := &Run{output: output, note: n}
	state := p.state
	p.typist, p.noted = n.Agent, n.Job
	p.start(run, n.Text)
	p.state, run.Dir, run.Started = state, n.Dir, time.UnixMilli(n.Started)
	return run
}

// DropNote takes a job's note out of tmux, once its agent has had the result.
func (p *Pane) DropNote(job string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.noted == job && p.state != Reconnecting {
		p.noted = ""
		p.out.writeNoted("", noNote)
	}
}

// outputIn finds the command's output in a capture. Its last line is unfinished. whole says that
// its start is there.
func (n Note) outputIn(c tmux.Capture, ended bool) (lines []string, whole bool) {
	// The same command may have run before, and its output may quote it. Rows tell them apart.
	echo, distance, below := -1, 0, len(c.Lines)
	for i, row := 0, 0; i < len(c.Lines); i++ {
		away := max(row-c.NoteRow, c.NoteRow-row)
		if strings.Contains(c.Lines[i], n.Anchor) && (echo < 0 || away < distance) {
			echo, distance = i, away
		}
		if row > c.NoteRow {
			below = min(below, i)
		}
		row += max((ansi.StringWidth(c.Lines[i])+c.Cols-1)/max(c.Cols, 1), 1)
	}
	prompt := ""
	switch {
	case echo >= 0:
		lines, whole = c.Lines[min(echo+n.Below+1, len(c.Lines)):], true
		prompt = c.Lines[echo]
	case c.Trimmed || below == len(c.Lines):
		lines = c.Lines
	default:
		lines = c.Lines[below:]
	}
	if len(lines) == 0 {
		return []string{""}, whole
	}
	last := lines[len(lines)-1]
	kept := make([]string, len(lines)-1, len(lines))
	for i := range kept {
		kept[i] = strings.TrimRight(lines[i], " ")
	}
	if ended && last != "" {
		kept, last = kept[:max(len(kept)-n.PromptLines, 0)], beforePrompt(last, prompt)
	}
	return append(kept, last), whole
}

// beforePrompt returns the output that a new prompt has on its left, if it is like the one in an echo.
func beforePrompt(line, echo string) string {
	for i := range line {
		if rest := line[i:]; strings.HasPrefix(echo, rest) && shell.IsPrompt(rest) {
			return line[:i]
		}
	}
	return ""
}
