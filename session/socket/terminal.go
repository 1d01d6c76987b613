package socket

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// An operator's connection carries frames both ways: a type, a length in two bytes, and that much.
const (
	bytesFrame = 'b'
	sizeFrame  = 's'
	endFrame   = 'e'
	maxFrame   = 1<<16 - 1
)

// Ended is the hub's last word to a terminal. Reason is empty when the operator detached.
type Ended struct{ Reason string }

func (e *Ended) Error() string { return e.Reason }

// Terminal is either end of an operator's connection: keys and sizes one way, drawing the other.
type Terminal struct {
	conn io.ReadWriter
	// Sizes holds the latest window size that has not been taken.
	Sizes chan [2]int
	left  int
}

// NewTerminal frames a connection.
func NewTerminal(conn io.ReadWriter) *Terminal {
	return &Terminal{conn: conn, Sizes: make(chan [2]int, 1)}
}

func (t *Terminal) send(kind byte, body []byte) error {
	_, err := t.conn.Write(append(binary.BigEndian.AppendUint16([]byte{kind}, uint16(len(body))), body...))
	return err
}

func (t *Terminal) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, maxFrame) {
		if err := t.send(bytesFrame, chunk); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// Resize tells the other end the window's size.
func (t *Terminal) Resize(cols, rows int) error {
	return t.send(sizeFrame, binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, uint16(cols)), uint16(rows)))
}

// End makes the other end's Read fail with Ended.
func (t *Terminal) End(reason string) error {
	return t.send(endFrame, []byte(reason[:min(len(reason), maxFrame)]))
}

func (t *Terminal) Read(p []byte) (int, error) {
	for t.left == 0 {
		var head [3]byte
		if _, err := io.ReadFull(t.conn, head[:]); err != nil {
			return 0, err
		}
		size := int(binary.BigEndian.Uint16(head[1:]))
		if head[0] == bytesFrame {
			t.left = size
			continue
		}
		body := make([]byte, size)
		if _, err := io.ReadFull(t.conn, body); err != nil {
			return 0, err
		}
		if head[0] == endFrame {
			return 0, &Ended{string(body)}
		}
		if head[0] != sizeFrame || size != 4 {
			return 0, fmt.Errorf("unknown frame %q", head[0])
		}
		select {
		case <-t.Sizes:
		default:
		}
		t.Sizes <- [2]int{int(binary.BigEndian.Uint16(body)), int(binary.BigEndian.Uint16(body[2:]))}
	}
	n, err := t.conn.Read(p[:min(len(p), t.left)])
	t.left -= n
	return n, err
}
