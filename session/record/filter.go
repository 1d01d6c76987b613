package record

import (
	"regexp"
	"strings"
	"unicode"
)

// Filter makes recorded output safe for a real terminal. It passes text, colour, and the sequences
// that move the cursor and erase, and drops all else: nothing in its output can set the clipboard
// or the title, make the terminal answer, or change what keys send. The zero value is ready.
type Filter struct {
	state filterState
	// sequence is what has followed ESC so far.
	sequence []byte
	// styled means that a sequence or a shift has passed, and midLine that the last text was no newline.
	styled, midLine bool
	// alternate is the mode by which the alternate screen was entered, if it shows.
	alternate string
}

type filterState int

const (
	inText filterState = iota
	inSequence
	// inString is within OSC, DCS and the like, which run until BEL or ESC.
	inString
)

const (
	bell, shiftOut, shiftIn, cancel, substitute, escape = 0x07, 0x0e, 0x0f, 0x18, 0x1a, 0x1b
	// longestSequence is more than any that is passed needs.
	longestSequence = 128
)

var (
	// Counts have four digits at most, since some terminals take seconds over a huge one. 3J, which
	// erases the scrollback, is left out.
	drawing = regexp.MustCompile(`^(\[[0-9;:]*m|\[(\d{0,4}(;\d{0,4})?)[@A-IK-MPSTXZ` + "`" + `abdefr]|\[[012]?J|\[[su]|\[4[hl]|[78DEM]|[()][0B])$`)
	private = regexp.MustCompile(`^\[\?([0-9;]+)([hl])$`)
)

// Clean returns what is safe of the next piece of output. A sequence may be cut anywhere.
func (f *Filter) Clean(output string) string {
	var out strings.Builder
	for _, r := range output {
		switch {
		case r == escape:
			f.state, f.sequence = inSequence, f.sequence[:0]
		case r == cancel || r == substitute:
			f.state = inText
		case f.state == inString:
			if r == bell || r == 0x9c {
				f.state = inText
			}
		case r >= '\b' && r <= shiftIn:
			f.styled = f.styled || r == shiftOut
			f.midLine = f.midLine && r != '\n'
			out.WriteRune(r)
		case unicode.IsControl(r):
		case f.state == inSequence && r <= unicode.MaxASCII:
			out.WriteString(f.extend(byte(r)))
		default:
			f.state, f.midLine = inText, true
			out.WriteRune(r)
		}
	}
	return out.String()
}

// extend adds a byte to the sequence, and returns what to pass if that ends it.
func (f *Filter) extend(c byte) string {
	first := len(f.sequence) == 0
	if len(f.sequence) < longestSequence {
		f.sequence = append(f.sequence, c)
	}
	switch {
	case first && strings.IndexByte("]PX^_k", c) >= 0:
		f.state = inString
		return ""
	case first && c == '[', c < '0', f.sequence[0] == '[' && c < '@':
		return ""
	}
	f.state = inText
	passed := f.passed(string(f.sequence))
	f.styled = f.styled || passed != ""
	return passed
}

func (f *Filter) passed(sequence string) string {
	if drawing.MatchString(sequence) {
		return "\x1b" + sequence
	}
	if sequence == "c" {
		// A full reset would also undo the viewer's own settings.
		return "\x1b[m\x1b[H\x1b[2J"
	}
	m := private.FindStringSubmatch(sequence)
	if m == nil {
		return ""
	}
	kept := ""
	for mode := range strings.SplitSeq(m[1], ";") {
		switch mode {
		case "47", "1047", "1049":
			if f.alternate = mode; m[2] == "l" {
				f.alternate = ""
			}
			fallthrough
		case "7", "25": // wrapping, and whether the cursor shows
			kept += "\x1b[?" + mode + m[2]
		}
	}
	return kept
}

// Restore returns what undoes all that has passed, and leaves the cursor on a new line.
func (f *Filter) Restore() string {
	undo := ""
	if f.alternate != "" {
		undo = "\x1b[?" + f.alternate + "l"
	}
	if f.styled {
		// Resetting the scroll region moves the cursor, so it is saved round that.
		undo += "\x1b7\x1b[r\x1b8\x1b[m\x1b(B\x1b)B\x0f\x1b[4l\x1b[?7h\x1b[?25h"
	}
	if f.midLine {
		undo += "\r\n"
	}
	return undo
}
