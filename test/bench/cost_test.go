package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"tandem/test/lab"
)

// procField returns a number from one of a process's files, counting from after its name.
func procField(b *testing.B, pid int, file string, index int) float64 {
	b.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		b.Skip("this needs /proc")
	}
	n, err := strconv.ParseFloat(strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))[index], 64)
	if err != nil {
		b.Fatal(err)
	}
	return n
}

func residentMB(b *testing.B, pid int) float64 {
	b.Helper()
	return procField(b, pid, "statm", 1) * float64(os.Getpagesize()) / 1e6
}

// cpuSeconds counts in the kernel's hundredths.
func cpuSeconds(b *testing.B, pids ...int) (seconds float64) {
	b.Helper()
	for _, pid := range pids {
		seconds += (procField(b, pid, "stat", 11) + procField(b, pid, "stat", 12)) / 100
	}
	return seconds
}

// BenchmarkPaneMemory gives the hub's growth for each of 100 panes that have printed 10,000 lines
// for an agent, and have been looked at.
func BenchmarkPaneMemory(b *testing.B) {
	const panes = 100
	l := newLab(b)
	cat := writeLog(l, 10_000)
	agent := l.Agent("bench")
	hub := l.Status().PID
	empty := residentMB(b, hub)
	for range panes {
		pane := agent.Connect(lab.Plain)
		agent.Output(pane, cat)
		agent.Screen(pane)
	}
	b.ReportMetric(empty, "empty-MB")
	report(b, (residentMB(b, hub)-empty)/panes, "MB-a-pane", 5)
}

// BenchmarkEndlessFlood compares the hub's peak in the second 15 seconds of a visible flood with
// that in the first.
func BenchmarkEndlessFlood(b *testing.B) {
	l := newLab(b)
	cat := writeLog(l, 100_000)
	attach(b, l, lab.Plain).press("while :; do " + cat + "; done\r")
	hub := l.Status().PID
	var peaks [2]float64
	for i := range 300 {
		time.Sleep(100 * time.Millisecond)
		peaks[i/150] = max(peaks[i/150], residentMB(b, hub))
	}
	b.ReportMetric(peaks[1], "MB")
	report(b, peaks[1]/peaks[0], "growth", 1.1)
}

// BenchmarkIdle gives the share of a core that the hub and a TUI with two panes use while nothing happens.
func BenchmarkIdle(b *testing.B) {
	const period = 20 * time.Second
	l := newLab(b)
	w := attach(b, l, lab.Tmux, lab.Plain)
	hub := l.Status().PID
	time.Sleep(2 * time.Second)
	before := cpuSeconds(b, hub, w.pid)
	time.Sleep(period)
	report(b, 100*(cpuSeconds(b, hub, w.pid)-before)/period.Seconds(), "%-of-a-core", 1)
}
