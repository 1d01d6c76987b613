package paneview

import (
	"fmt"
	"image"
	"strings"

	tea "charm.land/bubbletea/v2"

	"tandem/session/screen"
	"tandem/theme"
	"tandem/ui/keys"
	"tandem/ui/layout"
	"tandem/ui/paint"
)

// Scroll is a cursor in a pane's history, which stands still while the pane goes on.
type Scroll struct {
	theme  *theme.Theme
	screen *screen.Screen
	rows   []screen.Row
	// cols is the width that the rows were wrapped at.
	cols int
	size image.Point
	top  int
	// at is the cursor: a column, and an index of rows.
	at        image.Point
	selection *selection
	search    search
	// byMouse is set until a key is used. Such a visit ends by itself at the bottom.
	byMouse bool
}

// StartScroll enters scroll mode with the pane's screen in sight, unless it is in that mode already.
func (v *View) StartScroll(t *theme.Theme, size image.Point, byMouse bool) {
	if v.Scroll != nil {
		return
	}
	s := &Scroll{theme: t, screen: v.Screen, size: size, byMouse: byMouse}
	s.load()
	_, rows := v.Screen.Size()
	cursor, first := v.Screen.Frame().Cursor, max(len(s.rows)-rows, 0)
	s.top = first + v.live.origin.Y
	s.moveTo(image.Pt(cursor.X, first+cursor.Y))
	v.Scroll = s
}

func (s *Scroll) load() {
	s.cols, _ = s.screen.Size()
	if s.rows = s.screen.History(); len(s.rows) == 0 {
		s.rows = []screen.Row{{}}
	}
}

func (s *Scroll) moveTo(at image.Point) {
	s.at = image.Pt(max(min(at.X, s.cols-1), 0), max(min(at.Y, len(s.rows)-1), 0))
	s.top = layout.Follow(s.top, s.at.Y, len(s.rows), s.size.Y)
}

// jumpTo moves the cursor, and if that leaves the window, shows some rows before it too.
func (s *Scroll) jumpTo(at image.Point) {
	if at.Y < s.top || at.Y >= s.top+s.size.Y {
		s.top = at.Y - s.size.Y/4
	}
	s.moveTo(at)
}

// left returns the first column in sight, which is 0 unless the pane is wider than its box.
func (s *Scroll) left() int { return max(s.at.X-s.size.X+1, 0) }

// Wheel moves the window by some rows, and reports whether that ends scroll mode.
func (s *Scroll) Wheel(rows int) (done bool) {
	last := max(len(s.rows)-s.size.Y, 0)
	s.top = max(min(s.top+rows, last), 0)
	s.moveTo(image.Pt(s.at.X, max(min(s.at.Y, s.top+s.size.Y-1), s.top)))
	return rows > 0 && s.top == last && s.byMouse && s.selection == nil
}

// Scope returns the keys that apply now.
func (s *Scroll) Scope() keys.Scope {
	if s.search.typing {
		return keys.Searching
	}
	return keys.Scroll
}

// Key handles a key. It returns text for the clipboard, if any, and whether scroll mode has ended.
func (s *Scroll) Key(k tea.KeyPressMsg) (copied string, done bool) {
	s.byMouse = false
	action := s.Scope().Find(k)
	if s.search.typing {
		s.searchKey(action, k)
		return "", false
	}
	switch action {
	case keys.Search, keys.SearchBack:
		s.search = search{typing: true, back: action == keys.SearchBack, from: s.at}
	case keys.NextMatch, keys.PreviousMatch:
		s.find(s.at, s.search.back != (action == keys.PreviousMatch))
	case keys.Select, keys.SelectLines:
		s.toggleSelection(action == keys.SelectLines)
	case keys.Copy:
		return s.selected(), true
	case keys.Back:
		done, s.selection = s.selection == nil, nil
	default:
		s.move(action)
	}
	return "", done
}

