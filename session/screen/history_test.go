package screen

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func linesOf(s *Screen) []string {
	lines, _ := s.Lines()
	return lines
}

// tagged returns the history's tagged rows as "who:text".
func tagged(s *Screen) (rows []string) {
	for _, row := range s.History() {
		if row.Tag != nil {
			rows = append(rows, row.Tag.Who+":"+row.Plain)
		}
	}
	return rows
}

func TestLines(t *testing.T) {
	for output, want := range map[string][]string{
		"abcdefghij\r\n\r\nx  \r\n\r\n":           {"abcdefghij", "", "x"},
		"abc defghij":                             {"abc defghij"},
		"abc日本":                                   {"abc日本"},
		"a\r\nb\x1b[?1049h1\r\n2\r\n3":            {"a", "b"},
		"a\x1b[H\x1b[2Jb":                         {"a", "b"},
		"a\r\nb\r\nc\x1b[3J":                      {"b", "c"},
		"10%\r99%\r\n":                            {"99%"},
		"abcd \r\x1b[Kef":                         {"abcdef"},
		"a%   \r \r\x1b[K$":                       {"a%", "$"},
		"abc% \r \r\x1b[J$":                       {"abc%", "$"},
		"\x1b[31mabcdef\x1b[m\r\n\r\n\r\n\x1b[Hx": {"abcdef", "", "x"},
	} {
		expect(t, output, linesOf(shown(4, 2, output)), want)
	}
}

func TestScrollbackKeepsTenThousandLines(t *testing.T) {
	for _, format := range []string{"%d\r\n", "\x1b[31m%d\x1b[m\r\n"} {
		lines, dropped := shown(20, 3, string(numbered(format, 25_000))).Lines()
		expect(t, "dropped", dropped, 25_000-10_000-2)
		expect(t, "kept", len(lines), 10_002)
		for i, line := range lines {
			if line != fmt.Sprint(dropped+i) {
				t.Fatalf("line %d is %q", dropped+i, line)
			}
		}
	}
}

func TestLongLinesAreDroppedSoonerAndCounted(t *testing.T) {
	lines, dropped := shown(80, 3, string(numbered("%05000d\r\n", 1000))).Lines()
	expect(t, "all lines", dropped+len(lines), 1000)
	expect(t, "first kept", lines[0], fmt.Sprintf("%05000d", dropped))
	if dropped == 0 || len(lines) < 300 {
		t.Errorf("kept %d lines of 5,000 bytes", len(lines))
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestNoFloodGrowsAScreen(t *testing.T) {
	// The first is half of what a pane may cost. The second is for floods that leave no scrollback.
	const full, empty = 2_500_000, 300_000
	for _, flood := range []struct {
		start, format string
		limit         int
	}{
		{"", logLine, full}, {"", "%090d,", full}, {"", "%0900d\r\n", full}, {"", "\x1b[38;5;1m%0900d\x1b[m\rx\r\n", full},
		{"\x1b[?1049h", logLine, empty}, {"\x1b[?1049h", "%0190d\rx\r\n", empty},
		{"\x1b]0;", "%d", empty}, {"\x1b[", "%d;", empty}, {"e", "\u0301\u0302", empty},
	} {
		output := numbered(flood.format, 100)
		before := liveHeap()
		s := shown(200, 50, flood.start)
		for range 2 * flood.limit / len(output) {
			s.Write(output)
		}
		if grown := liveHeap() - before; grown > flood.limit {
			t.Errorf("%q after %q holds %d bytes", flood.format, flood.start, grown)
		}
		runtime.KeepAlive(s)
		runtime.KeepAlive(output)
	}
}

func TestHistoryRewraps(t *testing.T) {
	s := shown(8, 2, "\x1b[31mab def\x1b[m\r\nx\r\n$ ")
	s.Resize(3, 2)
	expect(t, "history", s.History(), []Row{
		{Styled: "\x1b[0;31mab \x1b[m", Plain: "ab ", Wrapped: true},
		{Styled: "\x1b[0;31mdef\x1b[m", Plain: "def"},
		{Styled: "x", Plain: "x"},
		{Styled: "$ ", Plain: "$"},
	})
	s.Write([]byte("\x1b[?1049h\x1b[Hvi"))
	expect(t, "with the alternate screen", s.History()[3:], []Row{{Styled: "$ ", Plain: "$"}, {Styled: "vi", Plain: "vi"}, {}})
}

func TestCursorLine(t *testing.T) {
	for output, want := range map[string]string{
		"a\r\n$ ":              "$ ",
		"日本 abc\x1b[2D":        "日本 a",
		"a\x1b[3C":             "a   ",
		"a long line of text ": "a long line of text ",
		"12345678":             "12345678",
		"done\r\n":             "",
	} {
		expect(t, output, shown(8, 2, output).CursorLine(), want)
	}
}

func TestInput(t *testing.T) {
	expect(t, "without a mark", shown(8, 2, "$ ls").Input(), "")
	for typed, want := range map[string]string{
		"":                            "",
		"ls -l\x1b[3D":                "ls -l",
		"lx\b\x1b[Ks\r\n":             "ls",
		"echo 日本語 and much more\r\n":  "echo 日本語 and much more",
		"if a\r\nthen b\r\nfi\r\n":    "if a\nthen b\nfi",
		"if a\r\n> ":                  "if a",
		"ls\x1b[H\x1b[2J\x1b[3Jother": "",
	} {
		s := shown(8, 2, "old\r\n語$ ")
		s.MarkInput()
		s.Write([]byte(typed))
		expect(t, typed, s.Input(), want)
		s.Resize(3, 5)
		expect(t, typed+" when rewrapped", s.Input(), want)
	}

	s := shown(8, 4, "$ ")
	s.MarkInput()
	s.MarkCommand(Tag{})
	s.Write([]byte("ls\r\noutput\r\n"))
	expect(t, "after the command began", s.Input(), "ls")
}

func TestTagsFollowTheirLines(t *testing.T) {
	s := shown(10, 3, "$ ")
	s.MarkInput()
	s.MarkCommand(Tag{Who: "claude", Agent: true})
	s.Write([]byte("\r\x1b[K$ make\r\n$ "))
	expect(t, "on the screen", s.Frame().Tags, []*Tag{{Who: "claude", Agent: true}, nil, nil})

	s.MarkInput()
	s.Write([]byte("echo " + strings.Repeat("x", 30) + "\r\n"))
	s.MarkCommand(Tag{Who: "you"})
	expect(t, "scrolled off", s.Frame().Tags, make([]*Tag, 3))
	expect(t, "in the scrollback", tagged(s), []string{"claude:$ make", "you:$ echo xxx"})

	s.Write(numbered("%d\r\n", 500))
	s.Resize(4, 3)
	expect(t, "rewrapped", tagged(s), []string{"claude:$ ma", "you:$ ec"})
	s.Resize(50, 600)
	expect(t, "back on the screen", s.Frame().Tags[:3], []*Tag{{Who: "claude", Agent: true}, {Who: "you"}, nil})

	s.Write(numbered("%d\r\n", 3*keptLines))
	s.Write([]byte("# "))
	s.MarkCommand(Tag{Who: "late"})
	expect(t, "with the mark gone", tagged(s), []string{"late:#"})
}
