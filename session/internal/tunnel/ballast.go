package tunnel

import (
	"sync"
	"weak"
)

// bulkBytes is how much a stream moves before it counts as a large transfer.
const bulkBytes = 4 << 20

// ballast is memory that is never touched, and that large transfers hold. The SSH library allocates
// for each packet, and in a heap as small as the hub's, collecting that took half of a download's time.
type ballast [16 << 20]byte

var shared struct {
	sync.Mutex
	weak.Pointer[ballast]
}

// holdBallast returns the one ballast. It goes when nothing holds it.
func holdBallast() *ballast {
	shared.Lock()
	defer shared.Unlock()
	held := shared.Value()
	if held == nil {
		held = new(ballast)
		shared.Pointer = weak.Make(held)
	}
	return held
}
