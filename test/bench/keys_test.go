package bench

import (
	"testing"
	"time"

	"tandem/test/lab"
)

const frame = 1000.0 / 120

// keyToPaint returns the median time from a key to its echo in the window. The pauses differ, so that
// keys fall all over a frame.
func keyToPaint(w *window) float64 {
	var times []time.Duration
	for i := range 150 {
		key := string('а' + rune(i%20))
		times = append(times, w.until(key, key))
		w.press("\x15")
		time.Sleep(40*time.Millisecond + time.Duration(i*613%8333)*time.Microsecond)
	}
	return median(times)
}

// BenchmarkKeyToPaint times a key's echo, alone and while another visible pane runs yes, and then
// how long Ctrl-C takes to bring that pane's prompt back.
func BenchmarkKeyToPaint(b *testing.B) {
	for _, host := range []string{lab.Tmux, lab.Plain} {
		b.Run(host, func(b *testing.B) {
			l := newLab(b)
			w := attach(b, l, host)
			l.Agent("bench").Connect(host)
			quiet := keyToPaint(w)
			report(b, quiet/frame, "frames", 1)
			b.ReportMetric(quiet, "ms")

			const first, second = "\x071", "\x072"
			w.press(second + `PS1='\316\251 '; yes` + "\r" + first)
			time.Sleep(time.Second)
			report(b, keyToPaint(w)/quiet, "times-beside-yes", 2)
			w.press(second)
			b.ReportMetric(median([]time.Duration{w.until("\x03", end)}), "ctrl-c-ms")
		})
	}
}
