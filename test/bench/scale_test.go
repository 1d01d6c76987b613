package bench

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"tandem/test/lab"
)

// BenchmarkScale gives `exec` and the hub's memory with no pane, with 10 and with 100, all in tmux.
func BenchmarkScale(b *testing.B) {
	l := newLab(b)
	agent := l.Agent("bench")
	agent.Request("tools/list", nil).Reply()
	hub := l.Status().PID
	report(b, residentMB(b, hub), "idle-MB", 35)
	var panes []string
	var took []float64
	for _, count := range []int{10, 100} {
		for len(panes) < count {
			panes = append(panes, agent.Connect(lab.Tmux))
		}
		var times []time.Duration
		for i := range 500 {
			args := lab.Args{"session_id": panes[i%count], "command": "echo hi"}
			times = append(times, timed(func() { agent.Start("exec", args).Reply() }))
		}
		took = append(took, median(times))
		b.ReportMetric(median(times), fmt.Sprint("ms-at-", count))
		b.ReportMetric(residentMB(b, hub), fmt.Sprint("MB-at-", count))
	}
	b.ReportMetric(took[1]/took[0], "growth")
}

// BenchmarkStart times `tandem mcp` from its start to the end of tools/list, in turns with `tandem --version`.
func BenchmarkStart(b *testing.B) {
	l := newLab(b)
	l.Agent("keeper")
	var ours, version []time.Duration
	for range 50 {
		version = append(version, timed(func() { run(b, l.Command("--version")) }))
		relay := l.Command("mcp")
		relay.Stdout, relay.Stdin = io.Discard, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`)
		ours = append(ours, timed(func() { run(b, relay) }))
	}
	b.ReportMetric(median(ours), "ms")
	report(b, median(ours)/median(version), "of-version", 5)
}
