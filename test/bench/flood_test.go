package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tandem/test/lab"
)

const floodRounds = 5

// writeLog writes a log of that many lines, of 100 bytes each, and returns the command that prints it.
func writeLog(l *lab.Lab, lines int) string {
	var log strings.Builder
	for i := range lines {
		fmt.Fprintf(&log, "2026-01-02T03:04:%02d.%06dZ INFO  http request method=GET path=/orders/%07d status=200 ms=%04d\n", i%60, i%1e6, i*7919%1e7, i%977)
	}
	l.Write("app.log", log.String())
	return "cat " + l.Path("app.log")
}

// BenchmarkFloodPlain times 50 MB through a visible pane on a plain PTY.
func BenchmarkFloodPlain(b *testing.B) {
	l := newLab(b)
	cat := writeLog(l, 500_000)
	tandem := attach(b, l, lab.Plain)
	socket := filepath.Join(l.Dir, "baseline")
	tmux := exec.Command("tmux", "-u", "-S", socket, "-f", "/dev/null", "new-session", "ssh", "-F", l.SSHConfig, lab.Plain)
	tmux.Env = l.Env
	b.Cleanup(func() { _ = exec.Command("tmux", "-S", socket, "kill-server").Run() })
	inTmux := openWindow(b, tmux, "@")
	inTmux.command("true")
	var ours, viaTmux, bare []time.Duration
	for range floodRounds {
		ours, viaTmux = append(ours, tandem.command(cat)), append(viaTmux, inTmux.command(cat))
		// The login is no part of the baseline.
		login := timed(func() { run(b, ssh(l, "-tt", lab.Plain, "true")) })
		bare = append(bare, timed(func() { run(b, ssh(l, "-tt", lab.Plain, cat)) })-login)
	}
	b.ReportMetric(median(ours), "ms")
	report(b, median(ours)/median(viaTmux), "of-ssh-in-tmux", 1)
	report(b, median(ours)/median(bare), "of-ssh-to-null", 1.5)
}

// BenchmarkFloodTmux times 50 MB through a visible pane in tmux on the host.
func BenchmarkFloodTmux(b *testing.B) {
	l := newLab(b)
	cat := writeLog(l, 500_000)
	tandem := attach(b, l, lab.Tmux)
	var ours, bare []time.Duration
	for range floodRounds {
		ours, bare = append(ours, tandem.command(cat)), append(bare, controlClient(b, l, cat))
	}
	b.ReportMetric(median(ours), "ms")
	report(b, median(ours)/median(bare), "of-control-client", 1.3)
}

// controlClient times a command's output through a control-mode client that only reads.
func controlClient(b *testing.B, l *lab.Lab, command string) time.Duration {
	b.Helper()
	client := ssh(l, lab.Tmux, fmt.Sprintf("tmux -u -C new-session -x 170 -y 42 'echo begin; %s; echo finish; sleep 1'", command))
	in, _ := client.StdinPipe()
	out, _ := client.StdoutPipe()
	if err := client.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() { _ = client.Wait() }()
	defer in.Close()
	var start time.Time
	for lines := bufio.NewReaderSize(out, 1<<20); ; {
		line, err := lines.ReadSlice('\n')
		switch {
		case err != nil:
			b.Fatal(err)
		case start.IsZero() && bytes.HasPrefix(line, []byte("%output")):
			start = time.Now()
		case bytes.Contains(line[max(len(line)-20, 0):], []byte("finish")):
			return time.Since(start)
		}
	}
}
