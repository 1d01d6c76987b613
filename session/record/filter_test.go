package record

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestFilterPassesDrawing(t *testing.T) {
	const drawn = "é日\t\b\r\n\x1b[1;38;2;1;2;3m\x1b[4:3m\x1b[2;3H\x1b[2J\x1b[K\x1b[1;5r\x1b7\x1bM\x1b(0q\x1b(B\x1b[?1049h\x1b[?25l"
	if got := new(Filter).Clean(drawn); got != drawn {
		t.Errorf("got %q", got)
	}
}

func TestFilterDropsTheRest(t *testing.T) {
	for _, dropped := range []string{
		"\x1b]52;c;aGk=\a", "\x1b]52;c;?\x1b\\", "\x1b]0;✳ title\a", "\x1bktitle\x1b\\", "\x1b]8;;https://x.example\u009c", "\x1b]2;cut\x18",
		"\x1bP$qm\x1b\\", "\x1b_Ga=q;\x1b\\", "\x1b[6n", "\x1b[c", "\x1b[>q", "\x1bZ", "\x05", "\a", "\x1b[21t", "\x1b[8;1;1t", "\x1b[?2026$p",
		"\x1b[?u", "\x1b[>1u", "\x1b[>4;2m", "\x1b[?4m", "\x1b[?1;1;0S", "\x1b[?1000;1006;2004h", "\x1b=", "\x1b[5i", "\x1b[3J", "\x1b[3 q",
		"\x1b[3000000b", "\x1b[1;1;1;1;1T", "\x1b%@", "\u009b", "\x1b[" + strings.Repeat("1;", 200) + "m",
	} {
		if got := new(Filter).Clean("a" + dropped + "b"); got != "ab" {
			t.Errorf("%q left %q", dropped, got)
		}
	}
	if got := new(Filter).Clean("\x1b[?1000;25l"); got != "\x1b[?25l" {
		t.Errorf("of two modes it kept %q", got)
	}
}

func TestFilterOnAnyOutput(t *testing.T) {
	harmless := regexp.MustCompile(`[\x08-\x0f]|\x1b(\[[0-9;:]*[@-MPSTXZabdefmrsu]|\[\?(7|25)[hl]|[78DEM]|[()][0B])`)
	pieces := rapid.SliceOfN(rapid.SampledFrom(strings.Split("\x1b \x1b \x1b[ \x1b] [ ] ? > 6 25 52 ; n c m h t P \\ \a \n \x18 \u009b \u009d é \xff", " ")), 5, 60)
	rapid.Check(t, func(t *rapid.T) {
		var f Filter
		var whole, cleaned string
		for _, piece := range pieces.Draw(t, "pieces") {
			whole, cleaned = whole+piece, cleaned+f.Clean(piece)
		}
		if atOnce := new(Filter).Clean(whole); cleaned != atOnce {
			t.Fatalf("%q in pieces, %q at once", cleaned, atOnce)
		}
		if strings.ContainsFunc(harmless.ReplaceAllString(cleaned, ""), unicode.IsControl) {
			t.Fatalf("%q passed", cleaned)
		}
	})
}
