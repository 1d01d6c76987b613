package screen

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

var seeds = flag.Int("seeds", 25, "random outputs of each kind to compare with tmux")

// A step is a piece of random output. In it # becomes a small number or nothing.
var (
	textSteps = []string{"a", "hello", "the quick brown fox ", "  ", "0123456789", "é", "ñandú", "─│", "\r\n", "\r\n", "\r", "\n", "\t"}
	penSteps  = []string{
		"\x1b[m", "\x1b[0m", "\x1b[1m", "\x1b[2;3m", "\x1b[4m", "\x1b[4:3m", "\x1b[21m", "\x1b[5;9m", "\x1b[7m", "\x1b[8m", "\x1b[22;24m",
		"\x1b[23;25;27;28;29m", "\x1b[31m", "\x1b[92m", "\x1b[38;5;200m", "\x1b[38;2;1;2;3m", "\x1b[38:2::9:8:7m", "\x1b[39m",
	}
	backgroundSteps = []string{"\x1b[44m", "\x1b[103m", "\x1b[48;5;17m", "\x1b[48;2;200;100;0m", "\x1b[49m"}
	moveSteps       = []string{
		"\b", "\x1b[#A", "\x1b[#B", "\x1b[#C", "\x1b[#D", "\x1b[#E", "\x1b[#F", "\x1b[#G", "\x1b[#`", "\x1b[#d", "\x1b[#;#H", "\x1b[#;#f",
		"\x1b[#Z", "\x1bD", "\x1bE", "\x1bM", "\x1b7", "\x1b8", "\x1b[s", "\x1b[u", "\x1bH", "\x1b[g", "\x1b[3g",
	}
	eraseSteps  = []string{"\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\x1b[1J", "\x1b[2J", "\x1b[#X"}
	editSteps   = []string{"\x1b[#@", "\x1b[#P", "\x1b[#L", "\x1b[#M", "\x1b[#S", "\x1b[#T", "x\x1b[#b"}
	regionSteps = []string{"\x1b[#;#r", "\x1b[r", "\x1b[?6h", "\x1b[?6l", "\x1b[#S", "\x1b[#T"}
	modeSteps   = []string{
		"\x1b[?7l", "\x1b[?7h", "\x1b[4h", "\x1b[4l", "\x1b[?25l", "\x1b[?25h", "\x1b[?1h", "\x1b[?1l", "\x1b[?1000h", "\x1b[?1000l",
		"\x1b[?1049h", "\x1b[?1049l", "\x1b[?47h", "\x1b[?47l", "\x1b(0lqk\x1b(B", "\x1b)0\x0emqj\x0f", "\x1b#8",
	}
	wideSteps    = []string{"日本語", "です", "한글", "😀", "e\u0301", "a日b", "ｗ"}
	ignoredSteps = []string{
		"\x1b]0;✳ title\a", "\x1b]7;file:///\x1b\\", "\x1bkname\x1b\\", "\x1bPq#0\x1b\\", "\x1b_x\x1b\\", "\x1b[6n", "\x1b[c",
		"\x1b[>4;2m", "\x1b[?9999h", "\x1b[1;2\x18", "\x1b[1\r;2H", "\x1b[1?2H", "\x00", "\a", "\x7f",
	}
)

func randomSteps(random *rand.Rand, vocabulary []string, n int) []string {
	steps := make([]string, n)
	for i := range steps {
		steps[i] = vocabulary[random.IntN(len(vocabulary))]
		for strings.HasPrefix(steps[i], "\x1b[") && strings.Contains(steps[i], "#") {
			number := []string{"", "0", "1", "2", "3", "5", "8", "13", "99"}[random.IntN(9)]
			steps[i] = strings.Replace(steps[i], "#", number, 1)
		}
	}
	return steps
}

func TestRandomOutputIsDrawnAsTmuxDrawsIt(t *testing.T) {
	ref := startReference(t)
	for name, vocabulary := range map[string][]string{
		"moves":   slices.Concat(textSteps, textSteps, moveSteps, penSteps, ignoredSteps),
		"edits":   slices.Concat(textSteps, textSteps, moveSteps, eraseSteps, editSteps, backgroundSteps),
		"regions": slices.Concat(textSteps, textSteps, moveSteps, eraseSteps, regionSteps, regionSteps),
		"modes":   slices.Concat(textSteps, textSteps, moveSteps, eraseSteps, modeSteps, penSteps),
		"wide":    slices.Concat(textSteps, wideSteps, wideSteps, moveSteps, penSteps),
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range *seeds {
				random := rand.New(rand.NewPCG(uint64(seed), 0))
				cols, rows := 4+random.IntN(30), 2+random.IntN(10)
				steps := randomSteps(random, vocabulary, 80)
				differs := func(steps []string) string {
					return ref.difference(t, seed, cols, rows, withoutTmuxFaults(cols, rows, steps))
				}
				if differs(steps) != "" {
					steps = shrink(steps, differs)
					t.Errorf("seed %d: %q at %s", seed, withoutTmuxFaults(cols, rows, steps), differs(steps))
				}
			}
		})
	}
}

// shrink leaves out the steps that a difference does not need.
func shrink(steps []string, differs func([]string) string) []string {
	for n := len(steps) / 2; n > 0; n /= 2 {
		for i := len(steps) - n; i >= 0; i -= n {
			if fewer := slices.Concat(steps[:i], steps[i+n:]); differs(fewer) != "" {
				steps = fewer
			}
		}
	}
	return steps
}

// tmuxErrs reports whether a step would meet a fault of tmux, where a Screen does as xterm does.
func tmuxErrs(t *terminal, step string) bool {
	r, width := t.rows[t.y], ansi.StringWidth(step)
	t.grid.edit(r, 0)
	switch {
	case strings.HasSuffix(step, ";0r"):
		return true // it takes a bottom margin of 0 for 1, not for the last row
	case t.origin && strings.HasPrefix(step, "\x1b[") && strings.HasSuffix(step, "r"):
		return true // it forgets origin mode when new margins send the cursor home
	case strings.HasSuffix(step, "@"):
		n, _ := strconv.Atoi(step[2 : len(step)-1])
		return 2*n > t.cols-t.x // it blanks only as many cells as it moved
	case step == "\b" && t.x == 0 && t.y == t.top && t.top > 0:
		return true // it takes a row for wrapped after its continuation has scrolled away
	case step == "\x1b[?47h" && t.outer != nil:
		return true // it overwrites the pen that mode 1049 saved
	case width > 0 && t.modes.insert && t.x+width >= t.cols:
		return true // it makes room before it wraps
	case width > 0 && t.x < r.width && t.grid.at(r, t.x).Width == 0:
		return true // it may keep a wide character whose right half is overwritten
	}
	return false
}

func withoutTmuxFaults(cols, rows int, steps []string) string {
	t, output := newTerminal(cols, rows), ""
	for _, step := range steps {
		if !tmuxErrs(t, step) {
			t.write([]byte(step))
			output += step
		}
	}
	return output
}
