package screen

import (
	"bytes"
	"slices"

	uv "github.com/charmbracelet/ultraviolet"
)

// erase blanks a row from one column up to another, in the pen's background colour.
func (t *terminal) erase(r *row, from, to int) {
	to = min(to, t.cols)
	if from >= to {
		return
	}
	if to == t.cols {
		t.grid.truncate(r, from)
		r.wrapped = false
	}
	switch blank := (uv.Style{Bg: t.pen.Bg}); {
	case blank.Bg == nil && from >= r.width:
	case r.appendable(from):
		r.padTo(from, &uv.Style{})
		r.padTo(to, &blank)
	default:
		t.grid.claim(r, from, to)
		t.grid.blank(r, from, to, blank)
	}
}

func (t *terminal) eraseLine(how int) {
	switch r := t.rows[t.y]; how {
	case 0:
		t.erase(r, t.x, t.cols)
		// A line editor erases the row that its line has just wrapped to, and the line goes on. But
		// a shell that wrapped by printing spaces wanted a fresh row for its prompt.
		if t.x == 0 && t.y > 0 && t.rows[t.y-1].wrapped && bytes.HasSuffix(t.grid.packed(t.rows[t.y-1]).text, []byte("  ")) {
			t.detach(t.y)
		}
	case 1:
		t.erase(r, 0, t.x+1)
	case 2:
		t.erase(r, 0, t.cols)
		t.detach(t.y)
	}
}

func (t *terminal) eraseDisplay(how int) {
	switch {
	case how == 2 || how == 0 && t.x == 0 && t.y == 0:
		t.clearScreen()
	case how == 0:
		t.erase(t.rows[t.y], t.x, t.cols)
		t.wipe(t.rows[t.y+1:]...)
		if t.x == 0 {
			t.detach(t.y)
		} else {
			t.rows[t.y].wrapped = false
		}
	case how == 1:
		t.detach(0)
		t.wipe(t.rows[:t.y]...)
		t.erase(t.rows[t.y], 0, t.x+1)
	case how == 3:
		t.past.clear()
	}
}

// clearScreen blanks the screen. What the main one showed goes to the scrollback.
func (t *terminal) clearScreen() {
	if !t.modes.AltScreen {
		t.archive(t.rows[:t.used(t.rows)]...)
		t.past.endLine()
		t.cleared = t.past.next
	}
	t.wipe(t.rows...)
}

// used returns the number of rows up to the last that shows text.
func (t *terminal) used(rows []*row) int {
	var plain []byte
	for n := len(rows); n > 0; n-- {
		if plain = appendPlain(plain[:0], t.grid.packed(rows[n-1]).text); len(bytes.TrimRight(plain, " ")) > 0 {
			return n
		}
	}
	return 0
}

// wipe makes rows new: blank, and without marks.
func (t *terminal) wipe(rows ...*row) {
	t.forget(rows...)
	for _, r := range rows {
		if r.clear(); t.pen.Bg != nil {
			r.padTo(t.cols, &uv.Style{Bg: t.pen.Bg})
		}
	}
}

// detach makes row y start a line of its own.
func (t *terminal) detach(y int) {
	switch {
	case y > 0:
		t.rows[y-1].wrapped = false
	case !t.modes.AltScreen:
		t.past.endLine()
	}
}

func (t *terminal) insertCells(n int) {
	if n = min(n, t.cols-t.x); n > 0 {
		t.grid.insert(t.rows[t.y], t.x, n)
		t.grid.blank(t.rows[t.y], t.x, t.x+n, uv.Style{Bg: t.pen.Bg})
	}
}

func (t *terminal) deleteCells(n int) {
	if n = min(n, t.cols-t.x); n == 0 {
		return
	}
	r := t.rows[t.y]
	t.grid.remove(r, t.x, n)
	if t.pen.Bg != nil || r.wrapped {
		t.grid.claim(r, t.cols-n, t.cols)
		t.grid.blank(r, t.cols-n, t.cols, uv.Style{Bg: t.pen.Bg})
	}
}

// scrollUp scrolls between the margins. Rows that leave the top of the main screen are kept.
func (t *terminal) scrollUp(n int) {
	region := t.rows[t.top : t.bottom+1]
	n = min(n, len(region))
	if t.top == 0 && !t.modes.AltScreen {
		t.archive(region[:n]...)
	} else {
		t.detach(t.top)
	}
	t.wipe(region[:n]...)
	rotate(region, n)
}

// scrollForWrap is a line feed whose new row, as in tmux, does not take the pen's background.
func (t *terminal) scrollForWrap() {
	background := t.pen.Bg
	t.pen.Bg = nil
	t.lineFeed()
	t.pen.Bg = background
}

// deleteRows takes n rows out at y, if that is between the margins.
func (t *terminal) deleteRows(y, n int) {
	if y < t.top || y > t.bottom {
		return
	}
	region := t.rows[y : t.bottom+1]
	n = min(n, len(region))
	t.detach(y)
	t.detach(t.bottom + 1)
	t.wipe(region[:n]...)
	rotate(region, n)
}

// insertRows puts n blank rows in at y, if that is between the margins.
func (t *terminal) insertRows(y, n int) {
	if y < t.top || y > t.bottom {
		return
	}
	region := t.rows[y : t.bottom+1]
	kept := max(len(region)-n, 0)
	t.wipe(region[kept:]...)
	rotate(region, kept)
	t.detach(y)
	t.detach(t.bottom + 1)
}

// rotate moves the first n rows to the end.
func rotate(rows []*row, n int) {
	if n == 1 {
		first := rows[0]
		rows[copy(rows, rows[1:])] = first
		return
	}
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}
