package screen

import (
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
)

// tooWide stands for a wide character on a screen of one column.
const tooWide = "?"

// ascii holds each character as a cell's content.
var ascii = func() (contents [utf8.RuneSelf]string) {
	for i := range contents {
		contents[i] = string(rune(i))
	}
	return contents
}()

// room wraps if a character of this width needs it, and reports whether it then fits.
func (t *terminal) room(width int) bool {
	if t.x+width <= t.cols {
		return true
	}
	if t.modes.noWrap {
		return false
	}
	r := t.rows[t.y]
	if r.width < t.x {
		t.grid.edit(r, t.x)
	}
	// The last row has no next one to continue on, unless it scrolls.
	r.wrapped = t.y == t.bottom || t.y < len(t.rows)-1
	t.x = 0
	t.scrollForWrap()
	return true
}

func (t *terminal) advance(width int) {
	if t.x += width; t.modes.noWrap {
		t.x = min(t.x, t.cols-1)
	}
}

// appends reports whether characters that do not cling can go straight into the cursor's row, and
// if so pads it to the cursor.
func (t *terminal) appends() bool {
	r := t.rows[t.y]
	if !r.appendable(t.x) {
		return false
	}
	r.padTo(t.x, &uv.Style{})
	return true
}

// open prepares the cursor's row for the caller to set width cells at the cursor.
func (t *terminal) open(width int) *row {
	r := t.rows[t.y]
	if t.modes.insert {
		t.grid.insert(r, t.x, width)
	} else {
		t.grid.claim(r, t.x, t.x+width)
	}
	return r
}

func (t *terminal) printASCII(text []byte) {
	t.last = rune(text[len(text)-1])
	if t.drawing[t.shift] {
		t.printDrawing(text)
		return
	}
	for len(text) > 0 && t.room(1) {
		n := min(len(text), t.cols-t.x)
		if t.appends() {
			t.rows[t.y].add(text[:n], n, &t.pen)
		} else {
			r := t.open(n)
			for i := range n {
				c := t.grid.at(r, t.x+i)
				c.Content, c.Width, c.Style = ascii[text[i]], 1, t.pen
			}
		}
		t.advance(n)
		text = text[n:]
	}
}

func (t *terminal) printDrawing(text []byte) {
	for _, b := range text {
		content, ok := vt.SpecialDrawing[b]
		if !ok {
			content = ascii[b]
		}
		t.printCell(firstCell(content))
	}
}

// printUnicode prints at least one character from the start of p, and returns how many bytes it took.
func (t *terminal) printUnicode(p []byte) int {
	if n, width := t.ordinaryRun(p); n > 0 && t.appends() {
		t.rows[t.y].add(p[:n], width, &t.pen)
		t.advance(width)
		return n
	}
	r, n := utf8.DecodeRune(p)
	t.printRune(r)
	return n
}

// ordinaryRun measures the characters at the start of p that can be appended to the cursor's row.
func (t *terminal) ordinaryRun(p []byte) (n, width int) {
	if !t.rows[t.y].appendable(t.x) {
		return 0, 0
	}
	for n < len(p) && p[n] >= utf8.RuneSelf {
		r, size := utf8.DecodeRune(p[n:])
		char := traitsOf(r)
		if size == 1 || char.clings || char.width == 0 || t.x+width+int(char.width) > t.cols {
			break
		}
		n, width, t.last = n+size, width+int(char.width), r
	}
	return n, width
}

// printRune adds a character to the cell before the cursor if it belongs there. Deciding for each
// character by what is on the screen makes the result the same wherever the output was cut.
func (t *terminal) printRune(r rune) {
	char, content := traitsOf(r), string(r)
	if (char.clings || char.width > 0) && t.extend(content, int(char.width)) || char.width == 0 {
		return
	}
	t.last = r
	t.printCell(content, int(char.width))
}

// extend reports whether the character is part of the cluster before the cursor, and adds it.
func (t *terminal) extend(char string, width int) bool {
	r, x := t.rows[t.y], t.x-1
	if x < 0 || x >= r.width || !r.loaded && !r.clings && x == r.width-1 && !startClings(char) {
		return false
	}
	t.grid.edit(r, 0)
	if t.grid.at(r, x).Width == 0 {
		x--
	}
	c := t.grid.at(r, x)
	if len(c.Content)+len(char) > maxCluster {
		// The cell is full. A mark has no other place, which spares a flood of them the measuring.
		return width == 0 || wouldMerge(c.Content, char)
	}
	if !wouldMerge(c.Content, char) {
		return false
	}
	switch content, width := firstCluster(c.Content + char); {
	case width == c.Width:
		c.Content = content
	case width > c.Width && t.cols > 1 && (x+width <= t.cols || !t.modes.noWrap):
		t.widen(r, x, uv.Cell{Content: content, Width: width, Style: c.Style})
	}
	return true
}

// widen replaces the narrow cell at x, just before the cursor, as a variation selector makes it wide.
func (t *terminal) widen(r *row, x int, c uv.Cell) {
	if x == t.cols-1 {
		t.grid.truncate(r, x)
		t.x = x
		t.room(2)
		r, x = t.open(2), 0
		t.x++
	} else {
		t.open(1)
	}
	t.grid.set(r, x, &c)
	t.advance(1)
}

func (t *terminal) printCell(content string, width int) {
	if width > t.cols {
		content, width = tooWide, 1
	}
	if !t.room(width) {
		return
	}
	if !endClings(content) && t.appends() {
		t.rows[t.y].add([]byte(content), width, &t.pen)
	} else {
		t.grid.set(t.open(width), t.x, &uv.Cell{Content: content, Width: width, Style: t.pen})
	}
	t.advance(width)
}

// repeat is REP. As in tmux it stops at the margin, so a huge count costs nothing.
func (t *terminal) repeat(n int) {
	if t.last == 0 {
		return
	}
	char, width := utf8.AppendRune(nil, t.last), int(traitsOf(t.last).width)
	for range min(n, (t.cols-t.x)/width) {
		if len(char) == 1 {
			t.printASCII(char)
		} else {
			t.printRune(t.last)
		}
	}
}
