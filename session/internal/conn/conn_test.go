package conn

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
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

func TestBothRunnersMeanTheSameInEveryLoginShell(t *testing.T) {
	const script, want = " cat; printf '%s|' 'a \\ b!' $#\necho 日本\nexit 3", "a \\ b!|0|日本\n"
	for _, shell := range []string{"bash", "zsh", "fish", "dash"} {
		for _, command := range []string{runner, quickRunner} {
			cmd := exec.Command(lab.Need(t, shell), "-c", command)
			cmd.Env, cmd.Stdin = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}, strings.NewReader(script)
			if out, _ := cmd.Output(); string(out) != fmt.Sprintf("\x00pid=%d\x00%s", cmd.Process.Pid, want) || cmd.ProcessState.ExitCode() != 3 {
				t.Errorf("%s printed %q for %s", shell, out, command)
			}
		}
	}
}
