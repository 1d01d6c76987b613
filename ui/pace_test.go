package ui

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"tandem/session/screen"
)

func TestPacer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var drawings atomic.Int32
		p, changes := newPacer(), make(chan struct{}, 1)
		p.wakeIn(0)
		go p.run(t.Context(), changes, nil, func(tea.Msg) { drawings.Add(1) })
		// change changes the hub once a millisecond, and returns how many drawings that has caused.
		change := func(times int) int32 {
			for range times {
				time.Sleep(time.Millisecond)
				select {
				case changes <- struct{}{}:
				default:
				}
			}
			synctest.Wait()
			return drawings.Swap(0)
		}
		if n := change(burst); n != burst {
			t.Errorf("after quiet, %d changes are drawn %d times", burst, n)
		}
		if n := change(1000); n < 39 || n > 42 {
			t.Errorf("a second's flood is drawn %d times", n)
		}

		// During the flood a key costs no drawings, and its echo is drawn at once, however late.
		typedIn := screen.New(80, 24, nil)
		p.expectEcho(typedIn)
		if n := change(100); n > 4 {
			t.Errorf("while an echo is awaited, 100 ms of flood are drawn %d times", n)
		}
		typedIn.Write([]byte("a"))
		if n := change(1); n != 1 {
			t.Errorf("the echo is drawn %d times", n)
		}

		change(1)
		time.Sleep(time.Hour)
		if n := change(0); n != 1 {
			t.Errorf("the flood's end and an hour's quiet are drawn %d times", n)
		}
	})
}
