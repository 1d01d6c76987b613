package job

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"tandem/test/lab"
)

var everything = Limit{Lines: math.MaxInt}

func textOf(chunks ...[]byte) Text {
	var o Output
	for _, chunk := range chunks {
		_, _ = o.Write(chunk)
	}
	return o.Text(nil)
}

func TestOutputIsForAModelToRead(t *testing.T) {
	for printed, want := range map[string]string{
		"a\r\nb":                                 "a\nb",
		"\x1b[1;31mred\x1b[m\ttab\r\n":           "red\ttab\n",
		"10%\r50%\r100%\r\n":                     "100%\n",
		"long line\r\x1b[Kshort\r\n":             "short\n",
		"日本語\rab\r\n":                            "ab語\n",
		"b\bbo\bo\r\n":                           "bo\n",
		"a 1\r\nb 1\r\n\x1b[2Aa 2\r\nb 2\r\n":    "a 2\nb 2\n",
		"\x1b]0;title\a\x1b]8;;x\x1b\\link":      "link",
		"in\x1b[?1049h\x1b[Hdrawn\x1b[?1049lout": "inout",
		"\x1b]never ended\r\nnext\r\n":           "\nnext\n",
		"a\x00\xffb\u009bc":                      "a\ufffdbc",
	} {
		if got := textOf([]byte(printed)).Ends(everything).Output; got != want {
			t.Errorf("%q gave %q, want %q", printed, got, want)
		}
	}
}

func TestOutputIsTheSameWhereverItIsCut(t *testing.T) {
	streams := lab.Joined("ab", "日本", "🙂", "\r\n", "\r", "\b", "\t", "\x1b", "\x1b[", "2", "A", "K", "C", "\x1b]", "\a", "\x00", "\xff", "\x1b[?1049h", "\x1b[?1049l")
	lab.Property(t, func(t *rapid.T) {
		stream := streams.Draw(t, "stream")
		whole, cut := textOf([]byte(stream)).Ends(everything), textOf(lab.Cut(t, stream)...).Ends(everything)
		if whole.Output != cut.Output || whole.Binary != cut.Binary {
			t.Fatalf("whole %+v, cut %+v", whole, cut)
		}
		if !utf8.ValidString(cut.Output) || strings.ContainsFunc(cut.Output, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("%q is not plain text", cut.Output)
		}
	})
}

func TestReportsAddUpToTheOutput(t *testing.T) {
	streams := lab.Joined("a", "日", "\r\n")
	lab.Property(t, func(t *rapid.T) {
		stream := streams.Draw(t, "stream")
		var o Output
		var delivered Place
		var reports string
		for _, chunk := range lab.Cut(t, stream) {
			_, _ = o.Write(chunk)
			text := o.Text(nil)
			reports, delivered = reports+text.After(delivered).Ends(everything).Output, text.End()
		}
		if want := strings.ReplaceAll(stream, "\r", ""); reports != want {
			t.Fatalf("got %q, want %q", reports, want)
		}
	})
}

func TestLinesKeepTheirNumbersPastTheLimit(t *testing.T) {
	const total = 13000
	line := func(n int) string { return fmt.Sprintf("%0999d\n", n) }
	var o Output
	for n := 1; n <= total; n++ {
		_, _ = o.Write([]byte(line(n)))
	}
	text := o.Text(nil)
	if text.Dropped == 0 || text.Total() != total {
		t.Fatalf("%d of %d lines were dropped", text.Dropped, text.Total())
	}
	for _, n := range []int{1, 4000, total - 4000, total} {
		if got := text.From(n, Limit{Lines: 1}).Output; got != line(n) {
			t.Errorf("line %d is …%q", n, got[990:])
		}
	}
	if inGap := text.From(4500, Limit{Lines: 1}); !inGap.Truncated || inGap.Output != line(inGap.FromLine) {
		t.Errorf("from the gap: line %d", inGap.FromLine)
	}
	if found := text.Grep(regexp.MustCompile("012999$"), 0, everything); len(found.LineNumbers) != 1 || found.LineNumbers[0] != 12999 {
		t.Errorf("grep found %v", found.LineNumbers)
	}
}

func TestOneLongLineIsCutBetweenCharacters(t *testing.T) {
	got := textOf([]byte(strings.Repeat("日", 100))).Ends(Limit{Lines: 10, Bytes: 20})
	if want := "日日日\n[… cut: lines 1 to 1; read_output has them …]\n日日日"; got.Output != want || !got.Truncated {
		t.Errorf("got %+v", got)
	}
}
