package bench

import (
	"bytes"
	"path/filepath"
	"testing"
	"time"

	"tandem/test/lab"
)

// BenchmarkExec times `echo hi` through `tandem mcp`, in turns with `ssh HOST true` over a ControlMaster.
func BenchmarkExec(b *testing.B) {
	for _, host := range []string{lab.Tmux, lab.Plain} {
		b.Run(host, func(b *testing.B) {
			l := newLab(b)
			control := filepath.Join(l.Dir, "control")
			run(b, ssh(l, "-MNf", "-S", control, host))
			b.Cleanup(func() { run(b, ssh(l, "-S", control, "-O", "exit", host)) })
			agent := l.Agent("bench")
			args := lab.Args{"session_id": agent.Connect(host), "command": "echo hi"}
			var ours, theirs []time.Duration
			for range 20 {
				for range 10 {
					theirs = append(theirs, timed(func() { run(b, ssh(l, "-S", control, host, "true")) }))
				}
				for range 50 {
					var reply lab.Message
					ours = append(ours, timed(func() { reply = agent.Start("exec", args).Reply() }))
					if !bytes.Contains(reply.Result, []byte(`"output":"hi\n"`)) {
						b.Fatalf("%s", reply.Result)
					}
				}
			}
			b.ReportMetric(median(ours), "ms")
			b.ReportMetric(median(theirs), "ssh-ms")
			report(b, median(ours)/median(theirs), "of-ssh", 0.15)
		})
	}
}

// BenchmarkRoundTrips counts the round trips that `echo hi` takes over a link of 100 ms.
func BenchmarkRoundTrips(b *testing.B) {
	const roundTrip = 100 * time.Millisecond
	for _, host := range []string{"far", "plain-far"} {
		b.Run(host, func(b *testing.B) {
			l := newLab(b)
			link, agent := l.Relay(host), l.Agent("bench")
			pane := agent.Connect(host)
			link.Delay(roundTrip)
			var times []time.Duration
			for range 20 {
				times = append(times, timed(func() { agent.Output(pane, "echo hi") }))
			}
			report(b, median(times)/float64(roundTrip.Milliseconds()), "round-trips", 1.1)
		})
	}
}

// BenchmarkGroup times `sleep 1` in 20 panes against the same in one.
func BenchmarkGroup(b *testing.B) {
	agent := newLab(b).Agent("bench")
	var panes []string
	for range 20 {
		panes = append(panes, agent.Connect(lab.Tmux))
	}
	var one, all []time.Duration
	for range 5 {
		one = append(one, timed(func() { agent.Output(panes[0], "sleep 1") }))
		all = append(all, timed(func() { agent.Must("group_exec", lab.Args{"session_ids": panes, "command": "sleep 1"}) }))
	}
	report(b, median(all)/median(one), "of-one-pane", 1.2)
}
