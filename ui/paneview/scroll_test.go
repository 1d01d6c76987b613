package paneview

import (
	"image"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"tandem/session"
	"tandem/session/screen"
	"tandem/theme"
)

// scrollOver enters scroll mode on some output, in a pane of 10 by 3.
func scrollOver(output string) *View {
	v := New(session.PaneInfo{}, screen.New(10, 3, nil))
	v.Screen.Write([]byte(output))
	v.StartScroll(theme.New(colorprofile.ASCII, true, ansi.WcWidth), image.Pt(10, 3), false)
	return v
}

func copiedBy(v *View, keys string) (copied string) {
	for _, r := range keys {
		k := tea.KeyPressMsg{Code: r, Text: string(r)}
		if r == tea.KeyEnter {
			k.Text = ""
		}
		copied, _ = v.Scroll.Key(k)
	}
	return copied
}

func TestWhatIsCopied(t *testing.T) {
	const output = "one Two\r\nx日本語ですね 👍🏽\r\nwrapped at a space\r\ntwo\r\n$ "
	for keys, want := range map[string]string{
		"g0v$y":         "one Two",
		"gj0lvly":       "日本",
		"gjy":           "x日本語ですね 👍🏽",
		"?at a\ry":      "wrapped at a space",
		"?Two\rv$y":     "Two",
		"?two\rv$y":     "two",
		"?two\rnv$y":    "Two",
		"/two\rNv$y":    "two",
		"?none\rVky":    "two\n$",
		"?space\rvbbvy": "wrapped at a space",
	} {
		if got := copiedBy(scrollOver(output), keys); got != want {
			t.Errorf("%q copies %q, want %q", keys, got, want)
		}
	}
}

func TestHistoryStandsStillWhileThePaneGoesOn(t *testing.T) {
	v := scrollOver("before\r\n")
	v.Screen.Write([]byte("1\r\n2\r\n3\r\n4\r\n"))
	if rows := v.Draw(v.Scroll.theme, Look{Size: image.Pt(12, 5)}).Rows; ansi.Strip(rows[1]) != "│before    │" {
		t.Errorf("got %q", rows)
	}
}

func TestDoubleClickCopiesAWord(t *testing.T) {
	v := scrollOver("日本 a/b.c")
	v.Scroll.AnchorWord(image.Pt(7, 0))
	if copied, _ := v.Scroll.Release(); copied != "a/b.c" {
		t.Errorf("got %q", copied)
	}
}
