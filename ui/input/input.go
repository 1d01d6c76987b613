// Package input owns the decoding of what a terminal sends. Bubble Tea's own reader holds Esc and
// every Alt key for 50 ms, and passes a paste through its key parser, which loses bytes.
package input

import (
	"bytes"
	"context"
	"io"
	"time"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

const (
	// patience is how long the start of a sequence waits for its end.
	patience = 50 * time.Millisecond
	// typedChunk is more than fingers put in one read. An Esc that ends a longer one may be a cut.
	typedChunk = 64
	// maxPaste bounds a paste's memory. A longer one is delivered in parts.
	maxPaste = 16 << 20
	// pastePatience ends a paste whose closing mark was lost, which would else swallow every key.
	pastePatience = 5 * time.Second
)

// Ambiguous is a key that came after an Esc in one read. It is that key with Alt, or else two keys,
// so a program has to get it as it was sent.
type Ambiguous struct {
	uv.KeyPressEvent
	Sent string
}

// Decoder turns bytes into events. The zero value is ready.
type Decoder struct {
	events  uv.EventDecoder
	held    []byte
	pasting bool
	// searched is how much of a paste is known not to hold its closing mark.
	searched int
}

// Feed returns the events that a read completes.
func (d *Decoder) Feed(chunk []byte) []uv.Event {
	d.held = append(d.held, chunk...)
	return d.decode(len(chunk) < typedChunk, false)
}

// Flush returns what was held back, once no more has come.
func (d *Decoder) Flush() []uv.Event { return d.decode(true, true) }

func (d *Decoder) decode(typed, final bool) (events []uv.Event) {
	for len(d.held) > 0 {
		if d.pasting {
			text, ok := d.paste(final)
			if !ok {
				break
			}
			events = append(events, uv.PasteEvent{Content: text})
			continue
		}
		n, event := d.events.Decode(d.held[:d.reach()])
		if !final && d.unfinished(n, event, typed) {
			break
		}
		if _, unknown := event.(uv.UnknownEvent); unknown && n == len(d.held) && n > 2 {
			// It never ended, so it was typed.
			n, event = d.events.Decode(d.held[:2])
		}
		sent := d.held[:max(n, 1)]
		d.held = d.held[len(sent):]
		switch event := event.(type) {
		case nil:
		case uv.PasteStartEvent:
			d.pasting = true
		case uv.MultiEvent:
			events = append(events, event...)
		case uv.KeyPressEvent:
			events = append(events, keyOf(event, sent))
		default:
			events = append(events, event)
		}
	}
	d.pasting = d.pasting && !final
	if len(d.held) == 0 {
		d.held = nil
	}
	return events
}

func keyOf(key uv.KeyPressEvent, sent []byte) uv.Event {
	// The key's place on a US keyboard names it only in a script that has no Latin letters.
	if key.Code < utf8.RuneSelf {
		key.BaseCode = 0
	}
	if rest, ok := bytes.CutPrefix(sent, []byte{ansi.ESC}); ok && utf8.RuneCount(rest) == 1 {
		return Ambiguous{key, string(sent)}
	}
	return key
}

// reach returns how many of the held bytes may be one event. Over a slow link a vi user's Esc comes
// in one read with the next keys, and must not pass for the start of a sequence that was not asked for.
func (d *Decoder) reach() int {
	if len(d.held) < 2 || d.held[0] != ansi.ESC {
		return len(d.held)
	}
	goesOn := func(with string) bool { return len(d.held) == 2 || bytes.ContainsAny(d.held[2:3], with) }
	switch kind := d.held[1]; {
	case kind == ansi.ESC:
		return 1
	case kind == '[', kind >= utf8.RuneSelf, kind == ']' && goesOn("1"), kind == 'O' && goesOn("ABCDEFHPQRS12345678"):
		return len(d.held)
	}
	return 2
}

// unfinished reports whether the held bytes, of which n decode to an event, may be the start of another.
func (d *Decoder) unfinished(n int, event uv.Event, typed bool) bool {
	rest := bytes.TrimPrefix(d.held, []byte{ansi.ESC})
	switch {
	case len(rest) == 0:
		return !typed
	case !utf8.FullRune(rest):
		return true
	case n < len(d.held):
		return false
	case len(d.held) == 2 && len(rest) == 1:
		return bytes.ContainsAny(rest, "[O]")
	}
	_, unknown := event.(uv.UnknownEvent)
	return unknown
}

func (d *Decoder) paste(final bool) (text string, ok bool) {
	const mark = ansi.BracketedPasteEnd
	end, next := len(d.held), len(d.held)
	switch i := bytes.Index(d.held[d.searched:], []byte(mark)); {
	case i >= 0:
		end, next, d.pasting = d.searched+i, d.searched+i+len(mark), false
	case final:
	case len(d.held) > maxPaste:
		end -= len(mark) + utf8.UTFMax
		for limit := end + utf8.UTFMax; end < limit && !utf8.RuneStart(d.held[end]); {
			end++
		}
		next = end
	default:
		d.searched = max(len(d.held)-len(mark), 0)
		return "", false
	}
	text, d.held, d.searched = string(d.held[:end]), d.held[next:], 0
	return text, true
}

// Read delivers the events of a terminal, those of one read together, until it or ctx ends.
// One Read of in may outlast it.
func Read(ctx context.Context, in io.Reader, deliver func([]uv.Event)) {
	chunks := make(chan []byte)
	go func() {
		defer close(chunks)
		buf := make([]byte, 32<<10)
		for {
			n, err := in.Read(buf)
			select {
			case chunks <- bytes.Clone(buf[:n]):
			case <-ctx.Done():
				return
			}
			if err != nil {
				return
			}
		}
	}()
	var d Decoder
	var timeout <-chan time.Time
	for {
		var events []uv.Event
		select {
		case <-ctx.Done():
			return
		case <-timeout:
			events = d.Flush()
		case chunk, open := <-chunks:
			if !open {
				return
			}
			events = d.Feed(chunk)
		}
		if len(events) > 0 {
			deliver(events)
		}
		switch {
		case d.pasting:
			timeout = time.After(pastePatience)
		case len(d.held) > 0:
			timeout = time.After(patience)
		default:
			timeout = nil
		}
	}
}
