package ui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tandem/session"
	"tandem/session/health"
)

func wantShown(t *testing.T, shown string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(shown) {
			t.Fatalf("want %s in:\n%s", pattern, shown)
		}
	}
}

func TestSideShowsAllOnASmallScreen(t *testing.T) {
	d := newDesk(80, 24, "web", "db")
	d.hosts = slices.Clone(d.hosts)
	d.hosts[0].Health = health.Brief{Known: true, Load: 0.42, Memory: 37.2, Disk: health.Unknown}
	d.Mounts = []session.MountInfo{{Host: "web", Path: "/srv", Title: "shop"}}
	d.Tunnels = []session.TunnelInfo{{Host: "db", LocalPort: 1080, State: session.TunnelOpen, Sent: 999, Received: 5 << 20}}
	d.Agents = []session.AgentInfo{{Name: "claude", Doing: "web: upload", Done: 999 << 20, Total: 1000 << 20}}
	wantShown(t, d.press(""), `web .*\n +0\.4 mem 38% disk \?`, `WORKSPACES.*\n shop web:/srv`, `1080 → socks5.*\n +db +↑999B ↓5\.0M`, `━+─ +99% 1\.0G`)
}

func TestTransferIsDrawnByTimeAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(140, 40, "web")
		for _, total := range []int64{0, 100} {
			d.Agents = []session.AgentInfo{{Name: "claude", Doing: "web: upload", Total: total}}
			d.press("")
			select {
			case <-d.m.pacer.alarm.C:
			case <-time.After(2 * time.Second):
				t.Fatalf("with a total of %d, nothing draws the screen", total)
			}
		}
	})
}

func TestHostsWithFiguresScrollAndTakeClicks(t *testing.T) {
	d := newDesk(140, 20)
	for i := range 40 {
		d.hosts = append(d.hosts, session.HostInfo{Alias: fmt.Sprintf("h%02d", i), Health: health.Brief{Known: i%3 == 0, Load: float64(i + 10)}})
	}
	for i := range 40 {
		pattern := fmt.Sprintf("›. h%02d ", i)
		if i%3 == 0 {
			pattern += fmt.Sprintf(`.*\n +load %d `, i+10)
		}
		wantShown(t, d.press(""), pattern)
		d.press("j")
	}
	rows := strings.Split(d.press("g"), "\n")
	y := slices.IndexFunc(rows, func(row string) bool { return strings.Contains(row, "h04") })
	wantShown(t, d.press(fmt.Sprintf("\x1b[<0;5;%dM", y+1)), "›. h04")
	wantShown(t, d.press(fmt.Sprintf("\x1b[<0;5;%dM", y)), "›. h03")
}
