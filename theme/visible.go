package theme

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible makes text from an agent or a host safe to print on one line. Control and direction
// characters, other invisible ones and bytes that are not UTF-8 become escapes that can be read.
func Visible(text string) string {
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case hidden(r) && r != utf8.RuneError:
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// hidden includes the spaces that a shell does not split words at, and the letters that draw nothing.
func hidden(r rune) bool {
	return !unicode.IsPrint(r) && r != '\u3000' || r == utf8.RuneError || r > 0x7f && unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
}
