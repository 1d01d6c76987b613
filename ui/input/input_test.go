package input

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"tandem/session/screen"
)

func describe(events []uv.Event) string {
	var words []string
	for _, event := range events {
		switch event := event.(type) {
		case uv.KeyPressEvent:
			words = append(words, event.String())
		case Ambiguous:
			words = append(words, event.String())
		case uv.PasteEvent:
			words = append(words, fmt.Sprintf("%q", event.Content))
		default:
			words = append(words, fmt.Sprintf("%T", event))
		}
	}
	return strings.Join(words, " ")
}

func TestKeysNeedNoWait(t *testing.T) {
	for sent, want := range map[string]string{
		"\x1b": "esc", "\x1bb": "alt+b", "a日\r": "a 日 enter", "\x1b[1;5D": "ctrl+left", "\x1b[27;5;103~": "ctrl+g",
		// With the kitty protocol: Ctrl-G in a Dvorak layout, and in a Cyrillic one.
		"\x1b[103::117;5u": "ctrl+g", "\x1b[1087::103;5u": "ctrl+g",
		"\x1b[200~\a\x1b[A\xff\x1b[201~x": `"\a\x1b[A\xff" x`,
	} {
		if got := describe(new(Decoder).Feed([]byte(sent))); got != want {
			t.Errorf("%q: got %s, want %s", sent, got, want)
		}
	}
}

// A vi user's Esc and next keys arrive in one read over a slow link.
func TestWhatIsTypedReachesAPaneUnchanged(t *testing.T) {
	pane := screen.New(80, 24, nil)
	samples := []string{"\x1b\x1b", "\x1b\x1b:q\r", "\x1b:wq\r", "\x1bOnew line", "\x1bPx", "\x1b_dd", "\x1bXX", "\x1b]]", "\x1b^i", "é👍🏽", "\x1bé"}
	for b := range 0x80 {
		samples = append(samples, string(rune(b)), "\x1b"+string(rune(b)))
	}
	for _, sent := range samples {
		var d Decoder
		var got []byte
		for _, event := range append(d.Feed([]byte(sent)), d.Flush()...) {
			switch event := event.(type) {
			case uv.KeyPressEvent:
				got = append(got, pane.EncodeKey(uv.Key(event))...)
			case Ambiguous:
				got = append(got, event.Sent...)
			}
		}
		if string(got) != sent {
			t.Errorf("%q arrives as %q", sent, got)
		}
	}
}

func TestCutsBetweenReadsChangeNothing(t *testing.T) {
	pieces := []string{"a", "日", "\r", "\x1b[A", "\x1bOP", "\x1b[15;2~", "\x1b[<0;120;40M", "\x1b[I", "\x1b]11;rgb:ffff/ffff/ffff\a", "\x1b[200~日\x1b[20\a\x1b[201~"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var sent string
		for range 12 {
			sent += pieces[random.IntN(len(pieces))]
		}
		var d Decoder
		var got []uv.Event
		for rest := sent; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 9))
			if rest[n-1] == '\x1b' {
				n++ // An Esc that ends a short read is the key.
			}
			got, rest = append(got, d.Feed([]byte(rest[:n]))...), rest[n:]
		}
		if want := describe(new(Decoder).Feed([]byte(sent))); describe(got) != want {
			t.Fatalf("%q: got %s, want %s", sent, describe(got), want)
		}
	}
}

func TestAnyBytesAreUsedUp(t *testing.T) {
	const alphabet = "\x1b\x1b\x1b[[]OP_X^;:0129<?>$~uMm\\\a\x9b\x9c\xe6\x97\xff"
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		sent := make([]byte, random.IntN(14))
		for i := range sent {
			sent[i] = alphabet[random.IntN(len(alphabet))]
		}
		var d Decoder
		d.Feed(sent)
		d.Flush()
		if got := describe(d.Feed([]byte("a"))); got != "a" {
			t.Fatalf("after %q, a is %s", sent, got)
		}
	}
}

func TestHugePasteComesInWholeCharacters(t *testing.T) {
	text := strings.Repeat("日", maxPaste/3+10)
	var d Decoder
	events := append(d.Feed([]byte("\x1b[200~"+text)), d.Feed([]byte("\x1b[201~"))...)
	first, second := events[0].(uv.PasteEvent).Content, events[1].(uv.PasteEvent).Content
	if first+second != text || len(first)%3 != 0 {
		t.Errorf("%d bytes came as %d and %d", len(text), len(first), len(second))
	}
}

func TestWhatNeverEndsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, terminal := io.Pipe()
		defer terminal.Close()
		delivered := make(chan string)
		go Read(t.Context(), in, func(events []uv.Event) { delivered <- describe(events) })
		for _, c := range []struct {
			sent, want string
			after      time.Duration
		}{{"\x1b[", "alt+[", patience}, {"\x1b[200~cut", `"cut"`, pastePatience}, {"\x1b", "esc", 0}} {
			start := time.Now()
			_, _ = io.WriteString(terminal, c.sent)
			if got := <-delivered; got != c.want || time.Since(start) != c.after {
				t.Errorf("%q: got %s after %v", c.sent, got, time.Since(start))
			}
		}
	})
}
