package screen

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tandem/test/lab"
)

// residentBytes asks ps, which Linux and macOS both have.
func residentBytes(b *testing.B, ps string) float64 {
	b.Helper()
	out, err := exec.Command(ps, "-o", "rss=", "-p", strconv.Itoa(os.Getpid())).Output()
	if err != nil {
		b.Fatal(err)
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	if err != nil {
		b.Fatal(err)
	}
	return kib * 1024
}

// BenchmarkResidentMemory fills 100 screens with 10,000 lines each, then floods them with three
// times as much. It forces no collection in between, so the garbage of drawing counts too.
func BenchmarkResidentMemory(b *testing.B) {
	const panes = 100
	ps := lab.Need(b, "ps")
	for _, c := range []struct{ name, format string }{
		{"log", logLine},
		{"coloured", colouredLine},
		// Overwriting a row's start loads it into the grid, and long lines reach keptBytes.
		{"long and redrawn", "%0190d\r\x1b[32mdone\x1b[m\r\n"},
		{"unbroken", "%0199d,"},
	} {
		output := numbered(c.format, keptLines)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				debug.FreeOSMemory()
				before, screens := residentBytes(b, ps), make([]*Screen, panes)
				for i := range screens {
					screens[i] = New(200, 50, nil)
				}
				fill := func(times int) (megabytesEach float64) {
					for _, s := range slices.Repeat(screens, times) {
						for chunk := range slices.Chunk(output, 32<<10) {
							s.Write(chunk)
							s.Frame()
						}
					}
					return (residentBytes(b, ps) - before) / panes / 1e6
				}
				b.ReportMetric(fill(1), "MB/pane")
				b.ReportMetric(fill(3), "MB/pane-after-flood")
				runtime.KeepAlive(screens)
			}
		})
	}
}
