package screen

import (
	"bytes"
	"iter"

	uv "github.com/charmbracelet/ultraviolet"
)

// row is one row of a screen. Its cells are in text, in the grid, or in both.
type row struct {
	// text is packed: it starts in the default style, and holds only printable characters and
	// sequences from appendSGR. Each cluster in it is one cell.
	text []byte
	// width is the number of columns in use. The rest are blank.
	width int
	// style is in force at the end of text, and clings is set if its last character does.
	style  uv.Style
	clings bool

	// slot is the row's last place in the grid. loaded is set while the grid has its cells, and
	// stale while only the grid has.
	slot          int
	loaded, stale bool

	wrapped bool
	tag     *Tag
	tagCol  int
}

// fit cuts or pads rows that are not in the grid to a screen of n.
func fit(rows []*row, n int) []*row {
	fitted := make([]*row, n)
	copy(fitted, rows)
	for y := range fitted {
		if fitted[y] == nil {
			fitted[y] = new(row)
		}
	}
	return fitted
}

// clear blanks the row, and leaves its tag.
func (r *row) clear() {
	r.text, r.width, r.style = r.text[:0], 0, uv.Style{}
	r.clings, r.loaded, r.stale, r.wrapped = false, false, false, false
}

// appendable reports whether characters that do not cling can be put at x without the grid.
func (r *row) appendable(x int) bool { return !r.loaded && x >= r.width && !r.clings }

func (r *row) setStyle(style *uv.Style) {
	if !sameStyle(&r.style, style) {
		r.text, r.style = appendSGR(r.text, style), *style
	}
}

// add appends characters that do not cling.
func (r *row) add(text []byte, width int, style *uv.Style) {
	r.setStyle(style)
	r.text = append(r.text, text...)
	r.width += width
}

// padTo appends spaces up to column x.
func (r *row) padTo(x int, style *uv.Style) {
	if x > r.width {
		r.setStyle(style)
		r.text, r.width = appendSpaces(r.text, x-r.width), x
	}
}

// addCell appends any cell, given the content of the one before. Where the two would be read as one
// cluster, or the first of a row as part of a border, a sequence that changes nothing parts them.
func (r *row) addCell(c *uv.Cell, before string) {
	if !sameStyle(&r.style, &c.Style) || wouldMerge(before, c.Content) || r.width == 0 && startClings(c.Content) {
		r.text, r.style = appendSGR(r.text, &c.Style), c.Style
	}
	r.text = append(r.text, c.Content...)
	r.width += c.Width
	r.clings = endClings(c.Content)
}

// appendTo appends the text so that nothing of it carries over to what follows.
func (r *row) appendTo(dst []byte) []byte {
	dst = append(dst, r.text...)
	if r.clings || !isPlain(&r.style) {
		dst = append(dst, resetSGR...)
	}
	return dst
}

func appendSpaces(dst []byte, n int) []byte {
	const spaces = "                                                                "
	for ; n > 0; n -= len(spaces) {
		dst = append(dst, spaces[:min(n, len(spaces))]...)
	}
	return dst
}

// cellsOf yields the cells of packed text with their columns. Each is valid until the next.
func cellsOf(text []byte) iter.Seq2[int, *uv.Cell] {
	return func(yield func(int, *uv.Cell) bool) {
		var c uv.Cell
		for x, rest := 0, string(text); rest != ""; {
			if rest[0] == esc {
				c.Style, rest = readSGR(rest)
				continue
			}
			c.Content, c.Width = firstCell(rest)
			if !yield(x, &c) {
				return
			}
			x, rest = x+c.Width, rest[len(c.Content):]
		}
	}
}

// appendPlain appends packed text without its sequences.
func appendPlain(dst, text []byte) []byte {
	for {
		before, after, found := bytes.Cut(text, []byte{esc})
		if dst = append(dst, before...); !found {
			return dst
		}
		text = after[bytes.IndexByte(after, 'm')+1:]
	}
}

// appendColumns appends the plain text of the cells that start from one column up to another.
func appendColumns(dst, text []byte, from, to int) []byte {
	for x, c := range cellsOf(text) {
		if x >= to {
			break
		}
		if x >= from {
			dst = append(dst, c.Content...)
		}
	}
	return dst
}

func trimmed(plain []byte) string { return string(bytes.TrimRight(plain, " ")) }
