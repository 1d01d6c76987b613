package e2e

import (
	"fmt"
	"image"
	"strings"
	"syscall"
	"testing"

	"tandem/test/lab"
)

func onBothTransports(t *testing.T, test func(t *testing.T, c cockpit)) {
	t.Parallel()
	for _, host := range []string{lab.Plain, lab.Tmux} {
		t.Run(host, func(t *testing.T) { test(t, onPane(t, tuiLab(t, auto), host)) })
	}
}

func TestKeysAndPastesArriveAsInXterm(t *testing.T) {
	onBothTransports(t, func(_ *testing.T, c cockpit) {
		receives := c.listen("\x1b[?1h\x1b[?2004h")
		c.Press("Up", "C-Left", "S-Right", "M-Down", "Home", "End", "PPage", "DC", "F1", "F5", "S-F12", "BTab")
		receives("\x1bOA\x1b[1;5D\x1b[1;2C\x1b[1;3B\x1bOH\x1bOF\x1b[5~\x1b[3~\x1bOP\x1b[15~\x1b[24;2~\x1b[Z")
		c.Press("M-b", "M-B", "M-.", "C-Space", "C-c", "C-h", "C-j", "C-z", `C-\`, "C-_", "Tab", "BSpace", "Enter")
		receives("\x1bb\x1bB\x1b.\x00\x03\b\n\x1a\x1c\x1f\t\x7f\r")
		c.Press("Escape")
		receives("\x1b")
		c.Type("日本語 é 👍🏽")
		receives("日本語 é 👍🏽")
		c.do(lab.Prefix)
		receives("\a")

		// A terminal with the kitty protocol: Ctrl-C, Esc, Alt-Shift-1, and Ctrl-C in a Cyrillic layout.
		c.raw("\x1b[99;5u\x1b[27u\x1b[49:33;4u\x1b[1089::99;5u")
		receives("\x03\x1b\x1b!\x03")

		text := strings.Repeat("a line\twith 日本語 and the prefix's letter, d\n", 5000)
		c.paste(text)
		receives("\x1b[200~" + strings.ReplaceAll(text, "\n", "\r") + "\x1b[201~")
	})
}

func TestVimIsUsable(t *testing.T) {
	lab.Need(t, "vim")
	c := onPane(t, tuiLab(t, auto), lab.Tmux)
	c.Enter("vim -u NONE -N note")
	c.Await(`┃~ `)
	c.Type("i日本語 second")
	c.Await("┃日本語 second")
	// Over a slow link, Esc and the keys after it come in one read.
	c.raw("\x1bonext\x1b\x1b")
	c.Await("┃next ")
	c.resize(90, 26)
	c.Await(`┃~ +┃\n.*┃ +┃\n.*┗`)
	c.Enter(":wq")
	c.Await(`1 web.* exit 0`)
	wantEqual(t, "the file", c.l.Read("note"), "日本語 second\nnext\n")
}

func TestMouseAndFocusReachAProgramThatAsks(t *testing.T) {
	c := onPane(t, tuiLab(t, auto), lab.Plain)
	corner := c.cell(`┏ 1 `).Add(image.Pt(1, 1))
	receives := c.listen("\x1b[?1002h\x1b[?1006h\x1b[?1004h")
	c.click(corner.Add(image.Pt(4, 2)))
	receives("\x1b[<0;5;3M\x1b[<0;5;3m")
	c.raw(mouseReport(wheelUp, corner))
	receives("\x1b[<64;1;1M")

	// A drag that leaves the pane stays the program's.
	c.raw(mouseReport(leftButton, corner) + mouseReport(leftDrag, image.Pt(0, corner.Y+1)) + mouseRelease(image.Pt(0, corner.Y+1)))
	receives("\x1b[<0;1;1M\x1b[<32;1;2M\x1b[<0;1;2m")
	c.do("h")
	receives("\x1b[O")
	c.do("1")
	receives("\x1b[I")
}

func TestWheelIsArrowsInAFullScreenProgram(t *testing.T) {
	c := onPane(t, tuiLab(t, auto), lab.Plain)
	receives := c.listen("\x1b[?1049h")
	c.raw(mouseReport(wheelDown, c.cell("listening")))
	receives("\x1b[B\x1b[B\x1b[B")
}

func TestCursorAndColoursAreTheProgramsOwn(t *testing.T) {
	onBothTransports(t, func(t *testing.T, c cockpit) {
		written := c.tap()
		c.Enter(`printf '\e[38;2;1;2;3;48;2;250;128;7mtrue\e[m\e[6 q\n'`)
		c.Await(`┃true `)
		wantText(t, c.styled(), "38;2;1;2;3", "48;2;250;128;7")
		c.awaitWritten(written, "\x1b[6 q")
		c.Enter(`printf '\e[0 q'`)
		c.awaitWritten(written, "\x1b[0 q")
		c.Await(`\[0 q' +┃\n.*┃\$ `)
		c.Type("日本")
		at := c.cell(`┃\$ 日本( )`)
		c.awaitFormat("#{cursor_x} #{cursor_y} #{cursor_flag}", fmt.Sprint(at.X, at.Y, 1))
		c.Press("C-u")
		c.Enter(`printf '\e[?25l'`)
		c.awaitFormat("#{cursor_flag}", "0")
	})
}

func TestWideCharactersNeverShiftABorder(t *testing.T) {
	l := tuiLab(t, auto)
	var text strings.Builder
	for i, sample := range []string{"日本語", "中文，", "한글", "😀", "e\u0301", "❤️", "👍🏽", "🇯🇵", "👨‍👩‍👧", "ｱｲ"} {
		fmt.Fprintf(&text, "%s%s\n", strings.Repeat("x", i%2), strings.Repeat(sample, 45))
	}
	l.Write("日本語/wide", text.String()+"end\n")
	c := onPane(t, l, lab.Plain)
	c.Enter("cd 日本語; cat wide")
	c.Await(`(?s)~/日本語.*┃end`)
	for _, cols := range []int{101, 100, 83} {
		c.resize(cols, 40)
		// tmux is asked what lies in the last column, since only the terminal knows how wide it drew.
		c.Await(fmt.Sprintf(`(?m)^.{%d}┛$`, cols-1))
		rows := strings.Count(c.Screen(), "┃\n")
		c.Tmux("copy-mode", ";", "send-keys", "-X", "top-line", ";", "send-keys", "-X", "cursor-down")
		var walk []string
		for range rows {
			walk = append(walk, strings.Fields("send-keys -X cursor-down ; send-keys -X end-of-line ; display-message -p #{copy_cursor_x} ;")...)
		}
		ends := strings.Fields(c.Tmux(append(walk, "send-keys", "-X", "cancel")...))
		if want := strings.Fields(strings.Repeat(fmt.Sprint(cols, " "), 32)); fmt.Sprint(ends) != fmt.Sprint(want) {
			t.Fatalf("at %d columns the pane's rows end at %v:\n%s", cols, ends, c.Screen())
		}
	}
}

func TestNothingEscapesAPane(t *testing.T) {
	const sequences = "\x1b]52;c;c3RyYXk=\a\x1b]0;stray\a\x1b]2;stray\x1b\\\x1b]8;;http://stray\a\x1b]9;stray\a" +
		"\x1bPtmux;\x1b\x1b]0;stray\a\x1b\\\x1b_Gstray\x1b\\\x1b[8;5;5t\x1b[?5h\a"
	l := tuiLab(t, `mode = "strict"`)
	l.Write("noisy", sequences+"\u009d0;stray\u009c\nprinted\n")
	c := onPane(t, l, lab.Plain)
	written := c.tap()
	c.Enter(`cat noisy; mkdir $'\e]0;stray\a' && cd $'\e]0;stray\a'`)
	c.Await(`(?s)\\x1b\]0;stray.*┃printed`)

	agent := l.Agent("a\x1b]0;stray\a")
	call := agent.Start("ask_operator", lab.Args{"message": sequences + "\u202e"})
	wantText(t, c.Open("QUESTION", "┏ Question"), `\x1b]52;c;`, `\u202e`)
	c.Enter("done")
	call.Result()
	c.do("l")
	c.Await("┏ Activity")
	c.awaitWritten(written, "Activity")
	wantNoText(t, written(), "\x1b]52", "\x1b]0;", "\x1b]2;", "\x1b]8;", "\x1b]9;stray", "\x1b_", "\x1b[8;5;5t", "\x1b[?5h", "\u009d", "\u202e")
	wantEqual(t, "the clipboard", c.clipboard(), "")
}

func TestTerminalIsRestoredOnEveryWayOut(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct {
		leave func(c cockpit)
		says  string
	}{
		"detach":   {func(c cockpit) { c.do("d") }, "Detached"},
		"stop":     {func(c cockpit) { c.l.Run("stop") }, "the hub was stopped"},
		"dead hub": {func(c cockpit) { c.l.KillHub() }, "the hub has died"},
		"signal": {func(c cockpit) {
			var pid int
			if _, err := fmt.Sscan(c.l.Read("pid"), &pid); err != nil || syscall.Kill(pid, syscall.SIGTERM) != nil {
				c.t.Fatal("could not signal the TUI:", err)
			}
		}, "detached by a signal"},
	} {
		t.Run(name, func(t *testing.T) {
			l := tuiLab(t, auto)
			l.Write("run", `cd "$1"; echo before; stty -g > modes; sh -c 'echo $$ > pid; exec "$0" plain' "$2"; stty -g | cmp - modes && echo restored; exec cat`)
			c := cockpit{l.Terminal(100, 30, "sh", l.Path("run"), l.Remote, lab.Binary(t)), t, l}
			c.Await(`┏ 1 plain.* ready`)
			c.Enter(`printf '\e[?25l\e[?1003h'`)
			const modes = "#{alternate_on} #{mouse_any_flag} #{mouse_sgr_flag} #{cursor_flag}"
			c.awaitFormat(modes+" #{mouse_all_flag}", "1 1 1 0 1")
			way.leave(c)
			c.Await(`^before\n.*` + way.says + `(.*\n)+restored`)
			c.awaitFormat(modes, "0 0 0 1")
			c.paste("pasted")
			c.Await(`(?m)^pasted$`)
		})
	}
}
