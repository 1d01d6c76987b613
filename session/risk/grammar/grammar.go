// Package grammar owns turning the text of bash, zsh and fish into one syntax tree, and making the
// most of text that is unfinished or does not parse.
package grammar

import (
	"errors"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Dialect is the language of a shell.
type Dialect int

// The dialects.
const (
	Bash Dialect = iota
	Zsh
	Fish
)

// Script is parsed text.
type Script struct {
	Stmts []*syntax.Stmt
	// Parsed is the text to which the tree's positions refer.
	Parsed string
	// Incomplete says that a shell would wait for more. Stmts then has what was open closed.
	Incomplete bool
	// Broken says that the text does not parse. Stmts then has the commands before the fault.
	Broken bool

	written string
	origins []int // for each byte of Parsed, its offset in written; nil if they are the same
}

// Origin turns an offset in Parsed into one in the text as written.
func (s *Script) Origin(offset int) int {
	switch {
	case s.origins == nil:
		return min(offset, len(s.written))
	case offset >= len(s.origins):
		return len(s.written)
	}
	return s.origins[offset]
}

// Written returns the text as written between two offsets in Parsed.
func (s *Script) Written(start, end int) string {
	return s.written[s.Origin(start):s.Origin(max(start, end))]
}

// Parse reads text as a shell of that dialect would.
func Parse(text string, dialect Dialect) *Script {
	s := &Script{Parsed: text, written: text}
	language := syntax.LangBash
	if dialect == Fish {
		s.Parsed, s.origins = fromFish(text)
	}
	var err error
	if dialect == Zsh {
		language = syntax.LangZsh
		s.Parsed, s.origins = fromZsh(text)
	}
	s.Stmts, err = parse(s.Parsed, language)
	if err != nil && dialect == Zsh {
		// The parser knows only part of zsh, and more of what it shares with bash.
		if stmts, asBash := parse(s.Parsed, syntax.LangBash); asBash == nil {
			s.Stmts, err, language = stmts, nil, syntax.LangBash
		}
	}
	if err == nil {
		s.Incomplete = continues(s.Parsed, language)
	} else {
		s.close(err, language)
	}
	return s
}

// maxOpen is how many brackets may be open at once, quoted or not. The parser slows down on more.
const maxOpen = 256

// TooDeep returns the offset at which text has too many brackets open to be parsed, or -1.
func TooDeep(text string) int {
	open := 0
	for i := range len(text) {
		switch text[i] {
		case '(', '{':
			if open++; open > maxOpen {
				return i
			}
		case ')', '}':
			open = max(0, open-1)
		}
	}
	return -1
}

// continues reports whether text that parses ends in a backslash that joins the next line to it.
func continues(text string, language syntax.LangVariant) bool {
	text = strings.TrimSuffix(text, "\n")
	if (len(text)-len(strings.TrimRight(text, `\`)))%2 == 0 {
		return false
	}
	// A quote in the backslash's place opens a string, unless that is in a comment.
	_, err := parse(text[:len(text)-1]+`'`, language)
	return err != nil
}

// maxClosers bounds how many open constructs are closed.
const maxClosers = 12

// close adds to unfinished text what the parser misses, until it parses.
func (s *Script) close(err error, language syntax.LangVariant) {
	text := s.Parsed
	for range maxClosers {
		closer := closerFor(err)
		if closer == "" {
			break
		}
		text += closer
		if s.Stmts, err = parse(text, language); err == nil {
			s.Parsed, s.Incomplete = text, true
			return
		}
	}
	s.Broken = true
	if s.Incomplete = len(text) > len(s.Parsed) && closerFor(err) != ""; !s.Incomplete {
		s.Stmts = before(s.Parsed, language)
	}
}

func before(text string, language syntax.LangVariant) (stmts []*syntax.Stmt) {
	failed := false
	for stmt, err := range syntax.NewParser(syntax.Variant(language)).StmtsSeq(strings.NewReader(text)) {
		if failed = failed || err != nil; !failed {
			stmts = append(stmts, stmt)
		}
	}
	return stmts
}

// closers pairs the parser's complaints with the text that answers them.
var closers = []struct {
	complaint *regexp.Regexp
	closer    string
}{
	{regexp.MustCompile("^unclosed here-document [`\"](.*).$"), "\n$1\n"},
	{regexp.MustCompile("without closing quote .(.).$"), " $1"},
	{regexp.MustCompile("without matching `\\$\\{` with"), "}"},
	{regexp.MustCompile("without matching .* with `(\\)\\)|\\]\\])`$"), " $1"},
	{regexp.MustCompile("(?:without matching .* with|must end with) `(.*)`$"), "\n$1"},
	{regexp.MustCompile("must be followed by .*`(then|do|in)`"), "\n$1 "},
	{regexp.MustCompile("must be followed by an expression"), " 0"},
	{regexp.MustCompile("must be followed by a statement"), "\n{ :; }"},
}

func closerFor(err error) string {
	var fault syntax.ParseError
	if !errors.As(err, &fault) || !fault.Incomplete && !strings.HasPrefix(fault.Text, "unclosed here-document") {
		return ""
	}
	for _, c := range closers {
		if match := c.complaint.FindStringSubmatchIndex(fault.Text); match != nil {
			return string(c.complaint.ExpandString(nil, c.closer, fault.Text, match))
		}
	}
	return ""
}

// Piece is a stretch of text.
type Piece struct{ Start, End int }

var (
	piece   = regexp.MustCompile("[^;&|()`\n]+")
	leading = regexp.MustCompile(`^(\s|[{}!]\s|(if|then|else|elif|while|until|do|begin)\s)*`)
)

// Pieces cuts text that does not parse wherever a command might start, paying no heed to quotes.
func Pieces(text string) []Piece {
	var pieces []Piece
	for _, at := range piece.FindAllStringIndex(text, -1) {
		if start := at[0] + len(leading.FindString(text[at[0]:at[1]])); start < at[1] {
			pieces = append(pieces, Piece{start, at[1]})
		}
	}
	return pieces
}

// Recalls returns the offset of the first "!" or "^" that an interactive shell would replace with
// text from its history, or -1.
func (s *Script) Recalls() int {
	if strings.HasPrefix(s.Parsed, "^") {
		return 0
	}
	if at := strings.Index(s.Parsed, "\n^"); at >= 0 && !strings.Contains(s.Parsed, "<<") {
		return s.Origin(at + 1)
	}
	if !strings.Contains(s.Parsed, "!") {
		return -1
	}
	found := -1
	var visit func(syntax.Node) bool
	visit = func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Redirect:
			syntax.Walk(n.Word, visit)
			return false
		case *syntax.ParamExp:
			return !n.Short
		case *syntax.Lit:
			for i := int(n.Pos().Offset()); i < min(int(n.End().Offset()), len(s.Parsed)-1) && found < 0; i++ {
				if s.Parsed[i] == '\\' {
					i++
				} else if s.Parsed[i] == '!' && !strings.ContainsRune(" \t\n=(\";", rune(s.Parsed[i+1])) && (i == 0 || s.Parsed[i-1] != '[') {
					found = s.Origin(i)
				}
			}
		}
		return found < 0
	}
	for _, stmt := range s.Stmts {
		syntax.Walk(stmt, visit)
	}
	return found
}
