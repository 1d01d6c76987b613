package theme

import (
	"strings"

	"charm.land/lipgloss/v2"
)

// Box is a border with words set in it.
type Box struct {
	Ink Ink
	// Heavy tells the box that has the focus without colour.
	Heavy bool
	// The words of the top and the bottom edge, at the left and at the right.
	Title, State, Foot, Corner string
	// Marks replace the left edge beside some rows.
	Marks map[int]string
}

// EdgeRoom returns the cells that an edge of a box has for its left words, beside its right ones.
func (t *Theme) EdgeRoom(right string, width int) int {
	if right == "" {
		return width - 5
	}
	return width - 7 - t.Width(right)
}

// Frame draws a box, width cells wide, round rows that are exactly two cells narrower.
func (t *Theme) Frame(b Box, rows []string, width int) []string {
	border := lipgloss.RoundedBorder()
	if b.Heavy {
		border = lipgloss.ThickBorder()
	}
	edge := func(first, left, right, last string) string {
		if right = t.Clip(right, width-5); right != "" {
			left, right = t.Clip(left, t.EdgeRoom(right, width)), " "+right+" "
		}
		if left = t.Clip(left, t.EdgeRoom("", width)); left != "" {
			left = " " + left + " "
		}
		line := strings.Repeat(border.Top, max(width-2-t.Width(left)-t.Width(right), 0))
		return b.Ink.Render(first) + left + b.Ink.Render(line) + right + b.Ink.Render(last)
	}
	side := b.Ink.Render(border.Left)
	out := append(make([]string, 0, len(rows)+2), edge(border.TopLeft, b.Title, b.State, border.TopRight))
	for y, row := range rows {
		left, marked := b.Marks[y]
		if !marked {
			left = side
		}
		out = append(out, left+row+side)
	}
	return append(out, edge(border.BottomLeft, b.Foot, b.Corner, border.BottomRight))
}

// Block clips or pads rows to exactly a width and a height.
func (t *Theme) Block(rows []string, width, height int) []string {
	out := make([]string, max(height, 0))
	for y := range out {
		if y < len(rows) {
			out[y] = t.Fit(rows[y], width)
		} else {
			out[y] = Spaces(width)
		}
	}
	return out
}

// Row draws a row of a list in exactly width cells. The current one has a pointer and a background.
func (t *Theme) Row(text string, current bool, width int) string {
	if current {
		return t.Selected.Under(t.Fit(t.Key.Render(GlyphCursor)+text, width))
	}
	return t.Fit(" "+text, width)
}
