package screen

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/vt"
)

const (
	logLine      = "2031-04-02T14:02:11.%06dZ INFO request served method=GET path=/api/orders status=200 took=12ms\r\n"
	colouredLine = "\x1b[2m14:02:11.%06d\x1b[0m \x1b[1;32mINFO\x1b[0m request served method=GET path=/api/orders status=\x1b[36m200\x1b[0m took=12ms\r\n"
)

// numbered repeats format, giving it the count if it has a place for one.
func numbered(format string, n int) []byte {
	if !strings.Contains(format, "%") {
		return []byte(strings.Repeat(format, n))
	}
	var out []byte
	for i := range n {
		out = fmt.Appendf(out, format, i)
	}
	return out
}

func BenchmarkFlood(b *testing.B) {
	for _, flood := range []struct{ name, format string }{
		{"log", logLine},
		{"seq", "%d\r\n"},
		{"yes", "y\r\n"},
		{"coloured", colouredLine},
		{"tabs", "%d\tdeploy\t/srv/shop/releases/current\t4096\r\n"},
		{"japanese", "%d 注文を受け付けました。在庫を確認しています status=200\r\n"},
		{"marks", "%d आदेश प्राप्त हुआ ✔️ status=200\r\n"},
		{"unbroken", `{"id":%d,"state":"paid"},`},
		{"progress", "\r%7d [=====================>              ] 12.3 MB/s\x1b[K"},
		{"scattered", string(numbered("\x1b[%d;110H*", 2*gridSlots))},
		{"fullscreen", "\x1b[7;3H\x1b[30;46m%7d deploy  20  0  812M  96M S  0.7  1.2 /usr/bin/shop\x1b[m\x1b[K\x1b[2;20r\x1b[20H\n\x1b[r"},
	} {
		output := numbered(flood.format, 50_000)
		b.Run(flood.name, func(b *testing.B) {
			s := New(120, 32, nil)
			b.SetBytes(int64(len(output)))
			b.ReportAllocs()
			for b.Loop() {
				// A PTY gives at most this much in one read.
				for chunk := range slices.Chunk(output, 4096) {
					s.Write(chunk)
				}
			}
		})
	}
}

// BenchmarkBareEmulator is the baseline for the log flood.
func BenchmarkBareEmulator(b *testing.B) {
	output, e := numbered(logLine, 1000), vt.NewEmulator(120, 32)
	e.SetScrollbackSize(1)
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		_, _ = e.Write(output)
	}
}

func BenchmarkCommand(b *testing.B) {
	s := New(120, 32, nil)
	for b.Loop() {
		s.Write([]byte("\x1b[?2004h\x1b[1;32mdeploy@web-1\x1b[0m:/srv/shop$ "))
		s.MarkInput()
		s.CursorLine()
		s.MarkCommand(Tag{Who: "claude", Agent: true})
		s.Write([]byte("\x1b[7mecho hi\x1b[27m\b\b\b\b\b\b\becho hi\r\n\x1b[?2004l\r"))
		s.Input()
		s.Write([]byte("hi\r\n"))
	}
}

func BenchmarkFullScrollback(b *testing.B) {
	s := New(200, 50, nil)
	s.Write(numbered(logLine, 2*keptLines))
	cols := 200
	for _, op := range []struct {
		name string
		do   func()
	}{
		{"Frame", func() { s.Frame() }},
		{"Lines", func() { s.Lines() }},
		{"History", func() { s.History() }},
		{"Resize", func() { cols = 280 - cols; s.Resize(cols, 50) }},
	} {
		b.Run(op.name, func(b *testing.B) {
			for b.Loop() {
				op.do()
			}
		})
	}
}
