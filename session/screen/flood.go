package screen

import "bytes"

// atFreshBottom reports whether a plain line, written now, would be a line of its own on the last
// row and scroll the whole main screen.
func (t *terminal) atFreshBottom() bool {
	last := len(t.rows) - 1
	if t.y != last || t.x != 0 || t.top != 0 || t.bottom != last || t.modes.AltScreen || t.modes.noWrap {
		return false
	}
	r := t.rows[last]
	return r.width == 0 && r.tag == nil && t.input.row != r && isPlain(&t.pen) && !t.drawing[t.shift]
}

// skipPlainLines sends the plain lines at the start of p straight to the scrollback, all but the
// last screenful. It returns how many bytes it took, and how many it looked at.
func (t *terminal) skipPlainLines(p []byte) (taken, seen int) {
	seen = plainLines(p)
	taken = seen
	for range t.rows {
		if taken = bytes.LastIndexByte(p[:max(taken-1, 0)], '\n') + 1; taken == 0 {
			return 0, seen
		}
	}
	t.archive(t.rows[:t.y]...)
	t.wipe(t.rows...)
	t.y = 0
	t.past.addLines(p[:taken])
	if text := bytes.TrimRight(p[:taken], lineEnd); len(text) > 0 {
		t.last = rune(text[len(text)-1])
	}
	return taken, seen
}

// plainLines returns how many bytes at the start of p are whole lines of printable ASCII.
func plainLines(p []byte) (n int) {
	for {
		end := n + printableASCII(p[n:])
		if end-n > chunkBytes || end+2 > len(p) || string(p[end:end+2]) != lineEnd {
			return n
		}
		n = end + 2
	}
}
