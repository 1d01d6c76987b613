package paneview

import (
	"image"
	"strings"

	"tandem/theme"
)

// selection reaches from its anchor to the cursor, both included.
type selection struct {
	anchor image.Point
	rows   bool
}

func (s *Scroll) toggleSelection(rows bool) {
	switch {
	case s.selection == nil:
		s.selection = &selection{s.at, rows}
	case s.selection.rows == rows:
		s.selection = nil
	default:
		s.selection.rows = rows
	}
}

// text returns a row's text, with the spaces at which it was wrapped.
func (s *Scroll) text(y int) string {
	row := s.rows[y]
	if !row.Wrapped || y+1 == len(s.rows) {
		return row.Plain
	}
	gap := s.cols - s.theme.Width(row.Plain)
	if next := s.rows[y+1].Plain; next != "" && gap > 0 {
		// A wide character that did not fit left the last cell empty.
		_, width := s.theme.Next(next)
		gap -= max(width-1, 0)
	}
	return row.Plain + theme.Spaces(gap)
}

// each calls visit with the characters of a row and their columns.
func (s *Scroll) each(y int, visit func(piece string, at span)) {
	for text, x := s.text(y), 0; text != ""; {
		piece, width := s.theme.Next(text)
		visit(piece, span{x, x + width})
		text, x = text[len(piece):], x+width
	}
}

// character returns the columns of the character that covers a cell.
func (s *Scroll) character(y, x int) span {
	found := span{x, x + 1}
	s.each(y, func(_ string, at span) {
		if at.from <= x && x < at.to {
			found = at
		}
	})
	return found
}

func (s *Scroll) words(y int) (words []span) {
	s.each(y, func(piece string, at span) {
		switch last := len(words) - 1; {
		case piece == " ":
		case last >= 0 && words[last].to == at.from:
			words[last].to = at.to
		default:
			words = append(words, at)
		}
	})
	return words
}

func (s *Scroll) ends() (first, last image.Point) {
	first, last = s.selection.anchor, s.at
	if last.Y < first.Y || last.Y == first.Y && last.X < first.X {
		return last, first
	}
	return first, last
}

func (s *Scroll) selectedIn(y int) span {
	if s.selection == nil {
		return span{}
	}
	first, last := s.ends()
	if y < first.Y || y > last.Y {
		return span{}
	}
	part := span{0, s.cols}
	if y == first.Y && !s.selection.rows {
		part.from = s.character(y, first.X).from
	}
	if y == last.Y && !s.selection.rows {
		part.to = s.character(y, last.X).to
	}
	return part
}

// selected returns the selection, or else the cursor's line, with wrapped rows joined again.
func (s *Scroll) selected() string {
	if s.selection == nil {
		s.selection = &selection{s.at, true}
		for s.selection.anchor.Y > 0 && s.rows[s.selection.anchor.Y-1].Wrapped {
			s.selection.anchor.Y--
		}
		for s.at.Y+1 < len(s.rows) && s.rows[s.at.Y].Wrapped {
			s.at.Y++
		}
	}
	var out strings.Builder
	first, last := s.ends()
	for y := first.Y; y <= last.Y; y++ {
		part := s.selectedIn(y)
		s.each(y, func(piece string, at span) {
			if at.from >= part.from && at.from < part.to {
				out.WriteString(piece)
			}
		})
		if y < last.Y && !s.rows[y].Wrapped {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// Point puts the cursor on a cell of the box's inside. A cell above or below it scrolls.
func (s *Scroll) Point(cell image.Point) { s.moveTo(cell.Add(image.Pt(s.left(), s.top))) }

// Anchor starts a selection at a cell of the box's inside.
func (s *Scroll) Anchor(cell image.Point) {
	s.Point(cell)
	s.selection = &selection{anchor: s.at}
}

// AnchorWord selects the word at a cell of the box's inside.
func (s *Scroll) AnchorWord(cell image.Point) {
	s.Anchor(cell)
	for _, word := range s.words(s.at.Y) {
		if word.from <= s.at.X && s.at.X < word.to {
			s.selection.anchor.X, s.at.X = word.from, word.to-1
		}
	}
}

// Release ends a selection by mouse. It returns the text, and whether scroll mode has ended.
func (s *Scroll) Release() (copied string, done bool) {
	if s.selection != nil {
		copied, s.selection = s.selected(), nil
	}
	return copied, s.byMouse && s.top >= len(s.rows)-s.size.Y
}
