package session

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"tandem/session/internal/conn"
	"tandem/session/remotefs"
	"tandem/session/risk/paths"
	"tandem/session/shell"
)

const (
	// farLine is the line from which the host finds the place in a large file, to spare the link.
	farLine = 10_000
	// searchTime is how long a host may take to go through files.
	searchTime = 2 * time.Minute
)

// ReadFile is the step of reading some lines of a text file.
type ReadFile struct {
	URI           string
	Offset, Limit int
	Sudo          bool

	site *site
	at   spot
}

// FileText is some lines of a file, exactly but for its secrets.
type FileText struct {
	Content string `json:"content"`
	// TotalLines is nil for a large file that was not read to its end.
	TotalLines *int `json:"total_lines"`
	Truncated  bool `json:"truncated"`
	NextOffset int  `json:"next_offset,omitempty"`
	// LineCut says that the one line of Content is longer than a result may be.
	LineCut bool `json:"line_cut,omitempty"`
}

// openPath starts an action on an ssh:// path.
func (p *Permit) openPath(ctx context.Context, verb, text string, acts, sudo bool) (*site, spot, error) {
	alias, name, err := p.agent.parseURI("path", text)
	if err != nil {
		return nil, spot{}, err
	}
	if verb += " " + remotefs.Show(name); sudo {
		verb += ", as root"
	}
	s, err := p.openSite(ctx, subject{host: alias, text: verb, acts: acts})
	if err != nil {
		return nil, spot{}, err
	}
	if sudo {
		if err := s.allowRoot(ctx); err != nil {
			return nil, spot{}, err
		}
	}
	at, err := s.locate(ctx, name)
	return s, at, err
}

func (s *ReadFile) prepare(ctx context.Context, p *Permit) (_ []claim, err error) {
	if s.Offset < 1 || s.Limit < 1 {
		return nil, Errorf(CodeInvalidArguments, "offset and limit must be at least 1: the first line is line 1")
	}
	if s.site, s.at, err = p.openPath(ctx, "read", s.URI, false, s.Sudo); err != nil {
		return nil, err
	}
	return []claim{s.site.claim("read", s.at, paths.Show)}, s.site.WantFile(s.at.Entry)
}

// ReadFile reads the lines.
func (p *Permit) ReadFile(ctx context.Context, s *ReadFile) (result FileText, err error) {
	if err := s.site.start(ctx, s); err != nil {
		return result, err
	}
	if len(p.approved) > 0 {
		if s.at.Entry, err = s.site.refind(s.at); err != nil {
			return result, err
		}
	}
	var passage remotefs.Passage
	if err := s.site.peek(ctx, func() (err error) { passage, err = s.read(ctx, p); return err }); err != nil {
		return result, err
	}
	lines := remotefs.Lines(p.agent.masker(s.site.alias)(passage.Text), passage.Before, s.Limit)
	result = FileText{Content: lines.Text, LineCut: lines.Cut, Truncated: lines.More || lines.Cut || !passage.Ended}
	if passage.Ended {
		result.TotalLines = &passage.Seen
	}
	if lines.More || !passage.Ended {
		result.NextOffset = s.Offset + lines.Lines
	}
	return result, s.site.WantText(s.at.Path, lines.Text)
}

func (s *ReadFile) read(ctx context.Context, p *Permit) (remotefs.Passage, error) {
	skip := s.Offset - 1
	text, err := s.site.ReadText(ctx, s.at.Entry, remotefs.MaxText)
	if err == nil {
		p.hub.workspaces.edits.noteView(p.agent.id.name, fileKey{s.site.alias, s.at.Path}, fileView{sumOf(text), true})
	}
	if !remotefs.Is(err, remotefs.TooLarge) {
		return remotefs.Passage{Text: text, Before: skip, Ended: true, Seen: remotefs.CountLines(text)}, err
	}
	lines, bytes := s.seek(ctx, skip-remotefs.Margin)
	passage, err := s.site.ReadPassage(ctx, s.at.Path, bytes, skip-lines, s.Limit)
	passage.Seen += lines
	return passage, err
}

// seek has the host measure a file's first lines. It returns nothing where that is not worth it, or fails.
func (s *ReadFile) seek(ctx context.Context, wanted int) (lines int, bytes int64) {
	if wanted < farLine {
		return 0, 0
	}
	var out []byte
	script := fmt.Sprintf(`head -n %[1]d < %[2]s | wc -lc`, wanted, shell.Quote(s.at.Path))
	_, err := s.site.stream(ctx, script, searchTime, func(r io.Reader) (err error) { out, err = io.ReadAll(io.LimitReader(r, 100)); return err })
	counts := strings.Fields(string(out))
	if err != nil || len(counts) != 2 {
		return 0, 0
	}
	lines, _ = strconv.Atoi(counts[0])
	bytes, _ = strconv.ParseInt(counts[1], 10, 64)
	if lines < wanted && lines > 0 {
		// The file is shorter, and its last line may have no end.
		return s.seek(ctx, lines)
	} else if lines != wanted {
		return 0, 0
	}
	return lines, bytes
}

// streamed is how a script ended. exit is nil if it was stopped, or timed out.
type streamed struct {
	exit     *int
	timedOut bool
	stderr   string
}

// stream runs one of Tandem's own scripts, and stops it if consume returns before its output has ended.
func (s *site) stream(ctx context.Context, script string, timeout time.Duration, consume func(io.Reader) error) (streamed, error) {
	if s.p.hub.rules.Config().Host(s.alias).Raw {
		return streamed{}, Errorf(CodeInvalidArguments, "%s has no shell, which this tool needs; sftp_list and read_file do without", s.alias)
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	reader, writer := io.Pipe()
	consumed := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			reader.Close()
			stop()
			consumed <- err
		}()
		defer recoverAs(&err, s.p.action.Tool)
		err = consume(reader)
	}()
	said := conn.Head{Limit: 16 << 10}
	result, err := conn.Run(running, cmp.Or(s.root, s.link), conn.Command{Script: script, Timeout: timeout, Stdout: writer, Stderr: &said})
	stopped := running.Err() != nil
	if writer.Close(); stopped {
		err = context.Cause(ctx)
	}
	return streamed{result.Exit, result.TimedOut && !stopped, said.String()}, cmp.Or(err, <-consumed)
}
