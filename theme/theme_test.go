package theme

import (
	"image/color"
	"math"
	"testing"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

func styleOf(ink Ink) uv.Style {
	cell := uv.NewScreenBuffer(1, 1)
	uv.NewStyledString(ink.Render("x")).Draw(cell, cell.Bounds())
	return cell.CellAt(0, 0).Style
}

// luminance is WCAG's, with its offset for contrast.
func luminance(c color.Color) float64 {
	linear := func(v uint32) float64 { return math.Pow((float64(v)/0xffff+0.055)/1.055, 2.4) }
	r, g, b, _ := c.RGBA()
	return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
}

func TestWordsHaveContrastOnLightAndDark(t *testing.T) {
	for dark, paper := range map[bool]color.Color{true: color.Gray{0x1e}, false: color.White} {
		look := New(colorprofile.ANSI256, dark, ansi.WcWidth)
		for _, ink := range append(look.agents, look.Muted, look.Key, look.Good, look.Warn, look.Bad, look.Badge, look.WarnBadge, look.BadBadge) {
			style := styleOf(ink)
			if style.Bg == nil {
				style.Bg = paper
			}
			if ratio := luminance(style.Fg) / luminance(style.Bg); max(ratio, 1/ratio) < 4.5 {
				t.Errorf("dark %t: %q has a contrast of %.1f", dark, ink, max(ratio, 1/ratio))
			}
		}
	}
}

func TestMonochromeMarksWithoutColour(t *testing.T) {
	for i, ink := range []Ink{plain.Selected, plain.Badge, plain.WarnBadge, plain.Risky, plain.Escape, plain.Selection, plain.Match} {
		if style := styleOf(ink); style.Fg != nil || style.Bg != nil || style.IsZero() {
			t.Errorf("ink %d is %q", i, ink)
		}
	}
}
