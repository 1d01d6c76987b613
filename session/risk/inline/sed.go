package inline

import (
	"strings"

	"tandem/session/risk/verdict"
)

type sedReader struct {
	verdict.Findings
	rest string
}

// Sed finds the commands that a sed script runs and the files that it reads and writes.
func Sed(script string) verdict.Findings {
	s := sedReader{rest: script}
	for s.rest != "" {
		switch s.take() {
		case '/':
			s.skipPast('/', true)
		case '\\':
			s.skipPast(s.take(), true)
		case 's':
			s.substitution()
		case 'y':
			delimiter := s.take()
			s.skipPast(delimiter, false)
			s.skipPast(delimiter, false)
		case 'a', 'i', 'c':
			s.skipPast('\n', false)
		case '#':
			s.upTo("\n")
		case ':', 'b', 't', 'T':
			s.upTo(";\n")
		case 'w', 'W':
			s.Writes = append(s.Writes, s.upTo("\n"))
		case 'r', 'R':
			s.Reads = append(s.Reads, s.upTo("\n"))
		case 'e':
			s.Commands = append(s.Commands, orHole(s.upTo("\n")))
		}
	}
	return s.Findings
}

func (s *sedReader) take() byte {
	if s.rest == "" {
		return 0
	}
	c := s.rest[0]
	s.rest = s.rest[1:]
	return c
}

func (s *sedReader) upTo(stops string) string {
	end := strings.IndexAny(s.rest, stops)
	if end < 0 {
		end = len(s.rest)
	}
	taken := s.rest[:end]
	s.rest = s.rest[end:]
	return strings.TrimSpace(taken)
}

func (s *sedReader) skipPast(delimiter byte, regexp bool) {
	for s.rest != "" {
		switch c := s.take(); {
		case c == delimiter:
			return
		case c == '\\':
			s.take()
		case c == '[' && regexp && len(s.rest) > 1:
			// In brackets the delimiter is an ordinary character.
			if end := strings.IndexByte(s.rest[1:], ']'); end >= 0 {
				s.rest = s.rest[end+2:]
			}
		}
	}
}

func (s *sedReader) substitution() {
	delimiter := s.take()
	s.skipPast(delimiter, true)
	s.skipPast(delimiter, false)
	for s.rest != "" && strings.IndexByte("gpiImMe0123456789", s.rest[0]) >= 0 {
		if s.take() == 'e' {
			s.Note(verdict.Dynamic)
		}
	}
}
