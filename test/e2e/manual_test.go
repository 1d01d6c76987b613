package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"tandem/test/lab"
)

func TestExamplesInTheManualRun(t *testing.T) {
	l := newLab(t, auto)
	l.AddHost(l.Server.Entry("web-1", "db-1"))
	l.Write(filepath.Join(l.Home, ".ssh", "db"), l.Read(l.Server.Key))
	l.Agent("claude").Output("web-1", "true")
	pages, _ := filepath.Glob("../../docs/*.md")
	blocks := 0
	for _, page := range append(pages, "../../README.md") {
		text, _ := os.ReadFile(page)
		for _, block := range regexp.MustCompile("(?ms)^```sh\n(.*?)^```").FindAllSubmatch(text, -1) {
			shell := exec.Command("sh", "-exc", string(block[1]))
			shell.Dir, shell.Env = l.Home, l.Command().Env
			shell.Env = append(shell.Env, "PATH="+filepath.Dir(lab.Binary(t))+":"+os.Getenv("PATH"))
			wantNoText(t, mustRun(t, shell), `"ok":false`)
			blocks++
		}
	}
	wantEqual(t, "there are examples", blocks >= 5, true)
}
