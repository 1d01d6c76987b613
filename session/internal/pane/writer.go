package pane

import (
	"sync"

	"tandem/session/internal/conn"
)

// maxBacklog is how much input may wait for a shell that does not read.
const maxBacklog = 32 << 20

// writer carries input and sizes to the terminal in order, so that nobody waits for the network.
type writer struct {
	wake chan struct{}

	mu      sync.Mutex // guards the fields below
	term    conn.Terminal
	replies bool
	backlog []byte
	size    [2]int
	closed  bool
}

func newWriter() *writer { return &writer{wake: make(chan struct{}, 1)} }

func (w *writer) change(apply func()) {
	w.mu.Lock()
	apply()
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *writer) start(term conn.Terminal, replies bool) {
	w.change(func() { w.term, w.replies = term, replies })
	go w.run(term)
}

func (w *writer) write(keys string) { w.change(func() { w.backlog = append(w.backlog, keys...) }) }

// reply sends the screen's answer to a query.
func (w *writer) reply(answer []byte) {
	w.change(func() {
		if w.replies && len(w.backlog) < maxBacklog {
			w.backlog = append(w.backlog, answer...)
		}
	})
}

func (w *writer) resize(cols, rows int) { w.change(func() { w.size = [2]int{cols, rows} }) }

// room reports whether n more bytes may be written.
func (w *writer) room(n int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.backlog)+n <= maxBacklog
}

func (w *writer) close() {
	var term conn.Terminal
	w.change(func() { w.closed, term = true, w.term })
	if term != nil {
		term.Close()
	}
}

// run ignores the terminal's errors: the reader meets the same fault, and reports it.
func (w *writer) run(term conn.Terminal) {
	for range w.wake {
		w.mu.Lock()
		keys, size, closed := w.backlog, w.size, w.closed
		w.backlog, w.size = nil, [2]int{}
		w.mu.Unlock()
		if closed {
			return
		}
		if size[0] > 0 {
			_ = term.Resize(size[0], size[1])
		}
		if len(keys) > 0 {
			_, _ = term.Write(keys)
		}
	}
}
