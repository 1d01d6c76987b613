package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tandem/test/lab"
)

func countedLines(from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintln(&text, "line", i)
	}
	return text.String()
}

func tailArgs(host, file string, more ...any) lab.Args {
	args := lab.Args{"session_id": host, "file_path": file}
	for pair := range slices.Chunk(more, 2) {
		args[pair[0].(string)] = pair[1]
	}
	return args
}

func appendToLog(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		defer file.Close()
		_, err = file.WriteString(text)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// processesNaming returns the folders in /proc of the processes that have some text in their arguments.
func processesNaming(text string) (found []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		if args, _ := os.ReadFile(dir + "/cmdline"); strings.Contains(string(args), text) {
			found = append(found, dir)
		}
	}
	return found
}

// awaitFollowed waits until a tail -F has written so many bytes.
func awaitFollowed(t *testing.T, path string, bytes int) {
	t.Helper()
	lab.NeedFile(t, "/proc/self/io")
	lab.Eventually(t, "tail to follow "+path, func() bool {
		return slices.ContainsFunc(processesNaming("tail\x00-F\x00-n\x0050\x00"+path), func(dir string) bool {
			var read, written int
			counts, _ := os.ReadFile(dir + "/io")
			_, _ = fmt.Sscanf(string(counts), "rchar: %d\nwchar: %d", &read, &written)
			return written >= bytes
		})
	})
}

func awaitNoTail(t *testing.T, path string) {
	t.Helper()
	lab.Eventually(t, "all that read "+path+" to end", func() bool { return len(processesNaming(path)) == 0 })
}

// addBusyBoxHost adds a host on which every program is BusyBox's, but for /bin/sh.
func addBusyBoxHost(t *testing.T, l *lab.Lab, alias string) {
	t.Helper()
	bin, script := filepath.Join(l.Dir, "applets"), filepath.Join(l.Dir, "applets.sh")
	l.Write(filepath.Join(bin, ".keep"), "")
	l.OpenSSH("busybox", "--install", "-s", bin)
	l.Write(script, fmt.Sprintf("export PATH=%s SHELL=%[1]s/sh\n", bin)+l.Read(filepath.Join(l.Dir, "sshd", "login")))
	l.AddHost(l.OtherServer("ForceCommand exec /bin/sh " + script).Entry(alias))
}

