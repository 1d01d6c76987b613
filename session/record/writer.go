package record

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"time"
	"unicode/utf8"
)

// writer turns one pane's batches into files. Only the recording's goroutine uses it.
type writer struct {
	store      *Store
	pane, host string
	cols, rows int

	// file is nil between parts. started is the time that its events count from, and size its length.
	file    *os.File
	started time.Time
	size    int64
	// out holds lines for the file, which stand for outBytes of output.
	out      []byte
	outBytes int
	// partial is the start of a character whose end has not come yet.
	partial []byte
	// lost is how much output was dropped since the file last said so.
	lost    int
	failing bool
}

// write records a batch. After the last one nothing is held back.
func (w *writer) write(b batch, last bool) {
	if w.file != nil {
		if _, err := os.Stat(w.file.Name()); err != nil {
			w.endPart()
		}
	}
	for _, i := range b.items {
		switch i.kind {
		case gap:
			w.lost, w.partial = w.lost+i.size+len(w.partial), nil
		case Resize:
			w.event(i.at, Resize, fmt.Appendf(nil, "%dx%d", i.cols, i.rows))
			w.cols, w.rows = i.cols, i.rows
		case Marker:
			w.event(i.at, Marker, b.data[:i.size])
			b.data = b.data[i.size:]
		case Output:
			w.event(i.at, Output, w.wholeCharacters(b.data[:i.size]))
			b.data = b.data[i.size:]
		}
	}
	if last {
		w.event(time.Now(), Output, w.partial)
	}
	w.flush()
}

// wholeCharacters returns p after what was held back, and holds back a character that p cuts.
func (w *writer) wholeCharacters(p []byte) []byte {
	if len(w.partial) > 0 {
		p, w.partial = append(w.partial, p...), nil
	}
	for i := len(p) - 1; i >= max(len(p)-utf8.UTFMax+1, 0); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			w.partial = append(w.partial, p[i:]...)
			return p[:i]
		}
	}
	return p
}

func (w *writer) event(at time.Time, kind Kind, data []byte) {
	if len(data) == 0 && w.lost == 0 {
		return
	}
	if w.size+int64(len(w.out)) >= w.store.partSize {
		w.flush()
		w.endPart()
	}
	if w.size == 0 && len(w.out) == 0 {
		w.started = at
		header, _ := json.Marshal(Header{Version: 2, Width: w.cols, Height: w.rows, Timestamp: at.Unix(), Title: w.host})
		w.out = append(append(w.out, header...), '\n')
	}
	if w.lost > 0 {
		// As output, so that every player shows it. CAN ends a sequence that the gap cut.
		w.out = appendEvent(w.out, at.Sub(w.started), Output, fmt.Appendf(nil, "\x18\r\n[tandem: %d bytes were not recorded]\r\n", w.lost))
		w.outBytes, w.lost = w.outBytes+w.lost, 0
	}
	if len(data) > 0 {
		w.out = appendEvent(w.out, at.Sub(w.started), kind, data)
	}
	if kind == Output {
		w.outBytes += len(data)
	}
}

func (w *writer) flush() {
	if len(w.out) == 0 {
		return
	}
	err := w.put()
	if err != nil {
		w.lost += w.outBytes
		if !w.failing {
			slog.Warn("a pane is not being recorded", "pane", w.pane, "error", err)
		}
	}
	w.out, w.outBytes, w.failing = w.out[:0], 0, err != nil
}

// put appends out to the file, whole or not at all. After a failure the file is kept, because a
// new part for each try on a full disk would push the good ones out.
func (w *writer) put() (err error) {
	if w.file == nil {
		if w.file, err = w.store.create(w.pane, w.host, w.started); err != nil {
			return err
		}
	}
	if _, err := w.file.Write(w.out); err != nil {
		_ = w.file.Truncate(w.size)
		return err
	}
	w.size += int64(len(w.out))
	return nil
}

func (w *writer) endPart() {
	if w.file != nil {
		w.store.release(w.file)
	}
	w.file, w.size = nil, 0
}
