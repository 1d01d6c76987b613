package field

import (
	"image"
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"tandem/theme"
	"tandem/ui/input"
)

var look = theme.New(colorprofile.ASCII, true, ansi.WcWidth)

// typed returns a field with a text, after the bytes of some keys.
func typed(text, keys string) *Field {
	f := &Field{Multiline: true}
	f.Set(text)
	for _, event := range new(input.Decoder).Feed([]byte(keys)) {
		f.Key(tea.KeyPressMsg(event.(uv.KeyEvent).Key()))
	}
	return f
}

func TestEditing(t *testing.T) {
	const left, up, down = "\x1b[D", "\x1b[A", "\x1b[B"
	for _, c := range []struct{ text, keys, want string }{
		{"", "a B日", "a B日|"},
		{"a日", "\x7f", "a|"},
		{"", "\x7f\x04\x17" + left + up + down, "|"},
		{"日本語", left + left + "\x04x", "日x|語"},
		{"rm -rf build  ", "\x17", "rm -rf |"},
		{"one two three", "\x1bb\x1bb\x0b", "one |"},
		{"one two", "\x01\x1bf", "one| two"},
		{"one\ntwo", "\x15", "one\n|"},
		{"日本語\nab", up, "日本|語\nab"},
		{"a\nlong", up + "\x05" + down, "a\nl|ong"},
		{"a\tb\x1b\xff", "\x1bx\x1bOP", "a\tb\x1b\xff|"},
	} {
		if f := typed(c.text, c.keys); f.before+"|"+f.after != c.want {
			t.Errorf("%q after %q: got %q, want %q", c.text, c.keys, f.before+"|"+f.after, c.want)
		}
	}
}

func TestPasteKeepsLinesOnlyWhereTheyBelong(t *testing.T) {
	var one Field
	many := Field{Multiline: true}
	one.Paste("a\tb\r\nc\r")
	many.Paste("a\tb\r\nc\r")
	if one.Value() != "a\tb c" || many.Value() != "a\tb\nc\n" {
		t.Errorf("got %q and %q", one.Value(), many.Value())
	}
}

func TestCursorIsDrawnWhereItIs(t *testing.T) {
	rows, cursor := typed("ab\n日本語です", "\x02").Rows(look, 7)
	if !slices.Equal(rows, []string{"ab", "日本語", "です"}) || cursor != image.Pt(2, 2) {
		t.Errorf("got %q with the cursor at %v", rows, cursor)
	}
}

func TestMaskedTextIsNeverDrawn(t *testing.T) {
	f := Field{Masked: true}
	f.Paste("日\tx")
	if row, x := f.Line(look, 20); row != "•••" || x != 3 {
		t.Errorf("got %q with the cursor at %d", row, x)
	}
}
