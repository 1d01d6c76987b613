package screen

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"tandem/test/lab"
)

// reference is a real tmux server of the test's own.
type reference struct {
	program, dir string
	panes        int
}

func startReference(t *testing.T) *reference {
	t.Helper()
	ref := &reference{program: lab.Need(t, "tmux"), dir: t.TempDir()}
	writeFile(t, filepath.Join(ref.dir, "conf"), "set -g status off\nset -g exit-empty off\nset -g default-shell /bin/sh\n")
	ref.run(t, "-f", "conf", "start-server")
	t.Cleanup(func() { ref.run(t, "kill-server") })
	return ref
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (ref *reference) run(t *testing.T, args ...string) string {
	t.Helper()
	// The socket's path is relative because its length is limited.
	cmd := exec.Command(ref.program, append([]string{"-u", "-S", "socket"}, args...)...)
	cmd.Dir, cmd.Env = ref.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + ref.dir, "LC_ALL=C.UTF-8"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

func waitUntil(done func() bool) bool {
	tick := time.NewTicker(2 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(time.Minute); !done(); <-tick.C {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// picture is a screen in a form that both terminals can give.
type picture struct {
	state string
	rows  []string
}

// show has tmux draw the output in a new pane.
func (ref *reference) show(t *testing.T, cols, rows int, output string) picture {
	t.Helper()
	ref.panes++
	name := fmt.Sprint("p", ref.panes)
	writeFile(t, filepath.Join(ref.dir, name), output+"\x1b]2;drawn\a")
	ref.run(t, "new-session", "-d", "-s", name, "-x", fmt.Sprint(cols), "-y", fmt.Sprint(rows),
		"stty raw -echo; cat "+name+"; exec cat >/dev/null")
	if !waitUntil(func() bool { return ref.run(t, "display", "-p", "-t", name, "#{pane_title}") == "drawn\n" }) {
		t.Fatalf("tmux did not finish %q", output)
	}
	const format = "#{cursor_x},#{cursor_y} shown=#{cursor_flag} alt=#{alternate_on} app=#{keypad_cursor_flag} mouse=#{mouse_any_flag}"
	state, capture, _ := strings.Cut(ref.run(t, "display", "-p", "-t", name, format, ";",
		"capture-pane", "-peN", "-t", name, ";", "kill-session", "-t", name), "\n")
	return picture{state, describe(strings.TrimSuffix(capture, "\n"))}
}

// draw has a Screen draw the output, cut at random points and looked at in between.
func draw(random *rand.Rand, cols, rows int, output string) picture {
	s := New(cols, rows, nil)
	for rest := []byte(output); len(rest) > 0; {
		n := min(1+random.IntN(1<<random.IntN(10)), len(rest))
		s.Write(rest[:n])
		if rest = rest[n:]; random.IntN(4) == 0 {
			s.Frame()
		}
	}
	frame, modes, bit := s.Frame(), s.Modes(), map[bool]int{true: 1}
	state := fmt.Sprintf("%d,%d shown=%d alt=%d app=%d mouse=%d", s.term.x, frame.Cursor.Y,
		bit[frame.Cursor.Visible], bit[modes.AltScreen], bit[modes.AppCursor], bit[modes.Mouse])
	return picture{state, describe(strings.Join(frame.Rows, "\n"))}
}

// describe spells out styled rows in one way, whichever sequences they use. It uses none of the package.
func describe(styled string) []string {
	var rows []string
	var pen uv.Style
	drawing, parser := false, ansi.NewParser()
	for rest := range strings.SplitSeq(styled, "\n") {
		var cells []uv.Cell
		for rest != "" {
			seq, _, n, _ := ansi.DecodeSequence(rest, ansi.NormalState, parser)
			switch rest = rest[n:]; {
			case seq == "\x0e" || seq == "\x0f":
				drawing = seq == "\x0e"
			case seq[0] == esc:
				uv.ReadStyle(parser.Params(), &pen)
			case drawing && vt.SpecialDrawing[seq[0]] != "":
				cells = append(cells, uv.Cell{Content: vt.SpecialDrawing[seq[0]], Style: pen})
			default:
				cells = append(cells, uv.Cell{Content: seq, Style: pen})
			}
		}
		for len(cells) > 0 && cells[len(cells)-1].Content == " " {
			cells = cells[:len(cells)-1]
		}
		row, last := "", uv.Style{}
		for _, c := range cells {
			if c.Style != last {
				row, last = row+"‹"+strings.Trim(c.Style.String(), "\x1b[m")+"›", c.Style
			}
			row += c.Content
		}
		rows = append(rows, row)
	}
	return rows
}

// difference returns "" if tmux and a Screen draw the output alike. A capture leaves out the blanks
// that end a row, so they are compared a second time with a bar drawn after them.
func (ref *reference) difference(t *testing.T, seed, cols, rows int, output string) string {
	t.Helper()
	if report := ref.compare(t, seed, cols, rows, output); report != "" {
		return report
	}
	output += "\x1b[?6l\x1b[4l\x1b[m"
	for y := range rows {
		output += fmt.Sprintf("\x1b[%d;%dH|", y+1, cols)
	}
	return ref.compare(t, seed, cols, rows, output)
}

func (ref *reference) compare(t *testing.T, seed, cols, rows int, output string) string {
	t.Helper()
	want, got := ref.show(t, cols, rows, output), draw(rand.New(rand.NewPCG(uint64(seed), 1)), cols, rows, output)
	if want.state == got.state && slices.Equal(want.rows, got.rows) {
		return ""
	}
	report := fmt.Sprintf("%d×%d\n  tmux %s\n  ours %s", cols, rows, want.state, got.state)
	for y := range got.rows {
		if want.rows[y] != got.rows[y] {
			report += fmt.Sprintf("\n  row %d: tmux %q\n  row %d: ours %q", y, want.rows[y], y, got.rows[y])
		}
	}
	return report
}
