package theme

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

var plain = New(colorprofile.ASCII, true, ansi.WcWidth)

func TestSlice(t *testing.T) {
	for _, c := range []struct {
		text     string
		from, to int
		want     string
	}{
		{"abc", 1, 5, "bc  "},
		{"日本語", 1, 5, " 本 "},
		{"e\u0301x", 0, 1, "e\u0301"},
		{"\x1b[31mred\x1b[mplain", 1, 2, "\x1b[31me\x1b[m"},
		{"a\x1b]0;title\a\x1b[2J\x1b[>4m\r\ab", 0, 2, "ab"},
		{"⚠️👍🏽👨‍👩‍👧|", 0, 7, "⚠ 👍👨|"},
	} {
		if got := plain.Slice(c.text, c.from, c.to); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	const emoji = "⚠️👍🏽👨‍👩‍👧|"
	if got := New(colorprofile.ASCII, true, ansi.GraphemeWidth).Slice(emoji, 0, 7); got != emoji {
		t.Errorf("a terminal that measures by grapheme gets %q", got)
	}
}

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"é 日本\u3000語": "é 日本\u3000語", "a\tb\r\n\x1b[2J\x7f": `a\tb\r\n\x1b[2J\x7f`, "\xff\u009b": `\xff\u009b`,
		"\u202eb\u200b\u00a0\u3164\U000e0041": `\u202eb\u200b\u00a0\u3164\U000e0041`,
	} {
		if got := Visible(text); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestWrapBreaksBetweenWords(t *testing.T) {
	if got, want := plain.Wrap("", "one two three\nunbreakable 日本語です", 7), []string{"one two", "three", "unbreak", "able", "日本語", "です"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestExactHidesNothing(t *testing.T) {
	var got []string
	for _, fold := range plain.Exact("a  b\tc\n\u0301x\ufe0f", 6, nil) {
		got = append(got, ansi.Strip(fold.Text))
	}
	if want := []string{`a  b\t`, "c", `\u0301`, "x", `\ufe0f`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnyTextFitsItsCellsAndControlsNothing(t *testing.T) {
	pieces := []string{
		"a", "word ", " ", "日", "ｱ", "😀", "❤️", "👍🏽", "🇯🇵", "🇯", "👨‍👩‍👧", "1️⃣", "\u0301", "\u200d", "\ufe0f", "कि", "\u0600",
		"\n", "\t", "\x1b", "\x1b[31m", "\x1b]0;x\a", "\x9b", "\u009b", "\xe6", "\u202e",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 6000 {
		look, width := New(colorprofile.ASCII, true, ansi.Method(i%2)), 10+random.IntN(10)
		var text string
		for range random.IntN(14) {
			text += pieces[random.IntN(len(pieces))]
		}
		rows := append(look.Wrap(look.Strong, text, width), look.Line(text, width))
		for _, fold := range look.Exact(text, width, nil) {
			rows = append(rows, fold.Text)
		}
		for _, row := range rows {
			framed := look.Frame(Box{Title: row}, []string{look.Fit(row, width)}, width+2)
			if look.Width(row) > width || look.Width(framed[0]) != width+2 || look.Width(framed[1]) != width+2 {
				t.Fatalf("%+q in %d cells: %+q, framed as %+q", text, width, row, framed)
			}
			if bare := strings.NewReplacer(reset, "", string(look.Strong), "", string(look.Escape), "").Replace(row); strings.ContainsFunc(bare, unicode.IsControl) {
				t.Fatalf("%+q gives %+q", text, row)
			}
		}
	}
}

func TestSpan(t *testing.T) {
	for d, want := range map[time.Duration]string{-time.Second: "0s", 59900 * time.Millisecond: "59s", 61 * time.Second: "1m01s", 25*time.Hour + 2*time.Minute: "25h02m"} {
		if got := Span(d); got != want {
			t.Errorf("%v: got %s", d, got)
		}
	}
}
