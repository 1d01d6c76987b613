// Package bench measures the built binary against baselines, on the same sshd and in the same run.
// Each benchmark decides its own number of rounds, and reports medians.
package bench

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/creack/pty"

	"tandem/test/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func newLab(b *testing.B) *lab.Lab {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	l := lab.New(b, lab.Options{Config: `mode = "auto"`, Direct: true})
	l.Env = append(l.Env, "TERM=xterm-256color")
	return l
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func median(times []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(times))[len(times)/2]) / float64(time.Millisecond)
}

// report gives a figure, and says so if it is over its target.
func report(b *testing.B, value float64, unit string, target float64) {
	b.Helper()
	b.ReportMetric(value, unit)
	if value > target {
		// A benchmark that fails prints no figures.
		b.Logf("MISSED: %.3f %s, where the target is %g", value, unit, target)
	}
}

func ssh(l *lab.Lab, args ...string) *exec.Cmd {
	cmd := exec.Command("ssh", append([]string{"-F", l.SSHConfig}, args...)...)
	cmd.Env = l.Env
	return cmd
}

func run(b *testing.B, cmd *exec.Cmd) {
	b.Helper()
	if err := cmd.Run(); err != nil {
		b.Fatal(cmd.Args, err)
	}
}

// window is a terminal that only looks for one piece of text, so that it costs next to nothing.
type window struct {
	b      *testing.B
	file   *os.File
	pid    int
	wanted atomic.Pointer[string]
	seen   chan struct{}
}

// openWindow runs a command in a window of 200 by 50, until it shows some text.
func openWindow(b *testing.B, cmd *exec.Cmd, first string) *window {
	b.Helper()
	w := &window{b: b, seen: make(chan struct{}, 1)}
	w.wanted.Store(&first)
	var err error
	if w.file, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 50}); err != nil {
		b.Fatal(err)
	}
	w.pid = cmd.Process.Pid
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		w.file.Close()
	})
	go w.watch()
	w.await()
	return w
}

func (w *window) watch() {
	const overlap = 16
	for buf := make([]byte, overlap+64<<10); ; {
		n, err := w.file.Read(buf[overlap:])
		if err != nil {
			return
		}
		if wanted := w.wanted.Load(); wanted != nil && bytes.Contains(buf[overlap-len(*wanted)+1:overlap+n], []byte(*wanted)) {
			w.wanted.Store(nil)
			w.seen <- struct{}{}
		}
		copy(buf, buf[n:overlap+n])
	}
}

func (w *window) await() {
	w.b.Helper()
	select {
	case <-w.seen:
	case <-time.After(time.Minute):
		w.b.Fatal("the window never showed", *w.wanted.Load())
	}
}

func (w *window) press(keys string) {
	w.b.Helper()
	if _, err := w.file.WriteString(keys); err != nil {
		w.b.Fatal(err)
	}
}

// until presses keys, and returns how long the window then takes to show some text.
func (w *window) until(keys, text string) time.Duration {
	w.b.Helper()
	w.wanted.Store(&text)
	return timed(func() {
		w.press(keys)
		w.await()
	})
}

// The command printEnd prints end, which is nowhere in its own text.
const printEnd, end = `printf '\316\251\n'`, "Ω"

// command types a line, and returns how long its end takes to show.
func (w *window) command(line string) time.Duration {
	w.b.Helper()
	took := w.until(line+"; "+printEnd+"\r", end)
	// A redraw must not show this end again.
	w.press("clear\r")
	time.Sleep(300 * time.Millisecond)
	return took
}

// attach opens the TUI with a pane on each host, at its prompt.
func attach(b *testing.B, l *lab.Lab, hosts ...string) *window {
	b.Helper()
	w := openWindow(b, l.Command(hosts...), "ready")
	w.command("true")
	return w
}
