package bench

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"tandem/test/lab"
)

// BenchmarkConnect times `connect` to a ready prompt, in turns with a fresh `ssh HOST true`. Each round
// has an alias of its own, so it includes a login.
func BenchmarkConnect(b *testing.B) {
	const rounds = 25
	for _, host := range []string{lab.Tmux, lab.Plain} {
		b.Run(host, func(b *testing.B) {
			l := newLab(b)
			for i := range rounds {
				l.AddHost(l.Server.Entry(fmt.Sprint(host, i)))
			}
			agent := l.Agent("bench")
			var ours, theirs []time.Duration
			for i := range rounds {
				alias := fmt.Sprint(host, i)
				theirs = append(theirs, timed(func() { run(b, ssh(l, alias, "true")) }))
				var r lab.Result
				ours = append(ours, timed(func() { r = agent.Must("connect", lab.Args{"host": alias}) }))
				if r.State != "ready" {
					b.Fatal(r)
				}
				agent.Must("disconnect", lab.Args{"session_id": r.SessionID})
			}
			b.ReportMetric(median(ours), "ms")
			b.ReportMetric(median(theirs), "ssh-ms")
			report(b, median(ours)/median(theirs), "of-ssh", 1)
		})
	}
}

// BenchmarkOneShot times `true` through SshExec on a pooled connection, in turns with the same over a ControlMaster.
func BenchmarkOneShot(b *testing.B) {
	l := newLab(b)
	control := filepath.Join(l.Dir, "control")
	run(b, ssh(l, "-MNf", "-S", control, lab.Plain))
	b.Cleanup(func() { run(b, ssh(l, "-S", control, "-O", "exit", lab.Plain)) })
	agent, args := l.Agent("bench"), lab.Args{"connection_id": lab.Plain, "command": "true"}
	agent.Must("SshExec", args)
	var ours, theirs []time.Duration
	for range 200 {
		theirs = append(theirs, timed(func() { run(b, ssh(l, "-S", control, lab.Plain, "true")) }))
		var r lab.Result
		ours = append(ours, timed(func() { r = agent.Must("SshExec", args) }))
		if r.Exit() != 0 {
			b.Fatal(r)
		}
	}
	b.ReportMetric(median(ours), "ms")
	b.ReportMetric(median(theirs), "ssh-ms")
	report(b, median(ours)/median(theirs), "of-ssh", 0.6)
}