func (s *Scroll) move(action keys.Action) {
	at, plain := s.at, s.rows[s.at.Y].Plain
	switch action {
	case keys.Left:
		at.X = s.character(at.Y, at.X-1).from
	case keys.Right:
		at.X = s.character(at.Y, at.X).to
	case keys.LineStart:
		at.X = 0
	case keys.LineEnd:
		at.X = s.character(at.Y, s.theme.Width(plain)-1).from
	case keys.NextWord, keys.PreviousWord:
		at = s.nextWord(action == keys.PreviousWord)
	case keys.NextCommand, keys.PreviousCommand:
		s.nextCommand(action == keys.PreviousCommand)
		return
	default:
		at.Y, _ = action.Move(at.Y, len(s.rows), s.size.Y)
		if action != keys.Up && action != keys.Down {
			s.top += at.Y - s.at.Y
		}
	}
	s.moveTo(at)
}

func direction(back bool) int {
	if back {
		return -1
	}
	return 1
}

func (s *Scroll) nextCommand(back bool) {
	for y := s.at.Y + direction(back); y >= 0 && y < len(s.rows); y += direction(back) {
		if s.rows[y].Tag != nil {
			s.jumpTo(image.Pt(0, y))
			return
		}
	}
}

func (s *Scroll) nextWord(back bool) image.Point {
	for y := s.at.Y; y >= 0 && y < len(s.rows); y += direction(back) {
		if word, ok := nearest(s.words(y), s.at.X, back, y != s.at.Y); ok {
			return image.Pt(word.from, y)
		}
	}
	return s.at
}

func (s *Scroll) draw(t *theme.Theme, size image.Point) content {
	s.theme, s.size = t, size
	if cols, _ := s.screen.Size(); cols != s.cols {
		// The rows have been wrapped anew, so only the rough place can be kept.
		before := len(s.rows)
		s.load()
		s.selection, s.at.Y = nil, (s.at.Y+1)*len(s.rows)/before-1
	}
	s.moveTo(s.at)
	c := content{marks: map[int]string{}, cursor: &paint.Cursor{Point: s.at.Sub(image.Pt(s.left(), s.top)), Shape: paint.SteadyBlock}}
	for y := s.top; y < s.top+size.Y; y++ {
		var row screen.Row
		if y < len(s.rows) {
			row = s.rows[y]
			for _, match := range s.matches(y) {
				row.Styled = s.mark(row, match, t.Match)
			}
			row.Styled = s.mark(row, s.selectedIn(y), t.Selection)
		}
		c.add(t, t.Slice(row.Styled, s.left(), s.left()+size.X), row.Tag, size.X)
	}
	if s.search.typing {
		_, x := s.search.field.Line(t, size.X/2)
		c.cursor = &paint.Cursor{Point: image.Pt(2+x, size.Y), Shape: paint.Bar}
	}
	return c
}

func (s *Scroll) mark(row screen.Row, part span, ink theme.Ink) string {
	if part.from >= part.to {
		return row.Styled
	}
	t := s.theme
	part.from = max(part.from, 0)
	return t.Slice(row.Styled, 0, part.from) + ink.Render(t.Slice(row.Plain, part.from, part.to)) + t.Slice(row.Styled, part.to, s.cols)
}

func (s *Scroll) position(t *theme.Theme) string {
	return t.WarnBadge.Render(fmt.Sprintf(" SCROLL %d/%d ", s.at.Y+1, len(s.rows)))
}

func (s *Scroll) status(t *theme.Theme, width int) string {
	query := s.search.field.Value()
	if !s.search.typing && query == "" {
		return ""
	}
	sign := keys.Scroll.Label(keys.Search)
	if s.search.back {
		sign = keys.Scroll.Label(keys.SearchBack)
	}
	text, _ := s.search.field.Line(t, s.size.X/2)
	if s.search.missing && strings.TrimSpace(query) != "" {
		text += t.Bad.Render("  not found")
	}
	return t.Clip(t.Key.Render(sign)+text, width)
}
