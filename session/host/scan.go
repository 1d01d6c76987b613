package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
)

// maxDepth is OpenSSH's own limit on nested Include lines.
const maxDepth = 16

const required, optional = true, false

const byteOrderMark = "\ufeff"

// scan is the aliases in an ssh config and the store. ssh can resolve a name, but cannot list them.
type scan struct {
	// from is the file that stands in for OpenSSH's own, if any.
	from, home string
	aliases    []string
	listed     map[string]bool
	// patterns are the names that the config has settings for, and does not list.
	patterns []string
	stored   []Entry
	// roots are the files that no other includes.
	roots []string
	files []*source

	unreadable, storeErr error
	// storeText is the file that storeErr is about.
	storeText string
	// rejected is what ssh has said against these files.
	rejected atomic.Pointer[error]
	// stamps has each file that was read and each folder that was searched; nil for a missing one.
	stamps map[string]os.FileInfo
}

// source is one file of the config.
type source struct {
	path  string
	mode  fs.FileMode
	lines []string
	// includes has the files that each Include line names.
	includes map[int][]string
}

func newScan(from, home string) *scan {
	s := &scan{from: from, home: home, listed: map[string]bool{}, stamps: map[string]os.FileInfo{}}
	own := filepath.Join(home, ".ssh")
	if from != "" {
		s.roots = []string{from}
		s.file(from, own, required, 0)
	} else {
		s.roots = []string{filepath.Join(own, "config"), systemConfig}
		s.file(s.roots[0], own, optional, 0)
		s.file(systemConfig, filepath.Dir(systemConfig), optional, 0)
	}
	return s
}

func (s *scan) fresh() bool {
	for path, old := range s.stamps {
		now, _ := os.Stat(path)
		if (old == nil) != (now == nil) || old != nil && (!now.ModTime().Equal(old.ModTime()) || now.Size() != old.Size() || !os.SameFile(old, now)) {
			return false
		}
	}
	return true
}

// file reads one file, whose relative Include lines start from base.
func (s *scan) file(path, base string, must bool, depth int) {
	if _, seen := s.stamps[path]; seen || depth > maxDepth {
		return
	}
	s.stamps[path], _ = os.Stat(path)
	data, err := os.ReadFile(path)
	if err != nil && (must || errors.Is(err, fs.ErrPermission)) {
		s.unreadable = fmt.Errorf("read the ssh config: %w; mend the file, or ssh_config in config.toml", err)
	}
	if err != nil || s.stamps[path] == nil {
		return
	}
	f := &source{
		path: path, mode: s.stamps[path].Mode().Perm(), includes: map[int][]string{},
		lines: strings.Split(strings.TrimPrefix(string(data), byteOrderMark), "\n"),
	}
	s.files = append(s.files, f)
	for n, line := range f.lines {
		keyword, args := splitLine(line)
		for i, arg := range args {
			switch {
			case keyword == "host" && strings.ContainsAny(arg, "*?"):
				s.patterns = append(s.patterns, arg)
			case keyword == "host":
				s.add(arg)
			case keyword == "match" && i > 0 && slices.Contains([]string{"host", "originalhost"}, strings.ToLower(args[i-1])):
				s.patterns = append(s.patterns, strings.Split(arg, ",")...)
			case keyword == "include":
				f.includes[n] = append(f.includes[n], s.include(arg, base, depth)...)
			}
		}
	}
}

// include reads the files that a pattern names, and returns them.
func (s *scan) include(pattern, base string, depth int) []string {
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		pattern = filepath.Join(s.home, rest)
	} else if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(base, pattern)
	}
	dir := filepath.Dir(pattern)
	for ; strings.ContainsAny(dir, "*?["); dir = filepath.Dir(dir) {
		matches, _ := filepath.Glob(dir)
		for _, match := range matches {
			if info, err := os.Stat(match); err == nil && info.IsDir() {
				s.stamps[match] = info
			}
		}
	}
	s.stamps[dir], _ = os.Stat(dir)
	paths, _ := filepath.Glob(pattern)
	// As in a shell, a wildcard does not match a leading dot.
	paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Base(path)[0] == '.' && filepath.Base(pattern)[0] != '.' })
	for _, path := range paths {
		s.file(path, base, optional, depth+1)
	}
	return paths
}

// add lists a name, unless it is a pattern, or could pass for an option or a piece of shell.
func (s *scan) add(alias string) {
	unusable := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("*?! '`\"$\\;&<>|(){},", r) }
	if alias != "" && alias[0] != '-' && !strings.ContainsFunc(alias, unusable) && !s.listed[alias] {
		s.listed[alias] = true
		s.aliases = append(s.aliases, alias)
	}
}

// splitLine returns a line's keyword in lower case, and its arguments.
func splitLine(line string) (keyword string, args []string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line, " \t=")
	if end < 0 {
		return "", nil
	}
	rest := strings.TrimPrefix(strings.TrimLeft(line[end:], " \t"), "=")
	var word []byte
	var quote byte
	for i := range len(rest) {
		switch c := rest[i]; {
		case c == quote && c != 0:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '"' || c == '\'':
			quote = c
		case c == '#' && word == nil:
			return strings.ToLower(line[:end]), args
		case c != ' ' && c != '\t':
			word = append(word, c)
		case word != nil:
			args, word = append(args, string(word)), nil
		}
	}
	if word != nil {
		args = append(args, string(word))
	}
	return strings.ToLower(line[:end]), args
}
