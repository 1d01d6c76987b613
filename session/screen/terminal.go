package screen

import (
	uv "github.com/charmbracelet/ultraviolet"
)

// cursor is the state that a program can save and restore.
type cursor struct {
	// x equals the width after the last column was written, until the next character wraps.
	x, y   int
	pen    uv.Style
	origin bool
	// drawing says which of G0 to G3 hold the line-drawing set, and shift which one is in use.
	drawing [4]bool
	shift   int
}

// terminal is the state behind a Screen's lock.
type terminal struct {
	cursor
	parser parser
	modes  Modes

	cols int
	// rows is the visible screen. While that is the alternate one, covered is the main one.
	rows, covered []*row
	grid          grid
	past          scrollback
	// cleared is the first line after the screen was last cleared; growing shows none before it.
	cleared int

	// top and bottom are the first and last row that scroll.
	top, bottom int
	tabs        *uv.TabStops
	// saved is the program's saved cursor, and outer the one that mode 1049 saved, if it ever did.
	saved cursor
	outer *cursor
	// last is the character that REP repeats.
	last rune

	input   inputMark
	answers []byte
}

func newTerminal(cols, rows int) *terminal {
	t := &terminal{input: inputMark{anchor: nowhere}}
	t.setSize(cols, rows)
	t.rows, t.tabs = fit(nil, rows), uv.DefaultTabStops(cols)
	return t
}

func (t *terminal) setSize(cols, rows int) {
	t.cols, t.grid = cols, grid{cols: cols}
	t.top, t.bottom = 0, rows-1
}

// main returns the rows of the main screen.
func (t *terminal) main() []*row {
	if t.modes.AltScreen {
		return t.covered
	}
	return t.rows
}

// moveTo puts the cursor on the nearest cell of the screen.
func (t *terminal) moveTo(x, y int) {
	t.x, t.y = clamp(x, 0, t.cols-1), clamp(y, 0, len(t.rows)-1)
}

// addressed returns the row that a program means by y, which in origin mode counts from the margin.
func (t *terminal) addressed(y int) int {
	if t.origin {
		return min(t.top+y, t.bottom)
	}
	return y
}

// moveDown moves by n rows, up if negative, and stops at a margin that it meets from inside.
func (t *terminal) moveDown(n int) {
	y := t.y + n
	if t.y >= t.top {
		y = max(y, t.top)
	}
	if t.y <= t.bottom {
		y = min(y, t.bottom)
	}
	t.moveTo(t.x, y)
}

func (t *terminal) restore(c cursor) {
	t.cursor = c
	t.moveTo(c.x, c.y)
}

func (t *terminal) backspace() {
	switch {
	case t.x > 0:
		t.x--
	case t.y > 0 && t.rows[t.y-1].wrapped:
		t.moveTo(t.cols-1, t.y-1)
	}
}

// tab moves by n tab stops, back if negative.
func (t *terminal) tab(n int) {
	if n < 0 || t.x < t.cols {
		t.x = t.tabs.Find(min(t.x, t.cols-1), n)
	}
}

func (t *terminal) lineFeed() {
	switch {
	case t.y == t.bottom:
		t.scrollUp(1)
	case t.y < len(t.rows)-1:
		t.y++
	}
}

func (t *terminal) reverseFeed() {
	switch {
	case t.y == t.top:
		t.insertRows(t.top, 1)
	case t.y > 0:
		t.y--
	}
}

func (t *terminal) setMargins(top, bottom int) {
	if bottom = min(bottom, len(t.rows)-1); top < bottom {
		t.top, t.bottom = top, bottom
		t.moveTo(0, t.addressed(0))
	}
}

// softReset is DECSTR, which leaves the text and the cursor's place.
func (t *terminal) softReset() {
	t.cursor, t.saved = cursor{x: t.x, y: t.y}, cursor{}
	t.top, t.bottom = 0, len(t.rows)-1
	m := &t.modes
	m.AppCursor, m.appKeypad, m.insert, m.noWrap, m.hidden = false, false, false, false, false
}

// reset is RIS. The scrollback survives it.
func (t *terminal) reset() {
	t.leaveAlternate(false)
	t.softReset()
	t.cursor, t.modes, t.tabs = cursor{}, Modes{}, uv.DefaultTabStops(t.cols)
	t.clearScreen()
}

func (t *terminal) enterAlternate(saveCursor bool) {
	if t.modes.AltScreen {
		return
	}
	if saveCursor {
		t.outer = new(t.cursor)
	}
	// Both screens use the one grid.
	t.grid.unload(t.rows)
	t.covered, t.rows, t.modes.AltScreen = t.rows, fit(nil, len(t.rows)), true
}

func (t *terminal) leaveAlternate(restoreCursor bool) {
	if restoreCursor && t.outer != nil {
		t.x, t.y, t.pen = t.outer.x, t.outer.y, t.outer.pen
	}
	if t.modes.AltScreen {
		t.forget(t.rows...)
		t.rows, t.covered, t.modes.AltScreen = t.covered, nil, false
	}
	t.moveTo(t.x, t.y)
}
