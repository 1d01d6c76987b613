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