func TestTailLogReadsTheEnd(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.Options{Shell: "fish", Config: "[hosts.web]\nmode = 'readonly'"})
	addBusyBoxHost(t, l, "router")
	l.Write(".config/fish/config.fish", "echo hello; echo 'x: Permission denied' >&2")
	awkward := "-n 'a' \"b\" $(touch hit) \\ *\n日本.log"
	l.Write("app.log", countedLines(1, 6000))
	l.Write(awkward, "\x1b[31mred\x1b[m\tpassword=hunter2secret\r\nunfinished")
	l.Write("empty", "")
	l.Write("drawn", "one \x1b[?1049htwo\nfailed\rok\r\n\x1b[2A\x1b[Kthree\b\x1b]four\n")
	l.Write("huge", "")
	if err := os.Truncate(l.Path("huge"), 10<<30); err != nil {
		t.Fatal(err)
	}
	appendToLog(t, l.Path("huge"), "\n"+countedLines(1, 60))
	if err := syscall.Mkfifo(l.Path("pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	agent := l.Agent("claude")
	for _, host := range []string{lab.Tmux, "router", "local"} {
		t.Run(host, func(t *testing.T) {
			agent := agent.For(t)
			tail := func(file string, more ...any) lab.Result {
				return agent.Call("tail_log", tailArgs(host, l.Path(file), more...))
			}
			wantEqual(t, "the usual lines", tail("app.log").Output, countedLines(5951, 6000))
			wantEqual(t, "the most lines", tail("app.log", "lines", 5000).Output, countedLines(1001, 6000))
			wantEqual(t, "the shortest following", tail("app.log", "lines", 5000, "follow_ms", 1).Output, countedLines(1001, 6000))
			r := tail(awkward)
			wantText(t, r.Output, "red\tpassword=", "\nunfinished")
			wantNoText(t, r.JSON, "hunter2")
			wantEqual(t, "what a terminal would draw over", tail("drawn").Output, "one two\nfailed\nok\nthreefour\n")
			wantText(t, tail("empty").JSON, `"output":"","truncated":false`)
			wantEqual(t, "the end of 10 GB", tail("huge").Output, countedLines(11, 60))
			r = tail("huge", "lines", 100)
			wantText(t, r.JSON, `line 60\n"`, `"truncated":true`, "last 4 MiB")
			wantFailure(t, tail("none.log"), "FS_NOT_FOUND", "none.log")
			wantFailure(t, tail("none.log", "follow_ms", 30000), "FS_NOT_FOUND")
			wantFailure(t, tail("pipe"), "FS_NOT_REGULAR_FILE")
			wantFailure(t, tail(".config"), "FS_NOT_REGULAR_FILE")
			wantFailure(t, tail("a\x00b"), "invalid_arguments", "file_path")
		})
	}
	for _, path := range []string{"app.log", "~/app.log"} {
		wantEqual(t, path, agent.Must("tail_log", tailArgs(lab.Tmux, path, "lines", 1)).Output, "line 6000\n")
	}
	wantText(t, agent.Must("tail_log", tailArgs(lab.Tmux, awkward)).Output, "unfinished")
	wantEqual(t, "a name was run", l.Exists("hit"), false)
	wantEqual(t, "panes", len(l.Status().Panes), 0)
	awaitNoTail(t, l.Path("app.log"))
}

func TestTailLogFollows(t *testing.T) {
	l := newLab(t, "")
	addBusyBoxHost(t, l, "router")
	relay := l.Relay("far")
	agent := l.Agent("claude")
	for _, host := range []string{lab.Tmux, "router"} {
		path := l.Path(host + ".log")
		l.Write(path, "old\n")
		args := tailArgs(host, path, "follow_ms", 30000)
		call := agent.Start("tail_log", args)
		awaitFollowed(t, path, 4)
		// tail's remarks count as written too, so each line is longer than they are.
		added, rotated := strings.Repeat("added ", 200)+"\n", strings.Repeat("rotated ", 200)+"\n"
		appendToLog(t, path, added)
		awaitFollowed(t, path, len(added))
		_ = os.Rename(path, path+".1")
		appendToLog(t, path, rotated)
		awaitFollowed(t, path, len(added+rotated))
		short := strings.Repeat("short ", 200) + "\n"
		_ = os.Truncate(path, 0)
		appendToLog(t, path, short)
		awaitFollowed(t, path, len(added+rotated+short))
		// A flood ends the following.
		appendToLog(t, path, strings.Repeat("a flood of lines\n", 1<<19))
		r := call.Result()
		wantText(t, r.Output, "old\n"+added+rotated+short+"a flood", "cut: lines")
		wantText(t, r.JSON, `"truncated":true`, "grown by 4 MiB", "following")
		wantEqual(t, "the result is small", len(r.Output) < 25<<10, true)
		wantText(t, agent.Must("read_output", lab.Args{"job_id": r.JobID, "from_line": 9000, "lines": 1}).Output, "a flood of lines")
		awaitNoTail(t, path)
	}
	path := l.Path("quiet.log")
	l.Write(path, "old\n")
	r := agent.Must("tail_log", tailArgs(lab.Tmux, path, "follow_ms", 200))
	wantText(t, r.JSON, `"output":"old\n","truncated":false`)
	awaitNoTail(t, path)

	call := agent.Start("tail_log", tailArgs("far", path, "follow_ms", 30000))
	awaitFollowed(t, path, 4)
	// A round trip on the same connection shows that the line has come.
	agent.Must("tail_log", tailArgs("far", path))
	relay.Cut()
	wantText(t, call.Result().JSON, `"output":"old\n","truncated":true`, "connection was lost")
	awaitNoTail(t, path)

	call = agent.Start("tail_log", tailArgs("far", path, "follow_ms", 3000))
	awaitFollowed(t, path, 4)
	agent.Must("tail_log", tailArgs("far", path))
	relay.Freeze()
	wantText(t, call.Result().JSON, `"output":"old\n","truncated":true`, "no longer answers")
	relay.Cut()
	awaitNoTail(t, path)

	args := tailArgs(lab.Tmux, path, "follow_ms", 30000)
	call = agent.Start("tail_log", args)
	awaitFollowed(t, path, 4)
	call.Cancel()
	awaitNoTail(t, path)
	wantText(t, agent.Must("tail_log", args).JSON, "cancelled", `"truncated":true`, "call again")
}

func TestTailLogPassesTheGate(t *testing.T) {
	l := newLab(t, "deny_patterns = ['payroll']\n[hosts.web]\nmode = 'readonly'")
	l.Write(".env", "COLOUR=blue\n")
	l.Write("payroll.log", "figures\n")
	l.Write("app.log", "fine\n")
	agent, term := l.Agent("claude"), l.Attach()
	agent.Must("tail_log", tailArgs(lab.Plain, "app.log"))
	term.Await(`claude +plain +tail -n 50 \S+/app.log +done`)
	wantFailure(t, agent.Call("tail_log", tailArgs(lab.Plain, "payroll.log")), "command_rejected", "payroll")
	must(t, os.Symlink(".env", l.Path("innocent")), os.Symlink("payroll.log", l.Path("figures")), os.Symlink(l.Hub, l.Path("hub")))
	for _, name := range []string{".env", "innocent"} {
		wantFailure(t, agent.Call("tail_log", tailArgs(lab.Tmux, name)), "readonly", "secrets")
	}
	wantFailure(t, agent.Call("tail_log", tailArgs(lab.Plain, "figures")), "command_rejected", "payroll")
	wantFailure(t, agent.Call("tail_log", tailArgs(lab.Plain, "hub/config.toml")), "FS_PERMISSION_DENIED", "closed")

	call := agent.Start("tail_log", tailArgs(lab.Plain, "~/logs/../.env"))
	wantText(t, term.Deny(), "secrets", ".env")
	wantFailure(t, call.Result(), "denied")
	term.Await(`\.env +✗ denied`)
	call = agent.Start("tail_log", tailArgs(lab.Plain, ".env"))
	term.Decide("y")
	wantEqual(t, "output", call.Result().Output, "COLOUR=blue\n")
	wantText(t, l.Run("log").Stdout, "app.log", ".env")

	term.Press(lab.Prefix, "p")
	term.Await("PAUSED")
	wantFailure(t, agent.Call("tail_log", tailArgs(lab.Plain, "app.log")), "maintenance")
}

func TestTailLogAsRoot(t *testing.T) {
	l := newLab(t, "")
	path := filepath.Join(l.SudoHost("asks", "guest ALL=(ALL) ALL"), "root.log")
	l.SudoHost("free", "guest ALL=(ALL) NOPASSWD: ALL")
	l.SudoHost("barred", "")
	l.Write(path, "for root\n")
	agent, term := l.Agent("claude"), l.Attach()
	wantFailure(t, agent.Call("tail_log", tailArgs("asks", path)), "FS_PERMISSION_DENIED", "sudo: true")
	wantFailure(t, agent.Call("tail_log", tailArgs("asks", l.Path("hidden.log"))), "FS_PERMISSION_DENIED")
	for _, host := range []string{"free", lab.Plain} {
		wantEqual(t, host, agent.Must("tail_log", tailArgs(host, path, "sudo", true)).Output, "for root\n")
	}
	wantFailure(t, agent.Call("tail_log", tailArgs("free", "none", "sudo", true)), "FS_NOT_FOUND")

	call := agent.Start("tail_log", tailArgs("asks", path, "sudo", true, "follow_ms", 1500))
	answerLogin(term, "password on asks", "wrong")
	answerLogin(term, "Sorry, try again", lab.SudoPassword)
	awaitFollowed(t, path, 9)
	wantEqual(t, "processes that show the password", len(processesNaming(lab.SudoPassword)), 0)
	wantEqual(t, "output", call.Result().Output, "for root\n")
	awaitNoTail(t, path)

	call = agent.Start("tail_log", tailArgs("asks", path, "sudo", true))
	term.Open("PASSWORD", "decline")
	term.Press("C-c")
	term.AwaitGone("PASSWORD|decline")
	wantFailure(t, call.Result(), "denied", "password")
	awaitNoTail(t, path)

	call = agent.Start("tail_log", tailArgs("barred", path, "sudo", true))
	answerLogin(term, "password on barred", lab.SudoPassword)
	wantFailure(t, call.Result(), "auth_failed", "sudoers")
	wantNoText(t, l.Read(filepath.Join(l.Hub, "audit.jsonl"))+l.Read(filepath.Join(l.Hub, "hub.log"))+term.Screen(), lab.SudoPassword)
}
