package e2e

import (
	"fmt"
	"image"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"tandem/test/lab"
)

// cockpit is the TUI in a terminal, with the means that only the tests of the TUI need.
type cockpit struct {
	*lab.Terminal
	t *testing.T
	l *lab.Lab
}

// tuiLab is a lab whose shells have the prompt "$ ", and call their user deploy.
func tuiLab(t *testing.T, config string) *lab.Lab {
	t.Helper()
	l := newLab(t, config)
	for _, home := range []string{l.Home, l.Remote} {
		l.Write(filepath.Join(home, ".bash_profile"), "USER=deploy PS1='$ '\n")
	}
	return l
}

// newCockpit runs the TUI. Words with = are its environment, and the others its arguments.
func newCockpit(t *testing.T, l *lab.Lab, cols, rows int, words ...string) cockpit {
	t.Helper()
	env := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.Contains(word, "=") })
	c := cockpit{l.Terminal(cols, rows, slices.Concat(env, []string{lab.Binary(t)}, words[len(env):])...), t, l}
	c.Await("HOSTS")
	return c
}

// onPane runs the TUI with a pane on a host, and waits for its prompt.
func onPane(t *testing.T, l *lab.Lab, host string) cockpit {
	t.Helper()
	c := newCockpit(t, l, 140, 40, host)
	c.Await(`┏ \d ` + host + `.* ready`)
	return c
}

// do presses the prefix, and then keys.
func (c cockpit) do(keys ...string) {
	c.t.Helper()
	c.Press(append([]string{lab.Prefix}, keys...)...)
}

// escape presses Esc, and waits for something to go, so that no later key is read as Alt with it.
func (c cockpit) escape(gone string) {
	c.t.Helper()
	c.Press("Escape")
	c.AwaitGone(gone)
}

// awaitFocus waits until a pane has the heavy border.
func (c cockpit) awaitFocus(number int) {
	c.t.Helper()
	c.Await(fmt.Sprintf(`┏ %d `, number))
}

// raw sends bytes as the terminal would.
func (c cockpit) raw(bytes string) {
	c.t.Helper()
	c.Tmux(append([]string{"send-keys", "-H"}, strings.Fields(fmt.Sprintf("% x", bytes))...)...)
}

func (c cockpit) paste(text string) {
	c.t.Helper()
	path := filepath.Join(c.l.Dir, "paste")
	c.l.Write(path, text)
	c.Tmux("load-buffer", "-b", "paste", path, ";", "paste-buffer", "-p", "-d", "-b", "paste")
}

// The buttons of a mouse report.
const (
	leftButton, leftDrag = 0, 32
	wheelUp, wheelDown   = 64, 65
)

func mouseReport(button int, at image.Point) string {
	return fmt.Sprintf("\x1b[<%d;%d;%dM", button, at.X+1, at.Y+1)
}

func mouseRelease(at image.Point) string { return fmt.Sprintf("\x1b[<0;%d;%dm", at.X+1, at.Y+1) }

func (c cockpit) click(at image.Point) {
	c.t.Helper()
	c.raw(mouseReport(leftButton, at) + mouseRelease(at))
}

// cell waits for a pattern, and returns the cell at which its last group starts.
func (c cockpit) cell(pattern string) image.Point {
	c.t.Helper()
	screen := c.Await(pattern)
	match := regexp.MustCompile(pattern).FindStringSubmatchIndex(screen)
	rows := strings.Split(screen[:match[len(match)-2]], "\n")
	return image.Pt(ansi.StringWidth(rows[len(rows)-1]), len(rows)-1)
}

func (c cockpit) resize(cols, rows int) {
	c.t.Helper()
	c.Tmux("resize-window", "-x", fmt.Sprint(cols), "-y", fmt.Sprint(rows))
}

// styled returns the screen with its SGR sequences.
func (c cockpit) styled() string {
	c.t.Helper()
	return c.Tmux("capture-pane", "-p", "-e")
}

// awaitEqual waits until get returns what is wanted.
func (c cockpit) awaitEqual(what, want string, get func() string) {
	c.t.Helper()
	var got string
	defer func() {
		if got != want {
			c.t.Logf("%s is %.900q, want %.900q\n%s", what, got, want, c.Screen())
		}
	}()
	lab.Eventually(c.t, what, func() bool { got = get(); return got == want })
}

// awaitFormat waits until a format of tmux, about the terminal, has a value.
func (c cockpit) awaitFormat(format, want string) {
	c.t.Helper()
	c.awaitEqual(format, want, func() string { return strings.TrimSpace(c.Tmux("display-message", "-p", format)) })
}

func (c cockpit) clipboard() string {
	c.t.Helper()
	if c.Tmux("list-buffers") == "" {
		return ""
	}
	return c.Tmux("show-buffer")
}

// tap records all that the TUI writes to the terminal from now on.
func (c cockpit) tap() (written func() string) {
	c.t.Helper()
	path := filepath.Join(c.l.Dir, "tap")
	c.Tmux("pipe-pane", "cat > "+path)
	return func() string { return c.l.Read(path) }
}

func (c cockpit) awaitWritten(written func() string, sequence string) {
	c.t.Helper()
	lab.Eventually(c.t, fmt.Sprintf("%q to reach the terminal", sequence), func() bool { return strings.Contains(written(), sequence) })
}

// listen runs a program in the focused pane that sets some modes, and then keeps its input.
// What it returns waits for exactly the next bytes.
func (c cockpit) listen(modes string) (receives func(bytes string)) {
	c.t.Helper()
	c.l.Write("listen", fmt.Sprintf("stty raw -echo; printf '%%s' '%slistening'; exec cat > received\n", modes))
	c.Enter("sh listen")
	c.Await("listening")
	var before int
	return func(bytes string) {
		c.t.Helper()
		c.awaitEqual("the program's input", bytes, func() string { return c.l.Read("received")[before:] })
		before += len(bytes)
	}
}
