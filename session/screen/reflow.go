package screen

import (
	"cmp"
	"slices"

	uv "github.com/charmbracelet/ultraviolet"
)

// layout is a line broken into rows.
type layout struct {
	rows []*row
	// starts holds the column of the line at which each row begins.
	starts []int
}

// layOut breaks a line of packed text at a width. Spaces that end it beyond column keep fill their
// row and start no other, since programs pad lines to the width they knew.
func layOut(text []byte, tags []lineTag, cols, keep int) layout {
	newRow := func() *row { return &row{text: make([]byte, 0, min(len(text), 2*cols))} }
	r := newRow()
	l := layout{[]*row{r}, []int{0}}
	needed, before := 1, ""
	for x, c := range cellsOf(text) {
		if c.Width > cols {
			c = &uv.Cell{Content: tooWide, Width: 1, Style: c.Style}
		}
		if r.width+c.Width > cols {
			r.wrapped, r, before = true, newRow(), ""
			l.rows, l.starts = append(l.rows, r), append(l.starts, x)
		}
		r.addCell(c, before)
		if before = c.Content; before != " " || x < keep {
			needed = len(l.rows)
		}
	}
	l.rows, l.starts = l.rows[:needed], l.starts[:needed]
	l.rows[needed-1].wrapped = false
	for _, t := range tags {
		at := l.find(t.col)
		at.row.tag, at.row.tagCol = t.tag, at.col
	}
	return l
}

// find returns where a column of the line now is.
func (l layout) find(col int) anchor {
	next, _ := slices.BinarySearch(l.starts, col+1)
	return anchor{row: l.rows[next-1], col: col - l.starts[next-1]}
}

func (t *terminal) resize(cols, rows int) {
	t.grid.unload(t.rows)
	if t.modes.AltScreen {
		// A program that uses one of the older modes saves the cursor itself.
		resumed := cmp.Or(t.outer, &t.saved)
		resumed.y = min(resumed.y, len(t.rows)-1)
		t.covered = t.reflow(t.covered, resumed, cols, rows)
		t.rows = t.crop(cols, rows)
	} else {
		t.rows = t.reflow(t.rows, &t.cursor, cols, rows)
	}
	if cols != t.cols {
		t.tabs = uv.DefaultTabStops(cols)
	}
	t.setSize(cols, rows)
}

// crop returns the alternate screen at a new size.
func (t *terminal) crop(cols, rows int) []*row {
	skipped := max(t.y+1-rows, 0)
	for _, r := range t.rows {
		t.grid.truncate(r, cols)
		r.wrapped = r.wrapped && cols == t.cols
	}
	t.grid.unload(t.rows)
	t.x, t.y = min(t.x, cols-1), t.y-skipped
	return t.window(t.rows, skipped, rows)
}

// window makes a screen of n rows from those after the skipped ones.
func (t *terminal) window(rows []*row, skipped, n int) []*row {
	t.forget(rows[:skipped]...)
	t.forget(rows[min(skipped+n, len(rows)):]...)
	rows = fit(rows[skipped:], n)
	rows[n-1].wrapped = false
	return rows
}

// reflow returns the main screen at a new size, and moves its cursor. All of it goes to the
// scrollback, and as many lines as fit come back: those it showed, and earlier ones if it was full.
func (t *terminal) reflow(old []*row, c *cursor, cols, rows int) []*row {
	used, earliest := max(t.used(old), c.y+1), t.past.next
	if used == len(old) {
		earliest = min(earliest, t.cleared)
	}
	t.archive(old[:c.y]...)
	at := anchor{line: t.past.next, col: t.past.openCols + c.x}
	t.archive(old[c.y:used]...)
	t.past.endLine()
	t.forget(old[used:]...)

	var laid []*row
	for t.past.next > max(earliest, t.past.first) && (len(laid) < rows || at.row == nil) {
		text, tags := t.past.pop()
		line, keep := t.past.next, 0
		if at.inLine(line) {
			keep = at.col
		}
		l := layOut(text, tags, cols, keep)
		for _, a := range []*anchor{&at, &t.input.anchor} {
			if a.inLine(line) {
				*a = l.find(a.col)
			}
		}
		laid = append(l.rows, laid...)
	}

	y := max(slices.Index(laid, at.row), 0)
	skipped := clamp(len(laid)-rows, 0, y)
	c.x, c.y = min(at.col, cols-1), y-skipped
	if at.row != nil && at.col == cols && at.row.width == cols {
		c.x = cols
	}
	t.archive(laid[:skipped]...)
	return t.window(laid, skipped, rows)
}
