// Package layout owns where things go on the screen, as pure functions of its size.
package layout

import "image"

// The smallest box that a pane is given before panes go onto a further page, and the largest grid.
const (
	minPaneCols, minPaneRows = 54, 10
	maxGrid                  = 3
)

// minSideCols is the narrowest screen that has room for the host list beside a pane.
const minSideCols = 72

// Screen is the parts of the screen. One that has no room is empty.
type Screen struct {
	// Tabs is the top row and Hints the bottom one.
	Tabs, Hints image.Rectangle
	Side, Panes image.Rectangle
	// Strip holds the newest activity. Banners cover it from below, so that one never resizes a pane.
	Strip image.Rectangle
}

// Split divides a screen. A zoomed or narrow one shows the host list only while that has the focus.
func Split(cols, rows int, zoom, hostsFocused bool) Screen {
	var s Screen
	top, bottom := 0, rows
	if rows >= 8 {
		s.Tabs, top = image.Rect(0, 0, cols, 1), 1
	}
	if rows >= 6 {
		s.Hints, bottom = image.Rect(0, rows-1, cols, rows), rows-1
	}
	strip := min(rows/8-1, 6)
	switch {
	case rows < 2:
		strip = 0
	case zoom || strip < 1:
		strip = 1
	}
	s.Strip, bottom = image.Rect(0, bottom-strip, cols, bottom), bottom-strip
	side := min(22+(cols-80)/10, 32)
	switch {
	case cols < minSideCols && hostsFocused:
		side = cols
	case cols < minSideCols || zoom && !hostsFocused:
		side = 0
	}
	s.Side, s.Panes = image.Rect(0, top, side, bottom), image.Rect(side, top, cols, bottom)
	return s
}

func grid(area image.Rectangle) (cols, rows int) {
	return max(min(area.Dx()/minPaneCols, maxGrid), 1), max(min(area.Dy()/minPaneRows, maxGrid), 1)
}

// PerPage returns how many panes an area shows at once.
func PerPage(area image.Rectangle) int {
	cols, rows := grid(area)
	return cols * rows
}

// Tile fills an area with n boxes, at most PerPage, in reading order. It picks the grid whose boxes
// come nearest to 80×24. The boxes of a short last row share its width.
func Tile(area image.Rectangle, n int) []image.Rectangle {
	if n <= 0 {
		return nil
	}
	maxCols, maxRows := grid(area)
	cols, best := maxCols, -1
	for c := 1; c <= min(n, maxCols); c++ {
		rows := (n + c - 1) / c
		if score := min(area.Dx()/c*24, area.Dy()/rows*80); rows <= maxRows && score > best {
			cols, best = c, score
		}
	}
	rows := (n + cols - 1) / cols
	boxes := make([]image.Rectangle, n)
	for i := range boxes {
		x, y := i%cols, i/cols
		across := min(cols, n-y*cols)
		boxes[i] = image.Rect(area.Dx()*x/across, area.Dy()*y/rows, area.Dx()*(x+1)/across, area.Dy()*(y+1)/rows).Add(area.Min)
	}
	return boxes
}

// Neighbour returns the box that lies one step from another, or -1.
func Neighbour(boxes []image.Rectangle, from int, step image.Point) int {
	box := boxes[from]
	probe := box.Min
	switch {
	case step.X > 0:
		probe.X = box.Max.X
	case step.Y > 0:
		probe.Y = box.Max.Y
	default:
		probe = probe.Add(step)
	}
	return At(boxes, probe)
}

// At returns the box that holds a cell, or -1.
func At(boxes []image.Rectangle, cell image.Point) int {
	for i, box := range boxes {
		if cell.In(box) {
			return i
		}
	}
	return -1
}

// Follow returns the first row of a window on a list, moved as little as keeps a row in sight.
func Follow(top, row, count, height int) int {
	return max(min(max(top, row-height+1), row, count-height), 0)
}
