package screen

import (
	"fmt"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
)

func TestKeys(t *testing.T) {
	const shift, alt, ctrl = uv.ModShift, uv.ModAlt, uv.ModCtrl
	for _, c := range []struct {
		modes string
		key   uv.Key
		want  string
	}{
		{"", uv.Key{Code: uv.KeyUp}, "\x1b[A"},
		{"\x1b[?1h", uv.Key{Code: uv.KeyUp}, "\x1bOA"},
		{"\x1b[?1h", uv.Key{Code: uv.KeyLeft, Mod: ctrl}, "\x1b[1;5D"},
		{"", uv.Key{Code: uv.KeyRight, Mod: shift | uv.ModNumLock}, "\x1b[1;2C"},
		{"", uv.Key{Code: uv.KeyDelete, Mod: alt | ctrl}, "\x1b[3;7~"},
		{"", uv.Key{Code: uv.KeyF1}, "\x1bOP"},
		{"", uv.Key{Code: uv.KeyF4, Mod: shift}, "\x1b[1;2S"},
		{"", uv.Key{Code: uv.KeyF12}, "\x1b[24~"},
		{"", uv.Key{Code: uv.KeyF17}, "\x1b[15;2~"},
		{"", uv.Key{Code: uv.KeyF63}, "\x1b[1;4R"},
		{"", uv.Key{Code: uv.KeyEscape}, "\x1b"},
		{"", uv.Key{Code: uv.KeyTab, Mod: shift}, "\x1b[Z"},
		{"", uv.Key{Code: uv.KeyEnter, Mod: shift}, "\r"},
		{"", uv.Key{Code: uv.KeyEnter, Mod: ctrl}, "\r"},
		{"", uv.Key{Code: uv.KeyEnter, Mod: alt}, "\x1b\r"},
		{"\x1b[20h", uv.Key{Code: uv.KeyEnter}, "\r\n"},
		{"\x1b[>4;1m", uv.Key{Code: uv.KeyEnter, Mod: shift}, "\x1b[27;2;13~"},
		{"\x1b[>4;1m", uv.Key{Code: 'c', Mod: ctrl}, "\x03"},
		{"\x1b[>4;2m", uv.Key{Code: 'c', Mod: ctrl}, "\x1b[27;5;99~"},
		{"\x1b[>4;2m", uv.Key{Code: 'c', Mod: shift, Text: "C"}, "C"},
		{"\x1b[>4;2m\x1b[>4;m", uv.Key{Code: 'c', Mod: ctrl}, "\x03"},
		{"", uv.Key{Code: uv.KeyBackspace}, "\x7f"},
		{"", uv.Key{Code: uv.KeyBackspace, Mod: ctrl}, "\b"},
		{"", uv.Key{Code: uv.KeySpace, Mod: ctrl}, "\x00"},
		{"", uv.Key{Code: '/', Mod: ctrl}, "\x1f"},
		{"", uv.Key{Code: ']', Mod: ctrl}, "\x1d"},
		{"", uv.Key{Code: '.', Mod: ctrl}, "."},
		{"", uv.Key{Code: 'x', Mod: ctrl | alt}, "\x1b\x18"},
		{"", uv.Key{Code: 'b', Mod: alt | shift}, "\x1bB"},
		{"", uv.Key{Code: 'с', BaseCode: 'c', Mod: ctrl}, "\x03"},
		{"", uv.Key{Code: uv.KeyExtended, Text: "日本語"}, "日本語"},
		{"", uv.Key{Code: uv.KeyKp5}, "5"},
		{"\x1b=", uv.Key{Code: uv.KeyKp5}, "\x1bOu"},
		{"\x1b=", uv.Key{Code: uv.KeyKp5, Mod: uv.ModNumLock, Text: "5"}, "5"},
		{"", uv.Key{Code: uv.KeyKpEnter}, "\r"},
		{"", uv.Key{Code: uv.KeyKpHome}, "\x1b[H"},
		{"", uv.Key{Code: uv.KeyLeftShift, Mod: shift}, ""},
		{"", uv.Key{Code: 'c', Mod: uv.ModSuper}, ""},
	} {
		expect(t, fmt.Sprintf("%s after %q", c.key.Keystroke(), c.modes), string(shown(9, 2, c.modes).EncodeKey(c.key)), c.want)
	}
}

// The operator's terminal sends these, and the TUI decodes them before they are encoded again.
func TestWhatXtermSendsArrivesUnchanged(t *testing.T) {
	sent := []string{"\x1b[Z", "\x1bOQ", "\x1b[1;6H", "\x1b[6;3~", "\x1b[21;5~", "é", "語", "👩‍👧", "\x1bf", "\x1bF", "\x1b.", "\x1b\x7f", "\x1b\x01"}
	for b := range rune(0x80) {
		sent = append(sent, string(b))
	}
	var decoder uv.EventDecoder
	for _, seq := range sent {
		_, event := decoder.Decode([]byte(seq))
		key, ok := event.(uv.KeyPressEvent)
		if !ok {
			t.Fatalf("%q is %#v", seq, event)
		}
		expect(t, key.Keystroke(), string(New(9, 2, nil).EncodeKey(key.Key())), seq)
	}
}

func TestPaste(t *testing.T) {
	const text = "a\tb\r\nc\nd\x1b[20\x1b[201~1~\u009b201~\x03語"
	const clean = "a\tb\rc\rd[20[201~1~201~語"
	expect(t, "plain", string(New(9, 2, nil).EncodePaste(text)), clean)
	expect(t, "bracketed", string(shown(9, 2, "\x1b[?2004h").EncodePaste(text)), "\x1b[200~"+clean+"\x1b[201~")
}

func TestFocus(t *testing.T) {
	s := shown(9, 2, "\x1b[?1004h")
	expect(t, "asked for", string(s.EncodeFocus(true))+string(s.EncodeFocus(false)), "\x1b[I\x1b[O")
	expect(t, "not asked for", New(9, 2, nil).EncodeFocus(true), nil)
}

func TestMouse(t *testing.T) {
	left := uv.Mouse{X: 1, Y: 2, Button: uv.MouseLeft}
	for _, c := range []struct {
		modes string
		event uv.MouseEvent
		want  string
	}{
		{"1006", uv.MouseClickEvent(left), ""},
		{"9", uv.MouseClickEvent{Button: uv.MouseRight, Mod: uv.ModCtrl}, "\x1b[M\"!!"},
		{"9", uv.MouseReleaseEvent(left), ""},
		{"1000", uv.MouseClickEvent(left), "\x1b[M \"#"},
		{"1000", uv.MouseReleaseEvent(left), "\x1b[M#\"#"},
		{"1000", uv.MouseClickEvent{X: 250, Button: uv.MouseLeft}, "\x1b[M \xff!"},
		{"1000", uv.MouseMotionEvent(left), ""},
		{"1000;1006", uv.MouseReleaseEvent(left), "\x1b[<0;2;3m"},
		{"1000;1006", uv.MouseWheelEvent{X: 250, Button: uv.MouseWheelDown, Mod: uv.ModCtrl}, "\x1b[<81;251;1M"},
		{"1002;1006", uv.MouseMotionEvent{X: -4, Y: 99, Button: uv.MouseLeft}, "\x1b[<32;1;5M"},
		{"1002;1006", uv.MouseMotionEvent{}, ""},
		{"1003;1006", uv.MouseMotionEvent{}, "\x1b[<35;1;1M"},
	} {
		expect(t, fmt.Sprintf("%T in %s", c.event, c.modes), string(shown(300, 5, "\x1b[?"+c.modes+"h").EncodeMouse(c.event)), c.want)
	}
}
