package conn

import (
	"context"
	"sync"
)

// turns limits how many do a thing at once, for each of some names. The zero value is ready.
type turns struct{ byName sync.Map }

// take waits until fewer than limit hold a name. release may be called more than once.
func (t *turns) take(ctx context.Context, name string, limit int) (release func(), err error) {
	found, _ := t.byName.LoadOrStore(name, make(chan struct{}, limit))
	slots := found.(chan struct{})
	select {
	case slots <- struct{}{}:
		return sync.OnceFunc(func() { <-slots }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
