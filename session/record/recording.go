package record

import (
	"fmt"
	"sync"
	"time"
)

const (
	// What is recorded reaches the file after flushDelay, or as soon as flushSize bytes wait.
	flushDelay = 100 * time.Millisecond
	flushSize  = 256 << 10
	// Output within joinTime of an event's start joins that event, up to joinSize bytes.
	joinTime = 5 * time.Millisecond
	joinSize = 64 << 10
	// maxLabel is how many characters of a marker are kept.
	maxLabel = 1000
	// closeWait is the longest that Close waits for the disk.
	closeWait = 2 * time.Second
)

// Recording takes one pane's output. Its methods only copy to memory, and a goroutine that Close
// ends does the writing. Output that the disk does not take is dropped, and the file says how much.
type Recording struct {
	backlog int
	// waiting and urgent wake the writer: after flushDelay, and at once.
	waiting, urgent, done chan struct{}

	mu     sync.Mutex // guards the fields below
	batch  batch
	closed bool
}

// batch is what waits to be written. Each item's bytes follow those of the one before in data.
type batch struct {
	items []item
	data  []byte
}

type item struct {
	at   time.Time
	kind Kind
	// size is the count of its bytes in data, or for a gap of those that were dropped.
	size       int
	cols, rows int
}

// gap is the kind of an item that stands for dropped output.
const gap Kind = "gap"

// Start begins a recording. It cannot fail: what goes wrong on the disk goes to the hub's log.
func (s *Store) Start(paneID, host string, cols, rows int) *Recording {
	r := newRecording(s.backlog)
	go r.run(&writer{store: s, pane: paneID, host: host, cols: cols, rows: rows})
	return r
}

func newRecording(backlog int) *Recording {
	return &Recording{backlog: backlog, waiting: make(chan struct{}, 1), urgent: make(chan struct{}, 1), done: make(chan struct{})}
}

// Output records bytes that the pane printed, cut anywhere.
func (r *Recording) Output(p []byte) {
	if len(p) > 0 {
		r.add(item{kind: Output, size: len(p)}, p)
	}
}

// Resize records the pane's new size.
func (r *Recording) Resize(cols, rows int) { r.add(item{kind: Resize, cols: cols, rows: rows}, nil) }

// Marker records the start of a command.
func (r *Recording) Marker(label string) {
	text := fmt.Appendf(nil, "%.*s", maxLabel, label)
	if len(text) < len(label) {
		text = append(text, "…"...)
	}
	r.add(item{kind: Marker, size: len(text)}, text)
}

// Close writes what is left. Later calls of any method do nothing.
func (r *Recording) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	wake(r.waiting)
	wake(r.urgent)
	select {
	case <-r.done:
	case <-time.After(closeWait):
	}
}

func (r *Recording) add(next item, data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	b := &r.batch
	if next.at = time.Now(); len(data) > 0 && len(b.data) >= r.backlog {
		next.kind, data = gap, nil
	}
	if n := len(b.items); n > 0 && b.items[n-1].takes(next) {
		b.items[n-1].size += next.size
	} else {
		b.items = append(b.items, next)
	}
	b.data = append(b.data, data...)
	wake(r.waiting)
	if len(b.data) >= flushSize {
		wake(r.urgent)
	}
}

func (i item) takes(next item) bool {
	return i.kind == next.kind && (i.kind == gap || i.kind == Output && i.size < joinSize && next.at.Sub(i.at) < joinTime)
}

func wake(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (r *Recording) run(w *writer) {
	defer close(r.done)
	defer w.endPart()
	var spare batch
	for closed := false; !closed; {
		select {
		case <-r.waiting:
		case <-time.After(10 * flushDelay):
			// A quiet pane gives back the memory that a flood took.
			spare, w.out = batch{}, nil
			r.mu.Lock()
			if len(r.batch.items) == 0 {
				r.batch = batch{}
			}
			r.mu.Unlock()
			<-r.waiting
		}
		select {
		case <-r.urgent:
		case <-time.After(flushDelay):
		}
		r.mu.Lock()
		spare, r.batch, closed = r.batch, batch{spare.items[:0], spare.data[:0]}, r.closed
		r.mu.Unlock()
		w.write(spare, closed)
	}
}
