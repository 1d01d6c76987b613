package session

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTunnelKeepsTheHubRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, err := New(Options{Dir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		defer h.Close()
		idleWith := func(open ...*liveTunnel) bool {
			h.tunnels.mu.Lock()
			h.tunnels.open = open
			h.tunnels.mu.Unlock()
			select {
			case <-h.Idle():
				return true
			case <-time.After(2 * idleExit):
				return false
			}
		}
		if with, without := idleWith(&liveTunnel{}), idleWith(); with || !without {
			t.Errorf("idle with a tunnel: %t; without: %t", with, without)
		}
	})
}
