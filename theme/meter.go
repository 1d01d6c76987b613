package theme

import (
	"fmt"
	"strings"
)

// Bytes writes a count of bytes in at most five cells.
func Bytes(n int64) string {
	size, units := float64(n), "BKMGTPE"
	for size >= 999.5 {
		size, units = size/1024, units[1:]
	}
	if size < 9.95 && units[0] != 'B' {
		return fmt.Sprintf("%.1f%c", size, units[0])
	}
	return fmt.Sprintf("%.0f%c", size, units[0])
}

// Meter draws how many of some bytes are done, in at most width cells. It says 100% only at the end.
func (t *Theme) Meter(done, total int64, width int) string {
	share := min(max(float64(done)/float64(max(total, 1)), 0), 1)
	figures := fmt.Sprintf(" %3d%% %s", int(share*100), Bytes(total))
	cells := max(width-len(figures), 0)
	full := int(share * float64(cells))
	return t.Clip(t.Accent.Render(strings.Repeat(GlyphDone, full))+t.Faint.Render(strings.Repeat(GlyphRest, cells-full))+t.Muted.Render(figures), width)
}
