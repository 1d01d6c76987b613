package shell

import (
	"testing"

	"pgregory.net/rapid"

	"tandem/test/lab"
)

func TestEditedLine(t *testing.T) {
	const unsure = "?"
	for keys, want := range map[string]string{
		"lx\x7fs -l":     "ls -l",
		"\x7f\x7fls":     "ls",
		"date\x15ls":     "ls",
		"date\x03ls":     "ls",
		"\tpass":         "\tpass",
		"ls fi\t":        unsure,
		"s\x01l":         unsure,
		"\x1b[A":         unsure,
		"\x12ls":         unsure,
		"é\x7f":          unsure,
		"ab\x1b[D\x15ls": unsure,
	} {
		if text, sure := Edited(keys); sure != (want != unsure) || sure && text != want {
			t.Errorf("%q gave %q, sure %t", keys, text, sure)
		}
	}
}

func TestEveryEnterIsSeen(t *testing.T) {
	inputs := lab.Joined("a", "日", "\r", "\n", "\x1b", "\x1b[", "\x1bO", "1;", "A", "\x0f", "\xc2", "\x85", pasteStart, pasteEnd)
	lab.Property(t, func(t *rapid.T) {
		input, pastes := inputs.Draw(t, "input"), rapid.Bool().Draw(t, "pastes")
		for rest := input; rest != ""; {
			key := NextKey(rest, pastes)
			if key.Bytes == "" || rest[:len(key.Bytes)] != key.Bytes {
				t.Fatalf("%q is not the start of %q", key.Bytes, rest)
			}
			for _, b := range []byte(key.Bytes) {
				if (b == '\r' || b == '\n') && key.Kind != Enter && (key.Kind != Paste || !pastes) || b == 0x0f && !(Line{}).Runs(key) {
					t.Fatalf("%q hides a key that runs the line", key.Bytes)
				}
			}
			rest = rest[len(key.Bytes):]
		}
	})
}

func TestWhatALineWaitsFor(t *testing.T) {
	for line, want := range map[string]string{
		"[sudo] password for deploy: ":    "password",
		"Enter passphrase for key '/k': ": "password",
		"Verification code: ":             "password",
		"Do you want to continue? [Y/n] ": "input",
		">>> ":                            "input",
		"shop=# ":                         "input",
		"deploy@web-1:~$ ":                "shell",
		"/ # ":                            "shell",
		"Downloading 45%":                 "",
		"password changed":                "",
		"Compiling...":                    "",
		"":                                "",
	} {
		got := ""
		switch {
		case AsksPassword(line):
			got = "password"
		case IsPrompt(line):
			got = "shell"
		case AsksInput(line):
			got = "input"
		}
		if got != want {
			t.Errorf("%q waits for %q, want %q", line, got, want)
		}
	}
}
