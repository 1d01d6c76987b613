package conn

import (
	"os/exec"
	"testing"

	"tandem/test/lab"
)

func TestShellCommandMeansTheSameInEveryLoginShell(t *testing.T) {
	const script, want = "x='a \\ \"b\" !c $d 日本'\nprintf '%s\\n' \"$x\"", "a \\ \"b\" !c $d 日本\n"
	for _, shell := range []string{"bash", "zsh", "fish", "dash"} {
		cmd := exec.Command(lab.Need(t, shell), "-c", ShellCommand(script))
		cmd.Env = []string{"HOME=" + t.TempDir()}
		if out, err := cmd.Output(); err != nil || string(out) != want {
			t.Errorf("%s printed %q: %v", shell, out, err)
		}
	}
}
