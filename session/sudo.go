package session

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"tandem/session/approval"
	"tandem/session/internal/conn"
	"tandem/session/job"
	"tandem/session/shell"
)

// sudoTime is how long sudo may take to start its command or to ask.
const sudoTime = 30 * time.Second

// rootLink is a link whose Start, and so conn.Run on it, runs a command as root. Terminal and Dial
// are still the login's.
type rootLink struct {
	conn.Link
	permit *Permit
	alias  string
	// password is the last that the operator gave. It goes with the link, so an action asks once.
	password *string
}

// asRoot returns a link that starts commands through sudo, unless the login is root already. Its
// Start returns once the command runs, with input and output that sudo has left untouched. The
// operator is asked for a password only if sudo wants one. Like the permit, the link belongs to the
// job's goroutine. The step must have told the gate that it acts as root.
func (p *Permit) asRoot(link conn.Link, alias string) conn.Link {
	return &rootLink{Link: link, permit: p, alias: alias}
}

// The command leads a process group, as it would without sudo, so that conn.Run can end all of it.
const sudoScript = `set -- /bin/sh -c '
printf "\n%%s\n" "$1"; printf "%%s\n" "$1" >&2
kill -0 -$$ 2>/dev/null || ! command -v setsid >/dev/null || exec setsid /bin/sh -c "$2"
exec /bin/sh -c "$2"' sh %s %s
[ "$(id -u)" = 0 ] && exec "$@"
command -v sudo >/dev/null || { echo 'sudo is not installed' >&2; exit 127; }
exec sudo -S -p %s -- "$@"`

type rootProcess struct {
	conn.Process
	out io.Reader
}

func (p rootProcess) Read(b []byte) (int, error) { return p.out.Read(b) }

func (r *rootLink) Start(ctx context.Context, command string, stderr io.Writer) (conn.Process, error) {
	if err := conn.CheckShell(ctx, r.Link); err != nil {
		return nil, err
	}
	mark := rand.Text()
	talk := &sudoTalk{prompt: mark + ":password:", started: mark + ":started", asks: make(chan string, 1), rest: cmp.Or(stderr, io.Discard)}
	process, err := r.Link.Start(ctx, conn.ShellCommand(fmt.Sprintf(sudoScript, talk.started, shell.Quote(command), talk.prompt)), talk)
	if err != nil {
		return nil, err
	}
	// waiting ends when the command has started, or sudo has ended without it.
	waiting, over := context.WithCancelCause(ctx)
	defer over(nil)
	out := bufio.NewReader(process)
	go func() {
		var fault error
		defer func() { over(fault) }()
		defer recoverAs(&fault, "sudo")
		if skipPast(out, talk.started) {
			over(errRootStarted)
			return
		}
		_, lost := process.Wait()
		over(cmp.Or[error](lost, Errorf(CodeAuthFailed, "sudo on %s did not run it: %s. Ask the operator, or do without sudo", r.alias, talk.complaint())))
	}()
	if err := r.answer(ctx, waiting, talk, process); !errors.Is(err, errRootStarted) {
		process.Kill()
		process.Close()
		return nil, err
	}
	return rootProcess{process, out}, nil
}

var errRootStarted = errors.New("the command has started")

// skipPast reads up to the end of a line that ends in a mark. Start-up files may print before it.
func skipPast(out *bufio.Reader, mark string) bool {
	for {
		line, err := out.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false
		}
		if bytes.HasSuffix(line, []byte(mark+"\n")) {
			return true
		}
	}
}

// answer gives sudo a password at each of its prompts, and returns why it stopped.
func (r *rootLink) answer(ctx, waiting context.Context, talk *sudoTalk, to io.Writer) error {
	for again := false; ; again = true {
		select {
		case <-waiting.Done():
			return context.Cause(waiting)
		case <-time.After(sudoTime):
			return Errorf(CodeAuthFailed, "sudo on %s neither ran it nor asked for a password within %s: %s. Try it in a pane", r.alias, sudoTime, talk.complaint())
		case said := <-talk.asks:
			if again || r.password == nil {
				if err := r.ask(ctx, waiting, said); err != nil {
					return err
				}
			}
			// If this fails sudo has ended, which waiting tells.
			_, _ = io.WriteString(to, *r.password+"\n")
		}
	}
}

// ask puts sudo's question to the operator, for as long as sudo waits.
func (r *rootLink) ask(ctx, waiting context.Context, said string) error {
	p := r.permit
	request := approval.Request{
		Kind: approval.Secret, Host: r.alias, User: p.subject.place.User,
		Text: "[sudo] password on " + r.alias + ":", Reasons: []string{"asked by: " + p.subject.text},
	}
	if said != "" {
		request.Text = said + "\n" + request.Text
	}
	before, _ := p.job.State()
	ticket, err := p.submit(ctx, request)
	if err != nil {
		return err
	}
	answer, err := ticket.Wait(waiting)
	p.show(job.Running.Status(), true)
	if err := cmp.Or(p.enter(ctx, before.Phase), p.agent.barred(), err); err != nil {
		return err
	}
	if answer.Choice != approval.Once {
		return Errorf(CodeDenied, "sudo on %s needs a password, and the operator declined to give it; do not try it another way", r.alias)
	}
	// A second line would be the command's input.
	password, _, _ := strings.Cut(strings.ReplaceAll(answer.Text, "\r", "\n"), "\n")
	r.password = &password
	return nil
}

// sudoTalk takes sudo's standard error: its prompts and complaints, and then what the command says.
type sudoTalk struct {
	prompt, started string
	// asks brings, at each prompt, the last line that sudo said before it.
	asks chan string
	rest io.Writer

	mu      sync.Mutex // guards the fields below
	said    string
	passing bool
}

func (t *sudoTalk) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.passing {
		return t.rest.Write(p)
	}
	t.said += string(p)
	if before, after, found := strings.Cut(t.said, t.started+"\n"); found {
		t.said, t.passing = before, true
		_, err := io.WriteString(t.rest, after)
		return len(p), err
	}
	if before, after, found := strings.Cut(t.said, t.prompt); found {
		before = strings.TrimSpace(before)
		select {
		case t.asks <- before[strings.LastIndexByte(before, '\n')+1:]:
		default:
		}
		t.said = after
	}
	t.said = t.said[max(len(t.said)-1024, 0):]
	return len(p), nil
}

func (t *sudoTalk) complaint() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cmp.Or(strings.TrimRight(strings.TrimSpace(t.said), "."), "it said nothing")
}
