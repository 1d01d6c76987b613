package screen

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// awkward holds the characters that join, widen or vanish, and sequences that are cut short.
var awkward = []string{
	"\u200d", "\ufe0f", "\ufe0e", "\u0301", "\u20e3", "🏽", "🇯", "🇵", "👩", "❤", "ᄀ", "ᅡ", "ᆨ", "가", "क", "्", "ि", "ำ", "ൎ", "\u0600",
	"\u00ad", "\u202e", "\u009b", "ｶ", "ﾞ", "\xe6\x97", "\xff", "\x9c", "\x1b", "\x1b[", "\x1b]", "\x1bP", "\x1bc", "\x1b[3J",
	"\x1b[38;2m", "\x1b[38:2:1m", "\x1b[58;5;3m", "\x1b[38::2:1:2:3m", "\x1b[#b", "\x1b[#I", "\x1b[?3h", "\x1b[?1048#", "\x1b[99999999999999999999@",
}

var anyStep = rapid.Custom(func(t *rapid.T) string {
	kinds := [][]string{
		textSteps, penSteps, backgroundSteps, moveSteps, eraseSteps, editSteps, regionSteps, modeSteps, wideSteps, ignoredSteps,
		awkward, awkward, awkward, {strings.Repeat("a plain line\r\n\r\nb\r\n", 6)},
	}
	kind := rapid.IntRange(0, len(kinds)).Draw(t, "kind")
	if kind == len(kinds) {
		return string(rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "bytes"))
	}
	return strings.ReplaceAll(rapid.SampledFrom(kinds[kind]).Draw(t, "step"), "[#", "["+rapid.StringMatching(`[0-9]?`).Draw(t, "n"))
})

var (
	anyOutput = rapid.Map(rapid.SliceOfN(anyStep, 20, 80), func(steps []string) []byte { return []byte(strings.Join(steps, "")) })
	anyCols   = rapid.IntRange(1, 14)
	anyRows   = rapid.IntRange(1, gridSlots+4)
	sgr       = regexp.MustCompile("\x1b\\[[0-9;:]*m")
)

func checkStyled(t rapid.TB, row string) {
	if text := sgr.ReplaceAllString(row, ""); !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		t.Fatalf("%q holds more than text and styles", row)
	}
	if styles := sgr.FindAllString(row, -1); styles != nil && styles[len(styles)-1] != resetSGR {
		t.Fatalf("%q leaves a style set", row)
	}
}

func checkViews(t rapid.TB, s *Screen) {
	cols, rows := s.Size()
	frame := s.Frame()
	if c := frame.Cursor; len(frame.Rows) != rows || c.X < 0 || c.X >= cols || c.Y < 0 || c.Y >= rows {
		t.Fatalf("%d×%d gave %+v", cols, rows, frame)
	}
	for _, row := range frame.Rows {
		if checkStyled(t, row); ansi.StringWidth("│"+row+"│") != cols+2 {
			t.Fatalf("%+q is %d wide, not %d", row, ansi.StringWidth(row), cols)
		}
	}
	for _, row := range s.History() {
		if checkStyled(t, row.Styled); ansi.StringWidth(row.Styled) > cols {
			t.Fatalf("%+q is wider than %d", row.Styled, cols)
		}
	}
}

func TestAnyOutputAndSizeKeepRowsWithinTheirBorders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := New(anyCols.Draw(t, "cols"), anyRows.Draw(t, "rows"), nil)
		for range 4 {
			s.Write(anyOutput.Draw(t, "output"))
			checkViews(t, s)
			switch rapid.IntRange(0, 2).Draw(t, "mark") {
			case 0:
				s.MarkInput()
			case 1:
				s.MarkCommand(Tag{})
			}
			s.Resize(anyCols.Draw(t, "cols"), anyRows.Draw(t, "rows"))
			checkViews(t, s)
			if text := s.Input() + s.CursorLine() + strings.Join(linesOf(s), ""); strings.Contains(text, "\x1b") {
				t.Fatalf("%q is not plain", text)
			}
		}
	})
}

// A byte at a time no line is skipped, so this also holds the flood's path to the ordinary one.
func TestCutsAndLooksChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows, output := anyCols.Draw(t, "cols"), anyRows.Draw(t, "rows"), anyOutput.Draw(t, "output")
		whole, cut := shown(cols, rows, string(output)), New(cols, rows, nil)
		for b := range slices.Chunk(output, 1) {
			cut.Write(b)
			cut.Frame()
		}
		a, b := whole.History(), cut.History()
		if sketch(whole) != sketch(cut) || !slices.Equal(a, b) {
			t.Fatalf("whole: %s %+v\ncut:   %s %+v", sketch(whole), a, sketch(cut), b)
		}
	})
}

func TestResizingLosesNoText(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "words ", " ", "日本語", "👩‍👧", "❤️", "e\u0301", "\x1b[31m", "\x1b[m", "\r\n"})
	rapid.Check(t, func(t *rapid.T) {
		s, written := New(rapid.IntRange(2, 14).Draw(t, "cols"), anyRows.Draw(t, "rows"), nil), ""
		for range 4 {
			text := strings.Join(rapid.SliceOfN(word, 0, 30).Draw(t, "words"), "")
			s.Write([]byte(text))
			s.Resize(rapid.IntRange(2, 14).Draw(t, "cols"), anyRows.Draw(t, "rows"))
			written += ansi.Strip(text)
		}
		want := strings.Split(written, "\r\n")
		if got := s.CursorLine(); got != want[len(want)-1] {
			t.Fatalf("the cursor is after %q in %q", got, want)
		}
		for i := range want {
			want[i] = strings.TrimRight(want[i], " ")
		}
		if got := strings.Join(linesOf(s), "\n"); got != strings.TrimRight(strings.Join(want, "\n"), "\n") {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestLookingDuringAFloodLosesNothing(t *testing.T) {
	s, output := New(40, 10, nil), numbered("line %d\r\n", 3000)
	var viewers sync.WaitGroup
	for _, look := range []func(int){
		func(int) { s.Frame() }, func(int) { s.History() }, func(n int) { s.Resize(5+n, 3+n) }, func(int) { s.MarkCommand(Tag{}) },
	} {
		viewers.Go(func() {
			for n := range 20 {
				look(n)
			}
		})
	}
	for chunk := range slices.Chunk(output, 333) {
		s.Write(chunk)
	}
	viewers.Wait()
	expect(t, "lines", strings.Join(linesOf(s), "\r\n")+"\r\n", string(output))
}

func FuzzOutput(f *testing.F) {
	for _, seed := range slices.Concat(awkward, regionSteps, editSteps) {
		f.Add([]byte("日本語\r\n"+seed+"x"), uint8(5), uint8(3))
	}
	f.Fuzz(func(t *testing.T, output []byte, cols, rows uint8) {
		s := New(int(cols%20), int(rows%10), nil)
		s.Write(output)
		checkViews(t, s)
		s.Resize(int(cols/20), int(rows/20))
		s.Close()
		s.Write(output)
		checkViews(t, s)
	})
}
