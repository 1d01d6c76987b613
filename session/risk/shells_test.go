package risk_test

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"tandem/session/risk"
	"tandem/session/risk/paths"
	"tandem/test/lab"
)

// The real shell only prints each word. The classifier is told that it is deleted, so that its
// reading of the word comes back as targets.
func TestWordsAreReadAsRealShellsReadThem(t *testing.T) {
	shared := []string{`a`, `'b c'`, `"d e"`, `\ `, `''`, `""`, `"$v"`, `$v`, `"\$v"`, `'$v'`, `\;`, `"'"`, `'"'`, `\\`, `"\\"`, `"\q"`, `\*`, `é`, `'#'`, `"$(echo f)"`}
	for _, shell := range []struct {
		argv    []string
		dialect risk.Dialect
		setup   string
		own     []string
	}{
		{[]string{"bash", "--norc"}, risk.POSIX, "v='x y'; ", []string{`${v}`, `$'\x41\''`, `{g,h}`, `$(echo i j)`, "`echo k`", `'\'`, `${v:-z}`, `{1..2}`}},
		{[]string{"zsh", "-f"}, risk.Zsh, "v='x y'; ", []string{`${v}`, `$'\x41'`, `$(echo i j)`, `${=v}`}},
		{[]string{"fish", "--no-config"}, risk.Fish, "set v 'x y'; ", []string{`'\''`, `'\\'`, `\x41''`, `(echo i j)`, "\"`\""}},
	} {
		t.Run(shell.argv[0], func(t *testing.T) {
			lab.Need(t, shell.argv[0])
			random, pieces := rand.New(rand.NewPCG(5, 6)), slices.Concat(shared, shell.own)
			words, script := make([]string, 300), shell.setup
			for i := range words {
				words[i] = "w"
				for range 1 + random.IntN(4) {
					// The hyphen ends a variable's name.
					words[i] += pieces[random.IntN(len(pieces))] + "-"
				}
				script += `printf '%s\t' ` + words[i] + "; echo\n"
			}
			cmd := exec.CommandContext(t.Context(), shell.argv[0], shell.argv[1], "-c", script)
			cmd.Dir = t.TempDir()
			cmd.Env = []string{"HOME=" + cmd.Dir, "LC_ALL=C.UTF-8"}
			out, err := cmd.Output()
			printed := strings.Split(strings.TrimSuffix(string(out), "\t\n"), "\t\n")
			if err != nil || len(printed) != len(words) {
				t.Fatalf("%d lines for %d words: %v", len(printed), len(words), err)
			}
			for i, word := range words {
				var got []string
				for _, p := range risk.Line(shell.setup+"rm "+word, risk.Context{Dialect: shell.dialect}).Parts {
					for _, target := range p.Targets {
						got = append(got, paths.Unescape(target.Pattern))
					}
				}
				want := strings.Split(printed[i], "\t")
				slices.Sort(got)
				if slices.Sort(want); !slices.Equal(got, slices.Compact(want)) {
					t.Errorf("%s is read as %q, want %q", word, got, want)
				}
			}
		})
	}
}
