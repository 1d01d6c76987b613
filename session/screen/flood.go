package screen

import (
	"bytes"

	uv "github.com/charmbracelet/ultraviolet"
)

// atFreshBottom reports whether a plain line, written now, would be a line of its own on the last
// row and scroll the whole main screen.
func (t *terminal) atFreshBottom() bool {
	last := len(t.rows) - 1
	if t.y != last || t.x != 0 || t.top != 0 || t.bottom != last || t.modes.AltScreen || t.modes.noWrap {
		return false
	}
	r := t.rows[last]
	return r.width == 0 && r.tag == nil && t.input.row != r && t.pen == (uv.Style{}) && !t.drawing[t.shift]
}

// skipPlainLines sends the plain lines at the start of p straight to the scrollback, all but the
// last screenful. It returns how many bytes it took, and how many it looked at.
func (t *terminal) skipPlainLines(p []byte) (taken, seen int) {
	lines := 0
	for {
		n := printableASCII(p[seen:])
		if n > maxLineBytes/2 || !bytes.HasPrefix(p[seen+n:], []byte("\r\n")) {
			break
		}
		seen, lines = seen+n+2, lines+1
	}
	if lines -= len(t.rows); lines <= 0 {
		return 0, seen
	}
	t.archive(t.rows[:t.y]...)
	t.wipe(t.rows...)
	t.y = 0
	for range lines {
		n := printableASCII(p[taken:])
		if t.past.addLine(p[taken : taken+n]); n > 0 {
			t.last = rune(p[taken+n-1])
		}
		taken += n + 2
	}
	return taken, seen
}
