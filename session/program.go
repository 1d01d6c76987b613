package session

import (
	"os"
	"sync/atomic"
)

// program is the file that the hub was started from. A hub outlives an upgrade, and says so.
type program struct {
	path     string
	started  os.FileInfo
	replaced atomic.Bool
}

func runningProgram() *program {
	path, _ := os.Executable()
	started, _ := os.Stat(path)
	return &program{path: path, started: started}
}

// check reports whether it has just found another file there. One that has only gone, as after
// `go run`, is no upgrade.
func (p *program) check() bool {
	now, err := os.Stat(p.path)
	if err != nil || p.started == nil || os.SameFile(now, p.started) && now.ModTime().Equal(p.started.ModTime()) {
		return false
	}
	return !p.replaced.Swap(true)
}

func (p *program) problems() []string {
	if !p.replaced.Load() {
		return nil
	}
	return []string{"Tandem's program has been replaced, and the hub still runs the old one. `tandem stop` ends it, and any shell that is not in tmux"}
}
