// Package screen owns a pane's terminal: what its output draws, the scrollback, and the bytes that
// keys, pastes and the mouse become.
package screen

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

const esc = 0x1b

func clamp(n, low, high int) int { return max(low, min(n, high)) }

// Modes are what the program has asked of the terminal.
type Modes struct {
	AltScreen, BracketedPaste, AppCursor, Mouse, Focus bool

	appKeypad, newline, sgrMouse bool
	tracking, otherKeys          int
}

// CursorShape is how the cursor is drawn.
type CursorShape int

// The cursor's shapes.
const (
	CursorBlock CursorShape = iota
	CursorUnderline
	CursorBar
)

// Cursor is the cursor's cell and look.
type Cursor struct {
	X, Y           int
	Visible, Blink bool
	Shape          CursorShape
}

// Tag says who typed a command.
type Tag struct {
	Who   string
	Agent bool
}

// Frame is the visible screen.
type Frame struct {
	Rows   []string
	Tags   []*Tag
	Cursor Cursor
}

// Row is a row of the history.
type Row struct {
	Styled, Plain string
	Wrapped       bool
	Tag           *Tag
}

// Screen is a terminal, safe for concurrent use.
type Screen struct {
	version atomic.Uint64
	mu      sync.Mutex
	vt      *vt.Emulator
	modes   Modes
	input   uv.Position
	tags    map[int]*Tag
}

// New returns a blank screen.
func New(cols, rows int, reply func([]byte)) *Screen {
	s := &Screen{vt: vt.NewEmulator(max(cols, 1), max(rows, 1)), tags: map[int]*Tag{}, input: uv.Pos(0, -1)}
	set := func(on bool) func(ansi.Mode) {
		return func(m ansi.Mode) {
			switch n := m.Mode(); n {
			case 1:
				s.modes.AppCursor = on
			case 2004:
				s.modes.BracketedPaste = on
			case 1004:
				s.modes.Focus = on
			case 1006:
				s.modes.sgrMouse = on
			case mousePresses, mouseClicks, mouseDrags, mouseMoves:
				s.modes.Mouse, s.modes.tracking = on, 0
				if on {
					s.modes.tracking = n
				}
			}
		}
	}
	s.vt.SetCallbacks(vt.Callbacks{EnableMode: set(true), DisableMode: set(false), AltScreen: func(on bool) { s.modes.AltScreen = on }})
	go func() {
		for buf := make([]byte, 256); ; {
			n, err := s.vt.Read(buf)
			if err != nil {
				return
			}
			if reply != nil {
				reply(slices.Clone(buf[:n]))
			}
		}
	}()
	return s
}

func (s *Screen) lock() func() { s.mu.Lock(); return s.mu.Unlock }

// Write takes a program's output.
func (s *Screen) Write(p []byte) {
	defer s.lock()()
	defer func() { _ = recover() }()
	s.version.Add(1)
	_, _ = s.vt.Write(p)
}

// Resize sets the size.
func (s *Screen) Resize(cols, rows int) {
	defer s.lock()()
	s.version.Add(1)
	s.vt.Resize(max(cols, 1), max(rows, 1))
}

// Size returns the size.
func (s *Screen) Size() (cols, rows int) { defer s.lock()(); return s.vt.Width(), s.vt.Height() }

// Close ends the answers to queries.
func (s *Screen) Close() { _ = s.vt.InputPipe().(interface{ Close() error }).Close() }

// Version changes with every change.
func (s *Screen) Version() uint64 { return s.version.Load() }

// Modes returns the modes.
func (s *Screen) Modes() Modes { defer s.lock()(); return s.modes }

func (s *Screen) line(y int) uv.Line {
	var line uv.Line
	if y < s.vt.ScrollbackLen() {
		line = slices.Clone(s.vt.Scrollback().Line(y))
	} else {
		for x := range s.vt.Width() {
			line = append(line, *s.vt.CellAt(x, y-s.vt.ScrollbackLen()))
		}
	}
	for x := range line {
		line[x].Link = uv.Link{}
	}
	return line
}

func (s *Screen) rows(from int) (rows []Row) {
	for y := from; y < s.vt.ScrollbackLen()+s.vt.Height(); y++ {
		line := s.line(y)
		rows = append(rows, Row{Styled: line.Render(), Plain: strings.TrimRight(line.String(), " "), Tag: s.tags[y]})
	}
	return rows
}

func (s *Screen) cursor() Cursor {
	at := s.vt.CursorPosition()
	shape, blink := s.vt.CursorStyle()
	return Cursor{at.X, at.Y, !s.vt.CursorHidden(), blink, CursorShape(shape)}
}

// Frame returns the visible screen.
func (s *Screen) Frame() Frame {
	defer s.lock()()
	f := Frame{Cursor: s.cursor()}
	for _, row := range s.rows(s.vt.ScrollbackLen()) {
		f.Rows, f.Tags = append(f.Rows, row.Styled), append(f.Tags, row.Tag)
	}
	return f
}

// Plain returns the visible text.
func (s *Screen) Plain() (rows []string, wrapped []bool, cursor Cursor) {
	defer s.lock()()
	for _, row := range s.rows(s.vt.ScrollbackLen()) {
		rows, wrapped = append(rows, row.Plain), append(wrapped, row.Wrapped)
	}
	return rows, wrapped, s.cursor()
}

// Text returns the visible rows.
func (s *Screen) Text() []string { rows, _, _ := s.Plain(); return rows }

// Wrapped says which rows continue on the next.
func (s *Screen) Wrapped() []bool { _, wrapped, _ := s.Plain(); return wrapped }

// History returns the scrollback and the screen.
func (s *Screen) History() []Row { defer s.lock()(); return s.rows(0) }

// Lines returns the history as text.
func (s *Screen) Lines() (lines []string, dropped int) {
	for _, row := range s.History() {
		lines = append(lines, row.Plain)
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines, 0
}

func (s *Screen) here() uv.Position { return s.vt.CursorPosition().Add(uv.Pos(0, s.vt.ScrollbackLen())) }

// CursorLine returns the text left of the cursor.
func (s *Screen) CursorLine() string {
	defer s.lock()()
	var text strings.Builder
	for _, c := range s.line(s.here().Y)[:s.here().X] {
		text.WriteString(c.Content)
	}
	return text.String()
}

// MarkInput notes where the prompt ends.
func (s *Screen) MarkInput() { defer s.lock()(); s.input = s.here() }

// Input returns what was typed at the mark.
func (s *Screen) Input() string {
	defer s.lock()()
	if s.input.Y < 0 || s.input.Y >= s.vt.ScrollbackLen()+s.vt.Height() {
		return ""
	}
	line := s.line(s.input.Y)
	return strings.TrimRight(line[min(s.input.X, len(line)):].String(), " ")
}

// MarkCommand tags the line of the mark.
func (s *Screen) MarkCommand(tag Tag) { defer s.lock()(); s.tags[s.input.Y] = &tag; s.version.Add(1) }
