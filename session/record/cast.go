package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
	"unicode/utf8"
)

// Header is the first line of an asciicast v2 file.
type Header struct {
	Version   int   `json:"version"`
	Width     int   `json:"width"`
	Height    int   `json:"height"`
	Timestamp int64 `json:"timestamp"`
	// Title is the host's alias.
	Title string `json:"title"`
}

// Kind is an event's code in the file.
type Kind string

// The kinds of event that are recorded.
const (
	Output Kind = "o"
	Resize Kind = "r"
	Marker Kind = "m"
)

// Event is one of the lines after the header.
type Event struct {
	// At counts from the file's start.
	At   time.Duration
	Kind Kind
	Data string
}

// appendEvent adds an event's line. A byte that is not UTF-8 becomes U+FFFD. Every byte of a flood
// passes here, so it writes into the caller's buffer, without the copies that encoding/json needs.
func appendEvent(out []byte, at time.Duration, kind Kind, data []byte) []byte {
	const hex = "0123456789abcdef"
	out = strconv.AppendFloat(append(out, '['), at.Seconds(), 'f', 6, 64)
	out = append(out, `,"`+kind+`","`...)
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c >= ' ' && c < 0x7f:
			out = append(out, c)
		case c == '\n':
			out = append(out, '\\', 'n')
		case c == '\r':
			out = append(out, '\\', 'r')
		case c < utf8.RuneSelf:
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			r, size := utf8.DecodeRune(data[i:])
			out, i = utf8.AppendRune(out, r), i+size-1
		}
	}
	return append(out, "\"]\n"...)
}

// maxSeconds keeps an event's time within a Duration.
const maxSeconds = 1e9

// Reader reads an asciicast v2 file.
type Reader struct {
	Header
	in   *bufio.Reader
	line int
}

// NewReader reads the header.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, 64<<10), line: 1}
	line, err := r.in.ReadSlice('\n')
	if err != nil && err != io.EOF && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, err
	}
	if json.Unmarshal(line, &r.Header) != nil || r.Version != 2 {
		return nil, errors.New("line 1 is not the header of an asciicast v2 file")
	}
	return r, nil
}

// Next returns the next event, or io.EOF. A last line that was cut short counts as the end.
func (r *Reader) Next() (Event, error) {
	for {
		line, err := r.in.ReadBytes('\n')
		if r.line++; err != nil && err != io.EOF {
			return Event{}, err
		}
		var e Event
		var seconds float64
		switch bad := json.Unmarshal(line, &[]any{&seconds, &e.Kind, &e.Data}); {
		case bad == nil && e.Kind != "" && seconds >= 0 && seconds < maxSeconds:
			e.At = time.Duration(seconds * float64(time.Second))
			return e, nil
		case err != nil:
			return Event{}, io.EOF
		case len(bytes.TrimSpace(line)) > 0:
			return Event{}, fmt.Errorf("line %d is not an event", r.line)
		}
	}
}
