package redact

import "strings"

var (
	phraseChars = setOf(alphanumeric + " _-!@")
	indentChars = setOf(" -")
	blockMarks  = wordSet("| |- |+ > >- >+")
)

// yamlValue finds the values that only YAML writes without quotes: a block, several words, or one
// that would be a variable in code. v is the value's first word.
func (f *finder) yamlValue(n name, key Span, v value) (end int, found bool) {
	if n != password && n != secret || v.quoted || !f.leads(key.Start) || f.text[blanks.skipBack(f.text, v.Start)-1] != ':' {
		return 0, false
	}
	if first := aloneChars.skip(f.window(v.Start), v.Start); blockMarks[f.text[v.Start:first]] && f.closes(first) {
		indent := key.Start - indentChars.skipBack(f.text, key.Start)
		return f.block(f.lineAt(first).End, indent), true
	}
	if f.closes(v.End) {
		if !identChars.holds(f.at(v.Span)) {
			return 0, false
		}
		return f.take(v, true), true
	}
	v.End = max(blanks.skipBack(f.text, phraseChars.skip(f.window(v.Start), v.Start)), v.Start)
	// A bare "password:" starts as many messages as settings.
	if n != password || !strings.Contains(f.at(key), "_") || !f.closes(v.End) {
		return 0, false
	}
	return f.take(v, true), true
}

// block masks the lines after an offset that are indented further than their key, and returns their end.
func (f *finder) block(end, indent int) int {
	for end < len(f.text) {
		line := f.lineAt(end + 1)
		text := strings.TrimRight(f.at(line), " \r")
		depth := blanks.skip(text, 0)
		// A key between markers is found by them, and they stay.
		if depth <= indent || strings.HasPrefix(text[depth:], dashes) {
			break
		}
		f.take(value{Span: Span{line.Start + depth, line.Start + len(text)}}, true)
		end = line.End
	}
	return end
}
