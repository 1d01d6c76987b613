package screen

import (
	"iter"
	"math"

	"github.com/charmbracelet/x/vt"
)

// CursorShape is how the cursor is drawn.
type CursorShape int

// The cursor's shapes.
const (
	CursorBlock     = CursorShape(vt.CursorBlock)
	CursorUnderline = CursorShape(vt.CursorUnderline)
	CursorBar       = CursorShape(vt.CursorBar)
)

// Cursor is the cursor's cell, always within the screen, and its look.
type Cursor struct {
	X, Y           int
	Visible, Blink bool
	Shape          CursorShape
}

// Frame is the visible screen, ready to be drawn.
type Frame struct {
	// Rows are each exactly as wide as the screen by ansi.StringWidth. They hold only printable
	// text and SGR sequences, and leave no attribute set.
	Rows []string
	// Tags is not nil for a row on which a command was typed.
	Tags   []*Tag
	Cursor Cursor
}

// Row is a row of the history.
type Row struct {
	// Styled is as in a Frame, but not padded. Plain keeps its trailing spaces only if Wrapped.
	Styled, Plain string
	// Wrapped is set if the row continues on the next.
	Wrapped bool
	Tag     *Tag
}

func (t *terminal) shownCursor() Cursor {
	return Cursor{X: min(t.x, t.cols-1), Y: t.y, Visible: !t.modes.hidden, Blink: !t.modes.steady, Shape: t.modes.shape}
}

// Frame returns the visible screen.
func (s *Screen) Frame() Frame {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.term
	f := Frame{Rows: make([]string, len(t.rows)), Tags: make([]*Tag, len(t.rows)), Cursor: t.shownCursor()}
	var styled []byte
	for y, r := range t.rows {
		styled = appendSpaces(t.grid.packed(r).appendTo(styled[:0]), t.cols-r.width)
		f.Rows[y], f.Tags[y] = string(styled), r.tag
	}
	return f
}

// Plain returns the visible rows without attributes or trailing spaces, whether each continues on
// the next, and the cursor.
func (s *Screen) Plain() (rows []string, wrapped []bool, cursor Cursor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.term
	rows, wrapped = make([]string, len(t.rows)), make([]bool, len(t.rows))
	var plain []byte
	for y, r := range t.rows {
		plain = appendPlain(plain[:0], t.grid.packed(r).text)
		rows[y], wrapped[y] = trimmed(plain), r.wrapped
	}
	return rows, wrapped, t.shownCursor()
}

// Text returns the rows of Plain.
func (s *Screen) Text() []string {
	rows, _, _ := s.Plain()
	return rows
}

// Wrapped returns whether each visible row continues on the next.
func (s *Screen) Wrapped() []bool {
	_, wrapped, _ := s.Plain()
	return wrapped
}

// line is packed text whose wrapped rows are joined. It is valid until the next one.
type line struct {
	text      []byte
	hasCursor bool
}

// lines yields the scrollback's lines from number start on, and then those of rows.
func (t *terminal) lines(start int, rows []*row) iter.Seq[line] {
	return func(yield func(line) bool) {
		var joined line
		for number, text := range t.past.from(start) {
			if number == t.past.next {
				joined.text = append(joined.text, text...)
			} else if !yield(line{text: text}) {
				return
			}
		}
		for y, r := range rows {
			joined = line{t.grid.packed(r).appendTo(joined.text), joined.hasCursor || r == t.rows[t.y]}
			if r.wrapped && y < len(rows)-1 {
				continue
			}
			if !yield(joined) {
				return
			}
			joined = line{text: joined.text[:0]}
		}
	}
}

// Lines returns the scrollback and the main screen as plain lines, with wrapped rows joined and
// without the blank ones at the end. dropped is the number of earlier lines that are no longer kept.
func (s *Screen) Lines() (lines []string, dropped int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.term
	dropped = t.past.oldest()
	lines = make([]string, 0, t.past.next-dropped+len(t.rows))
	var plain []byte
	for line := range t.lines(dropped, t.main()) {
		plain = appendPlain(plain[:0], line.text)
		lines = append(lines, trimmed(plain))
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines, dropped
}

// History returns the scrollback at the current width, and then every visible row. Between the two
// is the text of the main screen, if the alternate one covers it.
func (s *Screen) History() []Row {
	s.mu.Lock()
	t := s.term
	past, cols := t.past.clone(), t.cols
	var shown []Row
	for _, rows := range [][]*row{t.covered[:t.used(t.covered)], t.rows} {
		for _, r := range rows {
			shown = append(shown, t.grid.packed(r).export())
		}
	}
	// Laying out takes long enough to hold up the output, so it works on the copy.
	s.mu.Unlock()

	history := make([]Row, 0, past.next-past.oldest()+len(shown))
	var plain []byte
	for number, text := range past.from(0) {
		open, tags, keep := number == past.next, past.tagsOf(number), 0
		if open {
			keep = math.MaxInt
		} else if plain = appendPlain(plain[:0], text); len(plain) <= cols && len(tags) == 0 {
			// No character takes more columns than bytes, so the line fits.
			history = append(history, Row{Styled: string(text), Plain: trimmed(plain)})
			continue
		}
		for _, r := range layOut(text, tags, cols, keep).rows {
			r.wrapped = r.wrapped || open
			history = append(history, r.export())
		}
	}
	return append(history, shown...)
}

func (r *row) export() Row {
	buf := r.appendTo(make([]byte, 0, 256))
	out := Row{Styled: string(buf), Wrapped: r.wrapped, Tag: r.tag}
	if buf = appendPlain(buf[:0], r.text); r.wrapped {
		out.Plain = string(buf)
	} else {
		out.Plain = trimmed(buf)
	}
	return out
}
