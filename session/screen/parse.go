package screen

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	packed "github.com/charmbracelet/x/ansi/parser"
)

const (
	esc = 0x1b

	maxParams = 48
	maxParam  = 65535
)

type state uint8

const (
	inText state = iota
	inEscape
	inCSI
	// inOSC and inString skip text that draws nothing. Only the first can end with a bell.
	inOSC
	inString
)

// parser holds the unfinished sequence or character between two bytes. Unlike x/ansi's it takes no
// byte of UTF-8 for an 8-bit control, and keeps nothing of a string, however long.
type parser struct {
	state                state
	prefix, intermediate byte
	// malformed is set when the sequence must be read to its end and then ignored.
	malformed bool
	params    [maxParams]ansi.Param
	count     int
	partial   []byte
}

func (t *terminal) write(p []byte) {
	for ; len(t.parser.partial) > 0 && len(p) > 0; p = p[1:] {
		t.consume(append(t.parser.partial, p[0]))
	}
	if len(p) > 0 {
		t.consume(p)
	}
}

func (t *terminal) consume(p []byte) {
	t.parser.partial = t.parser.partial[:0]
	// scanned keeps the search for plain lines from reading any byte twice.
	for i, scanned := 0, 0; i < len(p); {
		switch b := p[i]; {
		case t.parser.state != inText:
			t.sequenceByte(b)
			i++
		case b < ' ' || b == ansi.DEL:
			t.control(b)
			i++
			if b == '\n' && i > scanned && t.atFreshBottom() {
				taken, seen := t.skipPlainLines(p[i:])
				i, scanned = i+taken, i+seen
			}
		case b < utf8.RuneSelf:
			n := printableASCII(p[i:])
			t.printASCII(p[i : i+n])
			i += n
		case !utf8.FullRune(p[i:]):
			t.parser.partial = append(t.parser.partial, p[i:]...)
			return
		default:
			i += t.printUnicode(p[i:])
		}
	}
}

// printableASCII returns how many bytes at the start of p are from space to tilde.
func printableASCII(p []byte) int {
	const ones = 0x0101010101010101
	n := 0
	for ; n+8 <= len(p); n += 8 {
		// A byte's top bit ends up set if it is below a space or above a tilde.
		word := binary.LittleEndian.Uint64(p[n:])
		if outside := (word | (word - ' '*ones) | (word + ones)) & (0x80 * ones); outside != 0 {
			return n + bits.TrailingZeros64(outside)/8
		}
	}
	for n < len(p) && p[n] >= ' ' && p[n] <= '~' {
		n++
	}
	return n
}

func (t *terminal) sequenceByte(b byte) {
	switch p := &t.parser; {
	case b == esc:
		t.control(b)
	case b == ansi.CAN || b == ansi.SUB || b == ansi.BEL && p.state == inOSC:
		p.state = inText
	case p.state >= inOSC || b >= ansi.DEL:
	case b < ' ':
		t.control(b)
	case b < '0':
		p.malformed = p.malformed || p.intermediate != 0
		p.intermediate = b
	case p.state == inCSI && b < '@':
		p.paramByte(b)
	case p.malformed:
		p.state = inText
	case p.state == inCSI:
		p.state = inText
		t.csi(b, p.params[:p.count])
	default:
		p.state = inText
		t.escape(b)
	}
}

func (p *parser) begin() {
	p.state, p.prefix, p.intermediate, p.malformed, p.count = inEscape, 0, 0, false, 0
}

func (p *parser) paramByte(b byte) {
	if b > ';' || p.intermediate != 0 {
		p.malformed = p.malformed || p.count > 0 || p.prefix != 0 || p.intermediate != 0
		p.prefix = b
		return
	}
	if p.count == 0 {
		p.params[0], p.count = packed.MissingParam, 1
	}
	switch last := &p.params[p.count-1]; {
	case b <= '9':
		*last = ansi.Param(min(last.Param(0)*10+int(b-'0'), maxParam))
	case p.count == maxParams:
		p.malformed = true
	default:
		if b == ':' {
			*last |= packed.HasMoreFlag
		}
		p.params[p.count] = packed.MissingParam
		p.count++
	}
}
