package pane

import (
	"io"
	"slices"
	"strings"
	"testing"

	"tandem/session/internal/conn"
	"tandem/session/internal/tmux"
)

type faultyTerminal struct{ conn.Terminal }

func (faultyTerminal) Read([]byte) (int, error)    { panic("a fault in a transport") }
func (faultyTerminal) Write(p []byte) (int, error) { return io.Discard.Write(p) }
func (faultyTerminal) Resize(int, int) error       { return nil }
func (faultyTerminal) Close() error                { return nil }

type endWatcher struct {
	Watcher
	ended chan *End
}

func (endWatcher) Changed()         {}
func (w endWatcher) Ended(end *End) { w.ended <- end }

func TestPanicEndsOnlyThePane(t *testing.T) {
	w := endWatcher{ended: make(chan *End, 1)}
	New(80, 24, w).Start(Wiring{Terminal: faultyTerminal{}})
	if end := <-w.ended; !strings.Contains(end.Error(), "a fault in a transport") {
		t.Fatal(end)
	}
}

func TestOutputIsFoundInACapture(t *testing.T) {
	twice := []string{"me$ make", "old", "me$ make", "make: new  ", "endme$ "}
	for name, c := range map[string]struct {
		capture      tmux.Capture
		ended, whole bool
		want         []string
	}{
		"the later of two runs": {tmux.Capture{Lines: twice, NoteRow: 2}, true, true, []string{"make: new", "end"}},
		"still running":         {tmux.Capture{Lines: twice[:4], NoteRow: 2}, false, true, []string{"make: new  "}},
		"below a wrapped line":  {tmux.Capture{Lines: append([]string{strings.Repeat("x", 161)}, twice...), NoteRow: 5}, true, true, []string{"make: new", "end"}},
		"scrolled out":          {tmux.Capture{Lines: []string{"8", "9", "me$ "}, Trimmed: true}, true, false, []string{"8", "9", ""}},
	} {
		c.capture.Cols = 80
		if got, whole := (Note{Anchor: "make"}).outputIn(c.capture, c.ended); !slices.Equal(got, c.want) || whole != c.whole {
			t.Errorf("%s: %q, and whole is %t", name, got, whole)
		}
	}
}
