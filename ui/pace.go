package ui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
)

const (
	// floodFrame is the least time between two drawings for output that does not stop.
	floodFrame = 25 * time.Millisecond
	// For echoTime after a key, drawings are only echoFrame apart, so that its echo is not kept waiting.
	echoTime, echoFrame = 12 * time.Millisecond, time.Millisecond
	// burst is how many drawings in a row are free after quiet: a command changes state, then prints.
	burst = 3
)

// changed says that the hub, or the time, has moved on.
type changed struct{}

// pacer turns the hub's changes into messages: at once after quiet, and spaced out under a flood.
type pacer struct {
	keyed chan struct{}
	alarm *time.Timer
}

func newPacer() pacer { return pacer{keyed: make(chan struct{}, 1), alarm: time.NewTimer(time.Second)} }

// expectEcho says that a key has gone to a pane.
func (p pacer) expectEcho() {
	select {
	case p.keyed <- struct{}{}:
	default:
	}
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
		// owed is the time up to which drawings have been paid for.
		owed, echoUntil time.Time
		rest            <-chan time.Time
	)
	for {
		listening := changes
		if rest != nil {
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
		case <-p.keyed:
			rest, echoUntil = nil, time.Now().Add(echoTime)
		case <-rest:
			rest = nil
		case <-listening:
			send(changed{})
			now := time.Now()
			if now.Before(echoUntil) {
				rest = time.After(echoFrame)
				continue
			}
			if credit := now.Add(-burst * floodFrame); owed.Before(credit) {
				owed = credit
			}
			if owed = owed.Add(floodFrame); owed.After(now) {
				rest = time.After(owed.Sub(now))
			}
		}
	}
}
