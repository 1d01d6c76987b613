package screen

import (
	"bytes"
	"fmt"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

func (t *terminal) control(b byte) {
	switch b {
	case esc:
		t.parser.begin()
	case '\r':
		t.x = 0
	case '\n', '\v', '\f':
		t.lineFeed()
		if t.modes.newline {
			t.x = 0
		}
	case '\b':
		t.backspace()
	case '\t':
		t.tab(1)
	case ansi.SO:
		t.shift = 1
	case ansi.SI:
		t.shift = 0
	}
}

func (t *terminal) escape(final byte) {
	switch between := t.parser.intermediate; {
	case between == 0:
		t.plainEscape(final)
	case between >= '(' && between <= '+':
		t.drawing[between-'('] = final == '0'
	case between == '#' && final == '8':
		t.alignmentPattern()
	}
}

func (t *terminal) plainEscape(final byte) {
	switch final {
	case '[':
		t.parser.state = inCSI
	case ']':
		t.parser.state = inOSC
	case 'P', 'X', '^', '_', 'k': // k starts a title for GNU screen
		t.parser.state = inString
	case '7':
		t.saved = t.cursor
	case '8':
		t.restore(t.saved)
	case '=', '>':
		t.modes.appKeypad = final == '='
	case 'D':
		t.lineFeed()
	case 'E':
		t.x = 0
		t.lineFeed()
	case 'M':
		t.reverseFeed()
	case 'H':
		if t.x < t.cols {
			t.tabs.Set(t.x)
		}
	case 'c':
		t.reset()
	case 'n', 'o':
		t.shift = 2 + int(final-'n')
	}
}

func (t *terminal) alignmentPattern() {
	t.forget(t.rows...)
	pattern := bytes.Repeat([]byte("E"), t.cols)
	for _, r := range t.rows {
		r.clear()
		r.add(pattern, t.cols, &uv.Style{})
	}
	t.top, t.bottom, t.x, t.y = 0, len(t.rows)-1, 0, 0
}

// param returns parameter i, or otherwise if that is missing or zero.
func param(params ansi.Params, i, otherwise int) int {
	if n, _, _ := params.Param(i, 0); n > 0 {
		return n
	}
	return otherwise
}

func (t *terminal) csi(final byte, params ansi.Params) {
	switch p := &t.parser; {
	case p.prefix != 0 || p.intermediate != 0:
		t.extendedCSI(ansi.Command(p.prefix, p.intermediate, final), params)
	case final == 'm':
		applySGR(&t.pen, params)
	case !t.moveCSI(final, params) && !t.editCSI(final, params):
		t.settingCSI(final, params)
	}
}

// moveCSI reports whether the sequence was one that moves the cursor.
func (t *terminal) moveCSI(final byte, params ansi.Params) bool {
	switch n := param(params, 0, 1); final {
	case 'A':
		t.moveDown(-n)
	case 'B', 'e':
		t.moveDown(n)
	case 'C', 'a':
		t.moveTo(t.x+n, t.y)
	case 'D':
		t.moveTo(t.x-n, t.y)
	case 'E':
		t.x = 0
		t.moveDown(n)
	case 'F':
		t.x = 0
		t.moveDown(-n)
	case 'G', '`':
		t.moveTo(n-1, t.y)
	case 'H', 'f':
		t.moveTo(param(params, 1, 1)-1, t.addressed(n-1))
	case 'd':
		t.y = min(t.addressed(n-1), len(t.rows)-1)
	case 'I':
		t.tab(n)
	case 'Z':
		t.tab(-n)
	case 's':
		t.saved = t.cursor
	case 'u':
		t.restore(t.saved)
	default:
		return false
	}
	return true
}

// editCSI reports whether the sequence was one that changes text.
func (t *terminal) editCSI(final byte, params ansi.Params) bool {
	switch n := param(params, 0, 1); final {
	case 'J':
		t.eraseDisplay(param(params, 0, 0))
	case 'K':
		t.eraseLine(param(params, 0, 0))
	case 'X':
		t.erase(t.rows[t.y], t.x, t.x+n)
	case '@':
		t.insertCells(n)
	case 'P':
		t.deleteCells(n)
	case 'L':
		t.insertRows(t.y, n)
	case 'M':
		t.deleteRows(t.y, n)
	case 'S':
		t.scrollUp(n)
	case 'T':
		// With more parameters this starts xterm's highlight tracking.
		if len(params) <= 1 {
			t.insertRows(t.top, n)
		}
	case 'b':
		t.repeat(n)
	default:
		return false
	}
	return true
}

func (t *terminal) settingCSI(final byte, params ansi.Params) {
	switch n := param(params, 0, 0); {
	case final == 'h' || final == 'l':
		for _, mode := range params {
			if flag := t.modes.standardFlag(mode.Param(0)); flag != nil {
				*flag = final == 'h'
			}
		}
	case final == 'r':
		t.setMargins(max(n, 1)-1, param(params, 1, len(t.rows))-1)
	case final == 'g' && n == 0 && t.x < t.cols:
		t.tabs.Reset(t.x)
	case final == 'g' && n == 3:
		t.tabs.Clear()
	case final == 'c' && n == 0:
		t.answer("?62;22c") // a VT220 with colour
	case final == 'n' && n == 5:
		t.answer("0n")
	case final == 'n' && n == 6:
		t.reportCursor("")
	case final == 't' && n == 18:
		t.answer("8;%d;%dt", len(t.rows), t.cols)
	}
}

func (t *terminal) extendedCSI(command int, params ansi.Params) {
	switch n := param(params, 0, 0); command {
	case ansi.Command('?', 0, 'h'), ansi.Command('?', 0, 'l'):
		for _, mode := range params {
			t.setPrivateMode(mode.Param(0), ansi.Cmd(command).Final() == 'h')
		}
	case ansi.Command('?', 0, 'J'):
		t.eraseDisplay(n)
	case ansi.Command('?', 0, 'K'):
		t.eraseLine(n)
	case ansi.Command(0, ' ', 'q'):
		t.modes.setCursorStyle(n)
	case ansi.Command(0, '!', 'p'):
		t.softReset()
	case ansi.Command('>', 0, 'm'):
		if n == 4 || len(params) == 0 {
			t.modes.otherKeys = min(param(params, 1, 0), 2)
		}
	case ansi.Command('>', 0, 'c'):
		if n == 0 {
			t.answer(">1;10;0c")
		}
	case ansi.Command('?', 0, 'n'):
		if n == 6 {
			t.reportCursor("?")
		}
	case ansi.Command('?', '$', 'p'):
		t.answer("?%d;%d$y", n, t.privateSetting(n))
	case ansi.Command(0, '$', 'p'):
		t.answer("%d;%d$y", n, flagSetting(t.modes.standardFlag(n)))
	}
}

func (t *terminal) reportCursor(prefix string) {
	t.answer("%s%d;%dR", prefix, max(t.y-t.addressed(0), 0)+1, min(t.x+1, t.cols))
}

// answer queues a CSI sequence. No answer repeats text that a program chose, since it arrives as typing.
func (t *terminal) answer(format string, args ...any) {
	t.answers = fmt.Appendf(append(t.answers, esc, '['), format, args...)
}
