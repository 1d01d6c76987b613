package screen

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"tandem/test/lab"
)

// recording is a real program on a PTY, whose output goes to a Screen and is kept.
type recording struct {
	*Screen
	keys *os.File

	mu     sync.Mutex // guards output, and keeps it level with the Screen
	output []byte
}

func record(t *testing.T, dir, term string, cols, rows int, command ...string) *recording {
	t.Helper()
	cmd := exec.Command(lab.Need(t, command[0]), command[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TERM=" + term, "LC_ALL=C.UTF-8", "SHELL=/bin/sh", "PS1=ready> "}
	keys, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
	if err != nil {
		t.Fatal(err)
	}
	rec := &recording{Screen: New(cols, rows, func(answer []byte) { _, _ = keys.Write(answer) }), keys: keys}
	var reader sync.WaitGroup
	reader.Go(func() {
		for buf := make([]byte, 4096); ; {
			n, err := keys.Read(buf)
			if err != nil {
				return
			}
			rec.mu.Lock()
			rec.output = append(rec.output, buf[:n]...)
			rec.Write(buf[:n])
			rec.mu.Unlock()
		}
	})
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		keys.Close()
		reader.Wait()
	})
	return rec
}

// press types keys, waits for text to show, and returns all output so far.
func (rec *recording) press(t *testing.T, keys, shows string) string {
	t.Helper()
	if _, err := rec.keys.WriteString(keys); err != nil {
		t.Fatal(err)
	}
	if !waitUntil(func() bool { return strings.Contains(strings.Join(rec.Text(), "\n"), shows) }) {
		t.Fatalf("after %q the screen lacks %q:\n%s", keys, shows, strings.Join(rec.Text(), "\n"))
	}
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return string(rec.output)
}

func sampleFile() string {
	var text strings.Builder
	for n := 1; n <= 200; n++ {
		fmt.Fprintf(&text, "echo \"row %03d\"\t# 日本語 café %s\n", n, strings.Repeat("wide 語 ", n%7*n%13))
	}
	return text.String()
}

func TestProgramsAreDrawnAsTmuxDrawsThem(t *testing.T) {
	type step struct{ keys, shows string }
	programs := []struct {
		command []string
		steps   []step
	}{
		{[]string{"vim", "-u", "NONE", "-N", "-n", "-i", "NONE", "+syntax on", "+set number hlsearch mouse=a", "sample.sh"}, []step{
			{"", "row 001"}, {"100G", "row 100"}, {"\x05\x05\x19ofresh 語\x1b", "fresh 語"}, {"3dd:vsplit\r/row 150\r", "row 150"},
			{"Vjj", "VISUAL"}, {"d:split\rG", "row 200"},
		}},
		{[]string{"less", "sample.sh"}, []step{
			{"", "row 001"}, {"/row 090\r", "row 090"}, {"kkk", "row 089"}, {"G", "(END)"}, {"g", "row 001"},
		}},
		{[]string{"htop", "-d", "2"}, []step{{"", "Quit"}, {"\x1bOB\x1bOBt", "Quit"}, {"h", "Released under"}, {"qS", "Setup"}}},
		{[]string{"top", "-d", "0.2"}, []step{{"", "COMMAND"}, {"1", "%Cpu0"}, {"h", "Help for"}}},
		{[]string{"nano", "-l", "sample.sh"}, []step{
			{"", "row 001"}, {"fresh 語\r", "fresh 語"}, {"\x17row 120\r", "row 120"}, {"\x0b\x0b\x1b/", "row 200"}, {"\x18", "Save modified"},
		}},
		{[]string{"tmux", "-u", "-S", "inner", "-f", "/dev/null", "new", "sh", ";", "set", "destroy-unattached", "on", ";", "set", "default-command", "sh"}, []step{
			{"", "ready>"}, {"cat sample.sh\r", "row 200"}, {"\x02%", "│ready>"}, {"head -40 sample.sh\r", "row 040"},
			{"\x02\"", "├"}, {"\x02[", "[0/0]"},
		}},
	}
	ref := startReference(t)
	for _, program := range programs {
		for _, term := range []string{"xterm-256color", "screen-256color"} {
			t.Run(program.command[0]+" "+term, func(t *testing.T) {
				const cols, rows = 81, 24
				dir := t.TempDir()
				writeFile(t, filepath.Join(dir, "sample.sh"), sampleFile())
				rec := record(t, dir, term, cols, rows, program.command...)
				for i, step := range program.steps {
					output := strings.ToValidUTF8(rec.press(t, step.keys, step.shows), "")
					if difference := ref.difference(t, i, cols, rows, output); difference != "" {
						t.Fatalf("after %q at %s", step.keys, difference)
					}
				}
			})
		}
	}
}
