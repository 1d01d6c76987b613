package tmux

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"tandem/session/internal/conn"
	"tandem/session/shell"
)

// noteOption is the pane's option that holds the note of WriteNoted.
const noteOption = "@tandem_note"

// ErrGone means that the host answers, and has no such session.
var ErrGone = errors.New("the tmux session is gone")

// Target is a session to come back to.
type Target struct {
	Name string `json:"name"`
	// Server is the process id and start time of the server, since the next one gives out the same ids.
	Server  string `json:"server"`
	Session string `json:"session"`
	Pane    string `json:"pane"`
	// Client is the process id of the last control client.
	Client int `json:"client,omitempty"`
}

// show returns a command that prints a format for the pane.
func (t Target) show(format string) string {
	return "tmux -u display-message -p -t " + shell.Quote(t.Pane) + " '" + format + "' 2>/dev/null"
}

// check returns a script that exits unless the pane is still there, under whatever name.
func (t Target) check() string {
	return fmt.Sprintf("[ \"$(%s)\" = %s ] || exit %d\n", t.show("#{pid} #{start_time} #{pane_id}"), shell.Quote(t.Server+" "+t.Pane), noSession)
}

// Capture is a pane as tmux had it, just before the first byte that Read returns.
type Capture struct {
	Cols, Rows int
	// Replay draws the history and the screen on a terminal of that size that has been reset.
	Replay []byte
	// Lines is the plain text of the history and the main screen, down to the cursor, with wrapped rows joined.
	Lines []string
	// Trimmed says that the history may have lost its start.
	Trimmed    bool
	Fullscreen bool
	// Pending is the start of a sequence that the next output finishes.
	Pending []byte
	// Path is the last OSC 7. Foreground and Dir are those of the process that has the terminal.
	Path, Foreground, Dir string
	// Note is the last one of WriteNoted, and NoteRow where the cursor was then, counted from the top of the history.
	Note    string
	NoteRow int
}

// Attach connects to a session that exists. The last client is ended first, so that no keys that
// were stuck on their way to it can arrive later.
func (all *Servers) Attach(ctx context.Context, link conn.Link, t Target) (s *Session, c Capture, err error) {
	all.of(link).lost.Store(clientKey(t.Server, t.Client), nil)
	script := t.check() + "session=$(" + t.show("#{session_id}") + ")\n" + becomeClient + `attach-session -t "$session"`
	s, err = all.connect(ctx, link, t.Name, script, func(s *Session) (err error) {
		s.guest, s.id = s.id != t.Session, t.Session
		c, err = s.capture(t.Pane)
		return err
	})
	return s, c, err
}

// modes pairs tmux's flags with the sequences that set them.
var modes = [][2]string{
	{"cursor_flag", ansi.ShowCursor}, {"insert_flag", "\x1b[4h"}, {"keypad_cursor_flag", "\x1b[?1h"}, {"keypad_flag", "\x1b="},
	{"mouse_standard_flag", "\x1b[?1000h"}, {"mouse_button_flag", "\x1b[?1002h"}, {"mouse_all_flag", "\x1b[?1003h"},
	{"mouse_sgr_flag", "\x1b[?1006h"}, {"wrap_flag", "\x1b[?7h"},
}

// capture asks for everything on one line, which tmux runs without reading the pane in between.
func (s *Session) capture(pane string) (Capture, error) {
	format := "#{window_id} #{pane_id} #{pane_width} #{pane_height} #{cursor_x} #{cursor_y} #{alternate_on} " +
		"#{alternate_saved_y} #{scroll_region_upper} #{scroll_region_lower} #{history_size} #{history_limit} "
	for _, mode := range modes {
		format += "#{?" + mode[0] + ",1,0}"
	}
	commands := []string{
		"display-message -p @ '" + format + "'", "display-message -p @ '#{pane_path}'", "display-message -p @ '#{pane_current_command}'",
		"display-message -p @ '#{pane_current_path}'", "display-message -p @ '#{" + noteOption + "}'",
		fmt.Sprintf("capture-pane -peJ @ -S -%d", historyLimit), "capture-pane -peJ @", "capture-pane -peJaq @", "capture-pane -pPC @",
	}
	if err := s.send(strings.ReplaceAll(strings.Join(commands, " ; "), " @", " -t "+string(quote([]byte(pane))))); err != nil {
		return Capture{}, err
	}
	var answers []string
	var c Capture
	var x, y, alternate, savedY, top, bottom, history, limit int
	var flags string
	for i := range commands {
		answer, err := s.reply()
		if err != nil {
			return c, err
		}
		if answers = append(answers, answer); i > 0 {
			continue
		}
		_, err = fmt.Sscan(answer, &s.window, &s.pane, &c.Cols, &c.Rows, &x, &y, &alternate, &savedY, &top, &bottom, &history, &limit, &flags)
		if err != nil || !paneIDs.MatchString(answer) || s.pane != pane || len(flags) != len(modes) {
			return c, ErrGone
		}
	}
	c.Path, c.Foreground, c.Dir, c.Pending = answers[1], answers[2], answers[3], appendDecoded(nil, []byte(answers[8]))
	var noteHistory int
	_, _ = fmt.Sscan(answers[4], &noteHistory, &c.NoteRow, &c.Note)
	// tmux drops a tenth of a full history at once.
	c.NoteRow, c.Trimmed, c.Fullscreen = c.NoteRow+noteHistory-max(history-historyLimit, 0), history >= min(limit-limit/10, historyLimit), alternate == 1

	main, visible := strings.Split(answers[5], "\n"), strings.Split(answers[6], "\n")
	cursorRow := y
	if c.Fullscreen {
		main, cursorRow = append(main[:max(len(main)-len(visible), 0)], strings.Split(answers[7], "\n")...), min(savedY, c.Rows-1)
	}
	// tmux draws lines through the second character set.
	replay := "\x1b)0" + strings.Join(main, "\r\n") + "\x0f" + ansi.ResetStyle
	if c.Fullscreen {
		replay += ansi.CursorPosition(1, cursorRow+1) + ansi.SetModeAltScreenSaveCursor + ansi.CursorHomePosition + strings.Join(visible, "\r\n") + "\x0f" + ansi.ResetStyle
	}
	replay += fmt.Sprintf("\x1b[%d;%dr", top+1, bottom+1) + ansi.CursorPosition(x+1, y+1) + ansi.HideCursor + "\x1b[?7l"
	for i, mode := range modes {
		if flags[i] == '1' {
			replay += mode[1]
		}
	}
	c.Replay = []byte(replay)
	for _, line := range main[:max(len(main)-max(c.Rows-1-cursorRow, 0), 1)] {
		c.Lines = append(c.Lines, shifts.Replace(ansi.Strip(line)))
	}
	return c, nil
}

var shifts = strings.NewReplacer("\x0e", "", "\x0f", "")
