package remotefs

import (
	"sync"
	"time"
)

const (
	// chunk is the largest packet that every server takes whole.
	chunk = 32 << 10
	// The bounds of a window, in chunks.
	leastWindow, firstWindow, mostWindow = 2, 8, 192
	// maxQueue is how long chunks may make others wait. A pane's keys share their connection.
	maxQueue = 15 * time.Millisecond
)

// pacer keeps as many chunks underway as fill the link, and no more: it narrows its window when
// they take longer than the quickest did, which means that they queue.
type pacer struct {
	mu       sync.Mutex // guards the fields below
	room     *sync.Cond
	underway int
	window   float64
	quickest time.Duration
}

func newPacer() *pacer {
	p := &pacer{window: firstWindow}
	p.room = sync.NewCond(&p.mu)
	return p
}

// enter waits for room. Chunks that are underway always end, if only with their session.
func (p *pacer) enter() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.underway >= int(p.window) {
		p.room.Wait()
	}
	p.underway++
	return time.Now()
}

// leave notes how long a chunk took.
func (p *pacer) leave(took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.quickest == 0 || took < p.quickest {
		p.quickest = took
	}
	if took > p.quickest+max(maxQueue, p.quickest/2) {
		p.window = max(p.window-0.5, leastWindow)
	} else if 2*p.underway >= int(p.window) {
		p.window = min(p.window+1, mostWindow)
	}
	p.underway--
	p.room.Broadcast()
}
