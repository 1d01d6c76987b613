package screen

import (
	"fmt"
	"strings"
	"unicode"

	uv "github.com/charmbracelet/ultraviolet"
)

// cursorKeys end in a letter, after SS3 in application mode and after CSI otherwise.
var cursorKeys = map[rune]byte{
	uv.KeyUp: 'A', uv.KeyDown: 'B', uv.KeyRight: 'C', uv.KeyLeft: 'D',
	uv.KeyBegin: 'E', uv.KeyEnd: 'F', uv.KeyHome: 'H',
}

// tildeKeys are sent as CSI number ~.
var tildeKeys = map[rune]int{
	uv.KeyFind: 1, uv.KeyInsert: 2, uv.KeyDelete: 3, uv.KeySelect: 4, uv.KeyPgUp: 5, uv.KeyPgDown: 6,
	uv.KeyF5: 15, uv.KeyF6: 17, uv.KeyF7: 18, uv.KeyF8: 19, uv.KeyF9: 20, uv.KeyF10: 21,
	uv.KeyF11: 23, uv.KeyF12: 24, uv.KeyMenu: 29,
}

// keypad gives the main key that a keypad key stands for, and its letter in application mode.
var keypad = map[rune]struct {
	code   rune
	letter byte
}{
	uv.KeyKp0: {'0', 'p'}, uv.KeyKp1: {'1', 'q'}, uv.KeyKp2: {'2', 'r'}, uv.KeyKp3: {'3', 's'},
	uv.KeyKp4: {'4', 't'}, uv.KeyKp5: {'5', 'u'}, uv.KeyKp6: {'6', 'v'}, uv.KeyKp7: {'7', 'w'},
	uv.KeyKp8: {'8', 'x'}, uv.KeyKp9: {'9', 'y'},
	uv.KeyKpEnter: {uv.KeyEnter, 'M'}, uv.KeyKpEqual: {'=', 'X'}, uv.KeyKpMultiply: {'*', 'j'},
	uv.KeyKpPlus: {'+', 'k'}, uv.KeyKpComma: {',', 'l'}, uv.KeyKpSep: {',', 'l'}, uv.KeyKpMinus: {'-', 'm'},
	uv.KeyKpDecimal: {'.', 'n'}, uv.KeyKpDivide: {'/', 'o'},
	uv.KeyKpUp: {code: uv.KeyUp}, uv.KeyKpDown: {code: uv.KeyDown}, uv.KeyKpLeft: {code: uv.KeyLeft},
	uv.KeyKpRight: {code: uv.KeyRight}, uv.KeyKpPgUp: {code: uv.KeyPgUp}, uv.KeyKpPgDown: {code: uv.KeyPgDown},
	uv.KeyKpHome: {code: uv.KeyHome}, uv.KeyKpEnd: {code: uv.KeyEnd}, uv.KeyKpInsert: {code: uv.KeyInsert},
	uv.KeyKpDelete: {code: uv.KeyDelete}, uv.KeyKpBegin: {code: uv.KeyBegin},
}

// controlOf holds the control characters of keys other than letters and @[\]^_.
var controlOf = map[rune]rune{
	' ': 0, '`': 0, '2': 0, '3': 0x1b, '{': 0x1b, '4': 0x1c, '|': 0x1c, '5': 0x1d, '}': 0x1d,
	'6': 0x1e, '~': 0x1e, '7': 0x1f, '/': 0x1f, '-': 0x1f, '8': 0x7f, '?': 0x7f,
}

// higherFunctionKeys are the modifiers that make F13 to F24, F25 to F36 and so on out of F1 to F12.
var higherFunctionKeys = []uv.KeyMod{
	0, uv.ModShift, uv.ModCtrl, uv.ModCtrl | uv.ModShift, uv.ModAlt, uv.ModAlt | uv.ModShift,
}

