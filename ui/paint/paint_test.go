package paint

import (
	"context"
	"errors"
	"image"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"tandem/session/screen"
)

func newPainter(out io.Writer, term string) *Painter {
	return New(out, []string{"TERM=" + term}, colorprofile.TrueColor)
}

func randomRow(random *rand.Rand, cols int) (row string) {
	pieces := []string{"a", " ", "       ", "────────", "xxxxxxxx", "日本", "\x1b[1;31mred\x1b[m", "\x1b[48;2;1;2;3m    \x1b[m"}
	for {
		piece := pieces[random.IntN(len(pieces))]
		if ansi.StringWidth(row+piece) > cols {
			return row
		}
		row += piece
	}
}

func TestTerminalShowsTheLastFrame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, term := range []string{"xterm-256color", "tmux-256color", "screen", "linux", ""} {
		p, terminal := newPainter(nil, term), screen.New(1, 1, nil)
		terminal.Write([]byte(enter))
		var f Frame
		for i := range 300 {
			if f.Rows = slices.Clone(f.Rows); i%30 == 0 {
				f = Frame{Cols: 1 + random.IntN(40), Rows: make([]string, 1+random.IntN(8)), Atomic: i%60 == 0}
				terminal.Resize(f.Cols, len(f.Rows))
			}
			for range random.IntN(4) {
				f.Rows[random.IntN(len(f.Rows))] = randomRow(random, f.Cols)
			}
			if f.Cursor = nil; random.IntN(3) > 0 {
				f.Cursor = &Cursor{Point: image.Pt(random.IntN(f.Cols), random.IntN(len(f.Rows)))}
			}
			written := p.draw(f)
			terminal.Write([]byte(written))
			rows, _, cursor := terminal.Plain()
			for y, row := range rows {
				if want := strings.TrimRight(ansi.Strip(f.Rows[y]), " "); row != want {
					t.Fatalf("%s, frame %d: row %d is %q, want %q, after %q", term, i, y, row, want, written)
				}
			}
			if cursor.Visible != (f.Cursor != nil) || cursor.Visible && image.Pt(cursor.X, cursor.Y) != f.Cursor.Point {
				t.Fatalf("%s, frame %d: the cursor is %+v, want %v, after %q", term, i, cursor, f.Cursor, written)
			}
			if again := p.draw(f); again != "" {
				t.Fatalf("%s: the same frame again costs %q", term, again)
			}
		}
	}
}

func TestSlowTerminalMissesFramesAndNoSequence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		terminal, out := io.Pipe()
		p := newPainter(out, "xterm")
		ctx, stop := context.WithCancel(t.Context())
		go func() { out.CloseWithError(p.Run(ctx)) }()
		for _, text := range []string{"first", "second", "latest"} {
			p.Send("\a")
			p.Show(Frame{Rows: []string{text}, Cols: 10})
		}
		go func() { synctest.Wait(); stop() }()
		all, err := io.ReadAll(terminal)
		if got := strings.TrimSpace(ansi.Strip(string(all))); err != nil || got != "\a\a\alatest" || !strings.HasSuffix(string(all), Leave) {
			t.Errorf("the terminal got %q, %v", all, err)
		}
	})
}

func TestFailedWriteEndsThePainter(t *testing.T) {
	terminal, out := io.Pipe()
	terminal.Close()
	if err := newPainter(out, "xterm").Run(t.Context()); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
