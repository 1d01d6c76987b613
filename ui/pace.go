package ui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"tandem/session/screen"
)

const (
	// floodFrame is the least time between two drawings for output that does not stop.
	floodFrame = 25 * time.Millisecond
	// echoTime is how long a key's echo is looked out for, which is enough for a distant host.
	echoTime = 300 * time.Millisecond
	// burst is how many drawings in a row are free after quiet or a key: a command changes state, then prints.
	burst = 3
)

// changed says that the hub, or the time, has moved on.
type changed struct{}

// pacer turns the hub's changes into messages: at once after quiet and for an echo, and spaced out
// under a flood.
type pacer struct {
	keyed chan echo
	alarm *time.Timer
}

// echo is a screen that a key has gone to.
type echo struct {
	screen  *screen.Screen
	version uint64
	until   time.Time
	// left is how many more of its changes are drawn at once.
	left int
}

func (e *echo) awaited() bool { return e.left > 0 && time.Now().Before(e.until) }

// arrived reports whether the screen has changed since it was last asked.
func (e *echo) arrived() bool {
	if !e.awaited() || e.screen.Version() == e.version {
		return false
	}
	e.version, e.left = e.screen.Version(), e.left-1
	return true
}

func newPacer() pacer { return pacer{keyed: make(chan echo, 1), alarm: time.NewTimer(time.Second)} }

// expectEcho says that a key is about to go to a screen.
func (p pacer) expectEcho(s *screen.Screen) {
	select {
	case <-p.keyed:
	default:
	}
	p.keyed <- echo{s, s.Version(), time.Now().Add(echoTime), burst}
}

// wakeIn asks for a drawing after some time, in place of any asked for before. Zero asks for none.
func (p pacer) wakeIn(wait time.Duration) {
	if wait > 0 {
		p.alarm.Reset(wait)
	} else {
		p.alarm.Stop()
	}
}

func (p pacer) run(ctx context.Context, changes <-chan struct{}, sizes <-chan [2]int, send func(tea.Msg)) {
	var (
		// paid is the time up to which drawings have been paid for. Until rest ends, there is no credit.
		paid    time.Time
		rest    <-chan time.Time
		key     echo
		pending bool
	)
	for {
		listening := changes
		if pending && !key.awaited() {
			listening = nil
		}
		select {
		case <-ctx.Done():
			return
		case size, open := <-sizes:
			if !open {
				sizes = nil
			} else if size[0] > 0 && size[1] > 0 {
				send(tea.WindowSizeMsg{Width: min(size[0], maxCols), Height: min(size[1], maxRows)})
			}
		case <-p.alarm.C:
			send(changed{})
		case key = <-p.keyed:
		case <-rest:
			rest = nil
		case <-listening:
			pending = true
		}
		if !pending {
			continue
		}
		if free := key.arrived(); !free && rest != nil {
			continue
		} else if !free {
			if credit := time.Now().Add(-burst * floodFrame); paid.Before(credit) {
				paid = credit
			}
			if paid = paid.Add(floodFrame); time.Until(paid) > 0 {
				rest = time.After(time.Until(paid))
			}
		}
		pending = false
		send(changed{})
	}
}
