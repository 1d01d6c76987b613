package session

import (
	"context"
	"sync"
	"sync/atomic"

	"tandem/session/job"
)

// Progress says how many of its bytes the work has moved. It is cheap enough to call for each
// packet, from any goroutine.
func (p *Permit) Progress(done, total int64) { p.job.SetProgress(done, total) }

// Gauge follows the progress of the job that a call waits for.
type Gauge struct{ job atomic.Pointer[job.Job] }

type gaugeKey struct{}

// Attach returns the context for a call that the gauge is to follow.
func (g *Gauge) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, gaugeKey{}, g)
}

// Read returns the bytes moved and their total, which is 0 for work that counts none.
func (g *Gauge) Read() (done, total int64) {
	if j := g.job.Load(); j != nil {
		return j.Progress()
	}
	return 0, 0
}

func follow(ctx context.Context, j *job.Job) {
	if g, ok := ctx.Value(gaugeKey{}).(*Gauge); ok {
		g.job.Store(j)
	}
}

// meter returns what counts an action's bytes towards a total.
func (p *Permit) meter(total int64) func(int64) {
	var mu sync.Mutex
	var done int64
	p.Progress(0, total)
	return func(n int64) {
		mu.Lock()
		defer mu.Unlock()
		done += n
		p.Progress(min(done, total), total)
	}
}
