package screen

import (
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
)

// gridSlots is how many rows are in the grid at once. A cell takes 112 bytes, so a whole screen
// of them would cost half as much again as a full scrollback.
const gridSlots = 8

// grid holds the cells of the rows that are being changed in place. Only the columns below a loaded
// row's width mean anything, so a slot needs no cleaning between rows. The second column of a wide
// character is a cell of width 0.
//
// Cells are changed through CellAt, because x/vt's SetCell, InsertCell and DeleteCell can leave
// half of a wide character behind.
type grid struct {
	cols int
	// cells is nil until a row needs it.
	cells *vt.Screen
	// owners are the rows that were last loaded into each slot, and next is the slot to reuse.
	owners [gridSlots]*row
	next   int
}

func (g *grid) at(r *row, x int) *uv.Cell { return g.cells.CellAt(x, r.slot) }

// edit makes the row's cells ready for a change, with at least width columns in use. It may unload
// any other row.
func (g *grid) edit(r *row, width int) {
	if g.cells == nil {
		g.cells = vt.NewScreen(g.cols, gridSlots)
		g.cells.SetScrollback(nil)
	}
	if !r.loaded {
		g.giveSlot(r)
		for x, c := range cellsOf(r.text) {
			g.set(r, x, c)
		}
	}
	for r.loaded, r.stale = true, true; r.width < width; r.width++ {
		*g.at(r, r.width) = uv.EmptyCell
	}
}

func (g *grid) giveSlot(r *row) {
	if g.owners[r.slot] == r {
		return
	}
	if old := g.owners[g.next]; old != nil {
		g.packed(old).loaded = false
	}
	g.owners[g.next], r.slot, g.next = r, g.next, (g.next+1)%gridSlots
}

func (g *grid) set(r *row, x int, c *uv.Cell) {
	*g.at(r, x) = *c
	if c.Width == 2 {
		*g.at(r, x+1) = uv.Cell{}
	}
}

// part blanks a wide character that lies across the left edge of column x.
func (g *grid) part(r *row, x int) {
	if x > 0 && x < r.width && g.at(r, x).Width == 0 {
		*g.at(r, x-1), *g.at(r, x) = uv.EmptyCell, uv.EmptyCell
	}
}

// claim prepares for the caller to set every cell from one column up to another.
func (g *grid) claim(r *row, from, to int) {
	g.edit(r, from)
	g.part(r, from)
	g.part(r, to)
	r.width = max(r.width, to)
}

// blank sets claimed cells to spaces.
func (g *grid) blank(r *row, from, to int, style uv.Style) {
	for x := from; x < to; x++ {
		*g.at(r, x) = uv.Cell{Content: " ", Width: 1, Style: style}
	}
}

// truncate blanks the row from column x on.
func (g *grid) truncate(r *row, x int) {
	switch {
	case x == 0:
		r.clear()
	case x < r.width:
		g.claim(r, x, x)
		r.width = x
	}
}

// insert moves the cells from column x on n to the right, and claims the gap.
func (g *grid) insert(r *row, x, n int) {
	g.claim(r, x, x)
	g.part(r, g.cols-n)
	r.width = min(r.width+n, g.cols)
	for to := r.width - 1; to >= x+n; to-- {
		*g.at(r, to) = *g.at(r, to-n)
	}
}

// remove takes n cells out at column x.
func (g *grid) remove(r *row, x, n int) {
	g.claim(r, x, x+n)
	r.width -= n
	for ; x < r.width; x++ {
		*g.at(r, x) = *g.at(r, x+n)
	}
}

// packed returns the row with its text brought up to date.
func (g *grid) packed(r *row) *row {
	if r.stale {
		g.pack(r)
	}
	return r
}

func (g *grid) pack(r *row) {
	width, before := r.width, ""
	r.text, r.width, r.style, r.clings, r.stale = r.text[:0], 0, uv.Style{}, false, false
	for r.width < width {
		c := g.at(r, r.width)
		r.addCell(c, before)
		before = c.Content
	}
}

func (g *grid) unload(rows []*row) {
	for _, r := range rows {
		g.packed(r).loaded = false
	}
}
