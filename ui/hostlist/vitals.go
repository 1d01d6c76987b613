package hostlist

import (
	"fmt"
	"math"

	"tandem/session/health"
	"tandem/theme"
)

// From these percentages on, a figure stands out.
const high, critical = 80, 90

// vitals draws a host's figures, with the longest labels that fit.
func vitals(t *theme.Theme, b health.Brief, width int) (row string) {
	for _, labels := range [][3]string{{"load ", " mem ", " disk "}, {"", " mem ", " disk "}, {"", " m", " d"}} {
		row = t.Muted.Render(labels[0]+load(b.Load)+labels[1]) + share(t, b.Memory) + t.Muted.Render(labels[2]) + share(t, b.Disk)
		if t.Width(row) <= width {
			break
		}
	}
	return t.Clip(row, width)
}

func load(figure float64) string {
	switch {
	case figure == health.Unknown:
		return "?"
	case figure < 9.95:
		return fmt.Sprintf("%.1f", figure)
	}
	return fmt.Sprintf("%.0f", figure)
}

// share rounds up, as df does.
func share(t *theme.Theme, percent float64) string {
	ink := t.Muted
	switch percent = math.Ceil(percent); {
	case percent == health.Unknown:
		return ink.Render("?")
	case percent >= critical:
		ink = t.Bad
	case percent >= high:
		ink = t.Warn
	}
	return ink.Render(fmt.Sprintf("%.0f%%", percent))
}
