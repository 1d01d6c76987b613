package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// maxDepth is OpenSSH's own limit on nested Include lines.
const maxDepth = 16

const required, optional = true, false

// scan is the aliases in an ssh config. ssh can resolve a name, but cannot list them.
type scan struct {
	home    string
	aliases []string
	listed  map[string]bool
	err     error
	// stamps has each file that was read and each folder that was searched; nil for a missing one.
	stamps map[string]os.FileInfo
}

func newScan(home string) *scan {
	return &scan{home: home, listed: map[string]bool{}, stamps: map[string]os.FileInfo{}}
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
		s.err = fmt.Errorf("read the ssh config: %w; mend the file, or ssh_config in config.toml", err)
	}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		keyword, args := splitLine(line)
		for _, arg := range args {
			switch keyword {
			case "host":
				s.add(arg)
			case "include":
				s.include(arg, base, depth)
			}
		}
	}
}

func (s *scan) include(pattern, base string, depth int) {
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		pattern = filepath.Join(s.home, rest)
	} else if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(base, pattern)
	}
	dir := filepath.Dir(pattern)
	for strings.ContainsAny(dir, "*?[") {
		dir = filepath.Dir(dir)
	}
	s.stamps[dir], _ = os.Stat(dir)
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		// As in a shell, a wildcard does not match a leading dot.
		if filepath.Base(path)[0] != '.' || filepath.Base(pattern)[0] == '.' {
			s.file(path, base, optional, depth+1)
		}
	}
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
