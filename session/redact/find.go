package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Find returns where the secrets in text are, in order. No span is empty, overlaps another, or holds
// a newline or a part of a placeholder. It takes time in proportion to the text's length.
func Find(text string) []Span {
	spans := scan(text)
	// Masking changes what stands next to what, so look again until masked text would stay as it is.
	for round := 1; len(spans) > 0 && round < maxRounds; round++ {
		more := scan(replace(text, spans, func(string) string { return opening + "00000000]" }))
		if len(more) == 0 {
			break
		}
		var all []Span
		shift := 0
		for _, s := range more {
			for ; len(spans) > 0 && spans[0].Start < s.Start+shift; spans = spans[1:] {
				all, shift = append(all, spans[0]), shift+spans[0].End-spans[0].Start-placeholderLen
			}
			all = append(all, Span{s.Start + shift, s.End + shift})
		}
		spans = append(all, spans...)
	}
	return spans
}

// maxRounds bounds Find on text that is built to show one more secret each time.
const maxRounds = 8

func scan(text string) []Span {
	f := finder{text: text}
	f.privateKeys()
	f.words()
	slices.SortFunc(f.spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := f.spans[:0]
	for _, s := range f.spans {
		if n := len(merged); n > 0 && s.Start <= merged[n-1].End {
			merged[n-1].End = max(merged[n-1].End, s.End)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// finder collects the spans of one text, in any order.
type finder struct {
	text  string
	spans []Span
	// unbroken is the last run without a blank that was measured.
	unbroken Span
}

func (f *finder) add(start, end int) {
	around := f.text[max(start-placeholderLen+1, 0):min(end+placeholderLen-1, len(f.text))]
	if _, masked := Placeholder(around); start < end && !masked {
		f.spans = append(f.spans, Span{start, end})
	}
}

// words walks the text once, and hands each word that could matter to the rules.
func (f *finder) words() {
	text := f.text
	// Up to valueEnd the text was already judged as a value, and up to tokenEnd searched for tokens.
	valueEnd, tokenEnd := 0, 0
	for end := 0; end < len(text); end++ {
		if !wordChars[text[end]] {
			continue
		}
		start := end
		end = wordChars.skip(text, end)
		if end-start >= shortestToken && end > tokenEnd {
			tokenEnd = f.tokens(start, end)
		}
		if start >= valueEnd && text[start] == '-' {
			valueEnd = f.option(start, end)
		}
		switch {
		case start < valueEnd:
		case strings.HasPrefix(text[end:], "://"):
			valueEnd = f.urlPassword(end + len("://"))
		case start > 0 && text[start-1] == '@' && hasAnyPrefix(text[start:], "tcp(", "unix("):
			f.dsnPassword(start - 1)
		case strings.EqualFold(text[start:end], "identified"):
			valueEnd = f.sqlPassword(end)
		default:
			if n := nameOf(text[start:end]); n != plain {
				valueEnd = f.named(n, start, end)
			}
		}
	}
}
