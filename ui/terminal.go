package ui

import (
	"strings"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// The largest window that is drawn in full. Every cell costs the hub memory.
const maxCols, maxRows = 1000, 500

// profileOf says what colours a terminal has. tmux takes true colour whatever its TERM says.
func profileOf(env uv.Environ) colorprofile.Profile {
	switch colors := env.Getenv("COLORTERM"); {
	case env.Getenv("NO_COLOR") != "":
		return colorprofile.ASCII
	case colors == "truecolor" || colors == "24bit" || env.Getenv("TMUX") != "":
		return colorprofile.TrueColor
	}
	// Below ASCII, the renderer would drop bold and reverse too, which the monochrome theme rests on.
	return max(colorprofile.Env(env), colorprofile.ASCII)
}

// seemsDark guesses the background, until the terminal has said what it is.
func seemsDark(env uv.Environ) bool {
	colors := env.Getenv("COLORFGBG")
	return !strings.HasSuffix(colors, ";7") && !strings.HasSuffix(colors, ";15")
}

// notification rings the bell and notifies the desktop. Its words are fixed, so that nothing that
// an agent wrote reaches the terminal outside a pane.
func notification(env uv.Environ) string {
	const title, body = "Tandem", "a request waits for you"
	note := ansi.Notify(title + ": " + body)
	if term := env.Getenv("TERM"); env.Getenv("VTE_VERSION") != "" || strings.HasPrefix(term, "foot") || strings.HasPrefix(term, "rxvt") {
		note = "\x1b]777;notify;" + title + ";" + body + "\a"
	}
	if env.Getenv("TMUX") != "" {
		note = ansi.TmuxPassthrough(note)
	}
	return "\a" + note
}