// EncodeKey returns what xterm sends for a key in the program's modes, or nil if it sends nothing.
func (s *Screen) EncodeKey(key uv.Key) []byte {
	modes := s.Modes()
	code, mod := key.Code, key.Mod&(uv.ModShift|uv.ModAlt|uv.ModCtrl)
	if key.Mod.Contains(uv.ModMeta) {
		mod |= uv.ModAlt
	}
	if pad, ok := keypad[code]; ok {
		if modes.appKeypad && pad.letter != 0 && mod == 0 && !key.Mod.Contains(uv.ModNumLock) {
			return []byte{esc, 'O', pad.letter}
		}
		code = pad.code
	}
	if code >= uv.KeyF1 && code <= uv.KeyF63 {
		n := code - uv.KeyF1
		code, mod = uv.KeyF1+n%12, mod|higherFunctionKeys[n/12]
	}
	if seq := specialKey(code, mod, modes.AppCursor); seq != nil {
		return seq
	}
	if key.Text == "" && key.Mod&(uv.ModSuper|uv.ModHyper) != 0 {
		return nil
	}
	key.Code, key.Mod = code, mod
	if modes.reportsOther(key) {
		return fmt.Appendf(nil, "\x1b[27;%d;%d~", modifierParam(mod), shifted(key))
	}
	text := ordinaryKey(key)
	switch {
	case text == "":
		return nil
	case text == "\r" && modes.newline:
		text = "\r\n"
	}
	if mod.Contains(uv.ModAlt) {
		text = "\x1b" + text
	}
	return []byte(text)
}

// modifierParam relies on Shift, Alt and Ctrl having the same bits in ultraviolet as in xterm.
func modifierParam(mod uv.KeyMod) int { return int(mod) + 1 }

func specialKey(code rune, mod uv.KeyMod, appCursor bool) []byte {
	if n, ok := tildeKeys[code]; ok {
		if mod == 0 {
			return fmt.Appendf(nil, "\x1b[%d~", n)
		}
		return fmt.Appendf(nil, "\x1b[%d;%d~", n, modifierParam(mod))
	}
	letter, ss3 := cursorKeys[code], appCursor
	if code >= uv.KeyF1 && code <= uv.KeyF4 {
		letter, ss3 = 'P'+byte(code-uv.KeyF1), true
	}
	switch {
	case letter == 0:
		return nil
	case mod != 0:
		return fmt.Appendf(nil, "\x1b[1;%d%c", modifierParam(mod), letter)
	case ss3:
		return []byte{esc, 'O', letter}
	}
	return []byte{esc, '[', letter}
}

// reportsOther says whether the program asked, with modifyOtherKeys, to be told of this key's
// modifiers. Level 1 covers only the keys whose modifiers would otherwise be lost.
func (m Modes) reportsOther(key uv.Key) bool {
	if m.otherKeys == 0 || key.Mod == 0 || key.Code >= uv.KeyExtended {
		return false
	}
	if key.Mod == uv.ModShift {
		return key.Code == uv.KeyEnter || m.otherKeys == 2 && (key.Code == uv.KeySpace || key.Code == uv.KeyBackspace)
	}
	_, hasControl := control(shifted(key))
	return m.otherKeys == 2 || key.Mod.Contains(uv.ModCtrl) && !hasControl && key.Code != uv.KeyBackspace
}

// ordinaryKey returns a key's text, leaving out Alt.
func ordinaryKey(key uv.Key) string {
	ctrl := key.Mod.Contains(uv.ModCtrl)
	switch {
	case key.Code == uv.KeyTab && key.Mod.Contains(uv.ModShift):
		return "\x1b[Z"
	case key.Code == uv.KeyBackspace && ctrl:
		return "\b"
	case ctrl:
		// The base code is the key's place on a US keyboard, so Ctrl-C works in a Cyrillic layout.
		for _, r := range []rune{shifted(key), key.BaseCode} {
			if c, ok := control(r); ok {
				return string(c)
			}
		}
	}
	switch {
	case key.Text != "":
		return key.Text
	case key.Code == 0 || key.Code >= uv.KeyExtended:
		return ""
	}
	return string(shifted(key))
}

func shifted(key uv.Key) rune {
	switch {
	case !key.Mod.Contains(uv.ModShift):
		return key.Code
	case key.ShiftedCode != 0:
		return key.ShiftedCode
	}
	return unicode.ToUpper(key.Code)
}

func control(r rune) (rune, bool) {
	if r >= '@' && r <= '_' || r >= 'a' && r <= 'z' {
		return r & 0x1f, true
	}
	c, ok := controlOf[r]
	return c, ok
}

// EncodePaste returns pasted text as the program should get it. Newlines become carriage returns.
// Other control characters but Tab are left out, so the text can neither end its brackets nor signal.
func (s *Screen) EncodePaste(text string) []byte {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r':
			return '\r'
		case r != '\t' && unicode.IsControl(r):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	if s.Modes().BracketedPaste {
		text = "\x1b[200~" + text + "\x1b[201~"
	}
	return []byte(text)
}

// EncodeFocus returns the report of a change of focus, or nil if the program did not ask for them.
func (s *Screen) EncodeFocus(focused bool) []byte {
	switch {
	case !s.Modes().Focus:
		return nil
	case focused:
		return []byte("\x1b[I")
	}
	return []byte("\x1b[O")
}
