package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// resolveTime bounds ssh -G, which runs the config's `Match exec` commands.
	resolveTime = 10 * time.Second
	// maxRepairs is how many rounds of rejected lines are set aside. ssh stops at the first bad file.
	maxRepairs = 8
	// marker stands in for a rejected line. SendEnv lines add up, so it shows for every host that
	// the line would apply to.
	marker = "TANDEM_REJECTED_LINE_"
)

// rejection is what ssh says against its config.
type rejection string

func (r rejection) Error() string {
	return "ssh rejects its config: " + strings.Join(strings.Fields(string(r)), " ")
}

// evaluate runs ssh -G. One bad line or a byte-order mark makes ssh give up on every host, so it is
// then shown a copy without them, and only the hosts that a bad line applies to fail.
func (c *Catalog) evaluate(ctx context.Context, s *scan, args []string) (settings, error) {
	ctx, cancel := context.WithTimeout(ctx, resolveTime)
	defer cancel()
	found, err := c.ask(ctx, s.from, args)
	if _, rejected := errors.AsType[rejection](err); !rejected {
		return found, err
	}
	dir, mkErr := os.MkdirTemp("", "tandem-ssh")
	if mkErr != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	m := mirror{scan: s, dir: dir, rejected: map[place]int{}}
	for range maxRepairs {
		if m.write() != nil {
			break
		}
		found, err = c.ask(ctx, m.root(), args)
		if said, rejected := errors.AsType[rejection](err); rejected {
			if err = m.restore(said); m.setAside(said) {
				continue
			}
			s.rejected.Store(&err)
			break
		}
		if len(m.reasons) > 0 {
			s.rejected.Store(new(error(rejection(strings.Join(m.reasons, "; ")))))
		}
		for i, reason := range m.reasons {
			if slices.Contains(found["sendenv"], marker+strconv.Itoa(i)) {
				return nil, rejection(reason)
			}
		}
		return found, err
	}
	return nil, err
}

func (c *Catalog) ask(ctx context.Context, file string, args []string) (settings, error) {
	if file != "" {
		args = append([]string{"-F", file}, args...)
	}
	cmd := exec.CommandContext(ctx, "ssh", append([]string{"-G", "-T"}, args...)...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr, cmd.WaitDelay = c.env(), &stderr, time.Second
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNoSSH
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, errors.New("ssh -G did not finish in time; look for a slow `Match exec` in the ssh config")
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, rejection(cmp.Or(stderr.String(), err.Error()))
	}
	return parseSettings(string(out)), nil
}

// ErrNoSSH means that no host but local can be reached.
var ErrNoSSH = errors.New("ssh is not installed, and Tandem needs it to read the ssh config; install the OpenSSH client (openssh-client on Debian and Ubuntu)")

// mirror is a copy of the config's files, line for line, in a folder of its own.
type mirror struct {
	*scan
	dir string
	// rejected indexes reasons.
	rejected map[place]int
	reasons  []string
}

// place is a line of one of the scan's files. Both count from 0.
type place struct{ file, line int }

func (m *mirror) root() string { return filepath.Join(m.dir, "root") }

func (m *mirror) copyOf(file int) string { return filepath.Join(m.dir, fmt.Sprintf("%d.conf", file)) }

func (m *mirror) include(paths []string) string {
	line := ""
	for i, path := range paths {
		if file := slices.IndexFunc(m.files, func(f *source) bool { return f.path == path }); file >= 0 {
			path = m.copyOf(file)
		}
		if i == 0 {
			line = "Include"
		}
		line += ` "` + path + `"`
	}
	return line
}

func (m *mirror) write() error {
	if m.unreadable != nil {
		return m.unreadable
	}
	err := os.WriteFile(m.root(), []byte(m.include(m.roots)+"\n"), 0o600)
	for i, f := range m.files {
		lines := slices.Clone(f.lines)
		for n := range lines {
			if reason, bad := m.rejected[place{i, n}]; bad {
				lines[n] = "SendEnv " + marker + strconv.Itoa(reason)
			} else if paths, includes := f.includes[n]; includes {
				lines[n] = m.include(paths)
			}
		}
		// With its own mode, ssh still refuses a file that others can write, unless it was named to it.
		mode := f.mode | 0o600
		if f.path == m.from {
			mode = 0o600
		}
		err = errors.Join(err, os.WriteFile(m.copyOf(i), []byte(strings.Join(lines, "\n")), 0o600), os.Chmod(m.copyOf(i), mode))
	}
	return err
}

// restore puts the real files' names in a message.
func (m *mirror) restore(said rejection) rejection {
	for i, f := range m.files {
		said = rejection(strings.ReplaceAll(string(said), m.copyOf(i), f.path))
	}
	return said
}

var badLine = regexp.MustCompile(`/(\d+)\.conf:? line (\d+): `)

// setAside reports whether ssh named new lines that can be done without. One that starts a block
// cannot: the lines after it would apply to other hosts.
func (m *mirror) setAside(said rejection) bool {
	before := len(m.reasons)
	for reason := range strings.Lines(string(said)) {
		match := badLine.FindStringSubmatch(reason)
		if match == nil || strings.Contains(reason, "Deprecated option") || strings.Contains(reason, "Unsupported option") {
			continue
		}
		file, _ := strconv.Atoi(match[1])
		line, _ := strconv.Atoi(match[2])
		if line--; file >= len(m.files) || line < 0 || line >= len(m.files[file].lines) || !isSetting(m.files[file].lines, line) {
			return false
		}
		if _, seen := m.rejected[place{file, line}]; !seen {
			m.rejected[place{file, line}] = len(m.reasons)
			m.reasons = append(m.reasons, strings.TrimSpace(string(m.restore(rejection(reason)))))
		}
	}
	return len(m.reasons) > before
}

// isSetting reports whether a line is surely no Host, Match or Include line. A misspelt one is told by
// the indentation: it has less of it than the line that follows.
func isSetting(lines []string, n int) bool {
	keyword, _ := splitLine(lines[n] + " x")
	if slices.Contains([]string{"host", "match", "include"}, keyword) {
		return false
	}
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	for _, next := range lines[n+1:] {
		if text := strings.TrimSpace(next); text != "" && text[0] != '#' {
			return indent(next) <= indent(lines[n])
		}
	}
	return true
}
