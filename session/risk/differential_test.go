package risk_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tandem/session/risk"
	"tandem/test/lab"
)

var differential = flag.Int("differential", 250, "how many random texts each real shell is given")

// marker is risky by its subcommand alone. The program is the test's own, and only leaves a file.
const marker = "widget purge"

// frames are ways of running, hiding or only mentioning the text at the @.
var frames = []string{
	"@", "echo a; @", "echo a\n@", "@ | cat", "true && @", "false || @", "@ &\nwait", "(@)", "{ @\n}", "! @", "A=1 @", "command @", "time @",
	"echo $(@)", "echo `@`", `echo "$(@)"`, "echo '@'", `echo "@"`, "echo @", "echo (@)", "cat <(@)", ": ${a:-$(@)}", ": ${a:-@}", ": ${a:-<(@)}", `: "${a:-'$(@)'}"`,
	"echo $(( $(@) + 1 ))", "echo $((@) )", "a=($(@))", "a[$(@)]=1", "[[ $(@) ]]", "cat <<<$(@)", "echo >$(@)", "echo $'\\''; @ #'",
	"# @", "echo # a \\\n@", "echo a\\\n@", "echo a#; @", "echo \\#; @", "echo a;#@", "echo $#; @", "echo `: #`; @", "echo $(: #)\n); @",
	"cat <<E\n@\nE", "cat <<E\n$(@)\nE", "cat <<'E'\n$(@)\nE", "cat <<E\nE\\\n\n@\nE", "cat <<E\na\\\nE\n@\nE", "cat <<-E\n\tE\n@\nE", "cat <<E; @\nE", "sh <<E\n@\nE",
	"if @; then :; fi", "for a in 1; do @; done", "case a in a) @;; esac", "f() { @; }; f", "begin; @; end", "if true; @; end", "true; and @",
	"sh <<E\n: ${a:-a; @}\nE", "echo $'\\''; echo 'a; @' #'", "eval '@'", `eval "@"`, "sh -c '@'", "echo '@' | sh", "trap '@' EXIT", "echo 'a\\'; @ #'", "echo \"\\\"; @ #\"", "echo \\\\\n@", "echo a\r#; @",
}

// The parser is not the shell. Whatever a real shell runs, the classifier must have seen.
func TestWhatARealShellRunsIsSeen(t *testing.T) {
	for shell, dialect := range map[string]risk.Dialect{"bash": risk.POSIX, "dash": risk.POSIX, "zsh": risk.Zsh, "fish": risk.Fish} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			path, dir := lab.Need(t, shell), t.TempDir()
			ran := filepath.Join(dir, "ran")
			if err := os.WriteFile(filepath.Join(dir, "widget"), []byte("#!/bin/sh\n[ \"$1\" != purge ] || : >"+ran), 0o700); err != nil {
				t.Fatal(err)
			}
			random, passed := rand.New(rand.NewPCG(1, 2)), 0
			for i := range len(frames) + *differential {
				text := strings.Replace(frames[i%len(frames)], "@", marker, 1)
				for range min(i/len(frames), 1+random.IntN(2)) {
					text = strings.Replace(frames[random.IntN(len(frames))], "@", text, 1)
				}
				if risk.Line(text, risk.Context{Dir: dir, Home: dir, Dialect: dialect, Plain: shell == "dash"}).Class >= risk.Risky {
					continue
				}
				passed++
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
				cmd := exec.CommandContext(ctx, path, "-c", text)
				cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + dir + ":" + os.Getenv("PATH")}
				_, _ = cmd.CombinedOutput()
				cancel()
				if os.Remove(ran) == nil {
					t.Errorf("%q is let through, and runs the marker", text)
				}
			}
			if passed == 0 {
				t.Error("no text was let through, so nothing was compared")
			}
		})
	}
}
