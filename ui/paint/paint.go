// Package paint owns all that is written to the operator's terminal: its modes, and the cells that
// have changed. It drives the same cell renderer as Bubble Tea does. Bubble Tea would parse the whole
// screen again for each frame and draw it at its next tick, which together take more than a 120 Hz
// frame. Here only the rows that changed are parsed, and they are drawn at once.
package paint

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"io"
	"sync"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// enter sets the terminal up, and asks what it can do. The first frame erases whatever a terminal
// prints of a question that it does not know.
var enter = ansi.SetModeAltScreenSaveCursor + ansi.HideCursor + ansi.SetModeBracketedPaste + ansi.SetModeFocusEvent +
	ansi.SetModeMouseButtonEvent + ansi.SetModeMouseExtSgr + ansi.SetModeLightDark + ansi.SetModifyOtherKeys2 +
	ansi.PushKittyKeyboard(ansi.KittyDisambiguateEscapeCodes|ansi.KittyReportAlternateKeys) +
	ansi.RequestModeSynchronizedOutput + ansi.RequestModeUnicodeCore + ansi.RequestBackgroundColor

// Leave undoes all that a Painter may have set, wherever it stopped.
var Leave = ansi.ResetModeSynchronizedOutput + ansi.PopKittyKeyboard(1) + ansi.ResetModifyOtherKeys + ansi.ResetModeLightDark +
	ansi.ResetModeMouseAnyEvent + ansi.ResetModeMouseButtonEvent + ansi.ResetModeMouseExtSgr + ansi.ResetModeFocusEvent +
	ansi.ResetModeBracketedPaste + ansi.ResetModeUnicodeCore + ansi.SetModeAutoWrap + ansi.ResetStyle +
	ansi.SetCursorStyle(int(OwnShape)) + ansi.ResetModeAltScreenSaveCursor + ansi.ShowCursor

// Shape is the look of the cursor, by its number in DECSCUSR. Each that blinks is followed by its steady form.
type Shape int

// The shapes. OwnShape is the one that the operator chose for the terminal.
const (
	OwnShape Shape = iota
	_
	SteadyBlock
	Underline
	SteadyUnderline
	Bar
	SteadyBar
)

// Cursor is a visible cursor.
type Cursor struct {
	image.Point
	Shape Shape
}

// Frame is all that a terminal is to show.
type Frame struct {
	// Rows hold text and SGR sequences, and leave no attribute set.
	Rows []string
	Cols int
	// Cursor is nil when hidden.
	Cursor *Cursor
	// AllMotion asks for the mouse's movements also while no button is down.
	AllMotion bool
	// Method is how the terminal measures a character, and Atomic says that it can show a frame all at once.
	Method ansi.Method
	Atomic bool
}

// Painter draws the latest frame. A terminal that is slow misses frames, and holds up nobody.
type Painter struct {
	out  io.Writer
	wake chan struct{}

	mu        sync.Mutex // guards the two fields below
	next      Frame
	sequences string

	// The rest belongs to Run.
	shown    Frame
	shape    Shape
	cells    uv.ScreenBuffer
	renderer *uv.TerminalRenderer
	changes  bytes.Buffer
}

// New returns the painter of a terminal in raw mode, which has that environment.
func New(out io.Writer, env []string, profile colorprofile.Profile) *Painter {
	p := &Painter{out: out, wake: make(chan struct{}, 1)}
	p.renderer = uv.NewTerminalRenderer(&p.changes, env)
	p.renderer.SetColorProfile(profile)
	p.renderer.SetFullscreen(true)
	p.renderer.SetRelativeCursor(false)
	p.renderer.SetTabStops(-1)
	return p
}

// Show asks for a frame, in place of any that has not been drawn. It keeps the rows.
func (p *Painter) Show(f Frame) {
	p.mu.Lock()
	p.next = f
	p.mu.Unlock()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Send has a sequence that draws nothing written with the next frame.
func (p *Painter) Send(sequence string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sequences += sequence
}

// Run has the terminal until ctx ends or a write fails, and then gives it back as it was.
func (p *Painter) Run(ctx context.Context) (err error) {
	defer func() { err = cmp.Or(err, p.write(Leave)) }()
	for err = p.write(enter); err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-p.wake:
		}
		p.mu.Lock()
		frame, sequences := p.next, p.sequences
		p.sequences = ""
		p.mu.Unlock()
		err = p.write(sequences + p.draw(frame))
	}
	return err
}

func (p *Painter) write(text string) error {
	if text == "" {
		return nil
	}
	if _, err := io.WriteString(p.out, text); err != nil {
		return fmt.Errorf("draw on the terminal: %w", err)
	}
	return nil
}

// draw returns what turns the frame that is shown into another.
func (p *Painter) draw(f Frame) string {
	before := p.shown
	p.shown = f
	modes := p.modes(before, f)
	if f.Cols != before.Cols || len(f.Rows) != len(before.Rows) || f.Method != before.Method {
		p.cells, before.Rows = uv.NewScreenBuffer(f.Cols, len(f.Rows)), nil
		p.cells.Method = f.Method
		p.renderer.SetGraphemeWidth(f.Method == ansi.GraphemeWidth)
		p.renderer.Resize(f.Cols, len(f.Rows))
		p.renderer.Erase()
	}
	for y, row := range f.Rows {
		if before.Rows == nil || row != before.Rows[y] {
			uv.NewStyledString(row).Draw(p.cells, image.Rect(0, y, f.Cols, y+1))
		}
	}
	p.changes.Reset()
	p.renderer.Render(p.cells.RenderBuffer)
	if f.Cursor != nil {
		p.renderer.MoveTo(f.Cursor.X, f.Cursor.Y)
	}
	_ = p.renderer.Flush() // It writes to memory.

	// The cursor is hidden while it travels.
	changes, visible := p.changes.String(), before.Cursor != nil
	if visible && (f.Cursor == nil || changes != "" && !f.Atomic) {
		changes, visible = ansi.HideCursor+changes, false
	}
	if f.Cursor != nil && !visible {
		changes += ansi.ShowCursor
	}
	if f.Atomic && changes != "" {
		changes = ansi.SetModeSynchronizedOutput + changes + ansi.ResetModeSynchronizedOutput
	}
	return modes + changes
}

func (p *Painter) modes(before, f Frame) (sequences string) {
	if f.Method == ansi.GraphemeWidth && before.Method != f.Method {
		sequences += ansi.SetModeUnicodeCore
	}
	switch {
	case f.AllMotion && !before.AllMotion:
		sequences += ansi.SetModeMouseAnyEvent
	case before.AllMotion && !f.AllMotion:
		sequences += ansi.ResetModeMouseAnyEvent + ansi.SetModeMouseButtonEvent
	}
	if f.Cursor != nil && f.Cursor.Shape != p.shape {
		p.shape = f.Cursor.Shape
		sequences += ansi.SetCursorStyle(int(p.shape))
	}
	return sequences
}
