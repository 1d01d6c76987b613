package query

import (
	"regexp"
	"strings"

	"tandem/session/risk/verdict"
)

type tokenKind int

const (
	word    tokenKind = iota // a keyword or name, in upper case
	literal                  // a string, without its quotes
	symbol
	meta // a command of the database's shell, such as \dt or .schema, with the rest of its line
)

type token struct {
	kind tokenKind
	text string
}

// statement is the tokens up to a terminator, and the offset at which they end.
type statement struct {
	tokens []token
	end    int
}

var (
	dollarQuote = regexp.MustCompile(`^\$([A-Za-z_\x{80}-\x{10FFFF}][\w\x{80}-\x{10FFFF}]*)?\$`)
	liveComment = regexp.MustCompile(`^/\*M?!\d*`)
	// mysqlCommand matches the client's own commands, which need no semicolon.
	mysqlCommand = regexp.MustCompile(`^(?i)(system|source|pager|tee|delimiter|use|edit)\b`)
)

type lexer struct {
	src     string
	dialect Dialect
	at      int
	open    bool // a quote or comment is not closed
	direct  bool // the text goes straight to the server, past no shell
	live    bool // it has a comment that MySQL may run
	escaped int  // how many tokens there were after PostgreSQL's last E'' string
	current []token
	done    []statement
}

// split returns the statements of src. The last may lack its terminator, and pending then is true.
func split(src string, dialect Dialect) (statements []statement, pending bool) {
	l := lexer{src: src, dialect: dialect}
	pending = l.run()
	return l.done, pending
}

func (l *lexer) run() (pending bool) {
	for l.at < len(l.src) {
		if !l.comment() && (l.direct || !l.clientCommand()) && !l.quoted() {
			l.plain()
		}
	}
	pending = len(l.current) > 0 || l.open
	l.finish()
	return pending
}

func (l *lexer) finish() {
	if len(l.current) > 0 {
		l.done = append(l.done, statement{l.current, l.at})
		l.current, l.escaped = nil, 0
	}
}

func (l *lexer) restOfLine() string {
	line, _, _ := strings.Cut(l.src[l.at:], "\n")
	// For MySQL's server a carriage return ends no comment.
	if !l.direct || l.dialect != MySQL {
		line, _, _ = strings.Cut(line, "\r")
	}
	l.at += len(line)
	return line
}

func (l *lexer) comment() bool {
	rest := l.src[l.at:]
	mysql := l.dialect == MySQL
	switch {
	case strings.HasPrefix(rest, "--") && (!mysql || len(rest) == 2 || rest[2] <= ' ' || rest[2] == 0x7f), mysql && rest[0] == '#':
		l.restOfLine()
	case !strings.HasPrefix(rest, "/*"):
		return false
	case mysql && liveComment.MatchString(rest):
		// MySQL runs what such a comment holds.
		l.at, l.live = l.at+len(liveComment.FindString(rest)), true
	default:
		l.blockComment()
	}
	return true
}

func (l *lexer) blockComment() {
	depth := 0
	for l.at < len(l.src) {
		switch rest := l.src[l.at:]; {
		case strings.HasPrefix(rest, "/*") && (depth == 0 || l.dialect == Postgres):
			depth, l.at = depth+1, l.at+2
		case strings.HasPrefix(rest, "*/"):
			if depth, l.at = depth-1, l.at+2; depth == 0 {
				return
			}
		default:
			l.at++
		}
	}
	l.open = true
}

func (l *lexer) clientCommand() bool {
	rest := l.src[l.at:]
	first := len(l.current) == 0
	switch {
	case l.dialect == MySQL && (strings.HasPrefix(rest, `\G`) || strings.HasPrefix(rest, `\g`)):
		l.at += 2
		l.finish()
	case rest[0] == '\\', first && l.dialect == SQLite && rest[0] == '.':
		l.metaCommand()
	case first && l.dialect == MySQL && mysqlCommand.MatchString(rest):
		start := l.at
		line := l.restOfLine()
		if cut := strings.IndexAny(line, `;\`); cut >= 0 && !strings.EqualFold(line[:2], "sy") {
			line, l.at = line[:cut], start+cut
		}
		l.done = append(l.done, statement{[]token{{meta, line}}, l.at})
	default:
		return false
	}
	return true
}

// metaCommand reads up to where the shell would go on with another command or with SQL.
func (l *lexer) metaCommand() {
	start := l.at
	line := l.restOfLine()
	switch {
	case line[0] == '.', strings.HasPrefix(line, `\!`), strings.HasPrefix(line, `\copy`), strings.ContainsAny(line, "`|"):
	case strings.HasPrefix(line, `\\`):
		l.at = start + 2
		return
	default:
		if cut := strings.IndexAny(line[1:], `\;`); cut >= 0 {
			line, l.at = line[:cut+1], start+cut+1
		}
	}
	if strings.HasPrefix(line, `\g`) || strings.HasPrefix(line, `\watch`) || strings.HasPrefix(line, `\r`) {
		l.finish()
	}
	l.done = append(l.done, statement{[]token{{meta, line}}, l.at})
}

func (l *lexer) quoted() bool {
	rest := l.src[l.at:]
	if rest[0] == '$' && l.dialect == Postgres {
		tag := dollarQuote.FindString(rest)
		if tag == "" {
			return false
		}
		body, _, closed := strings.Cut(rest[len(tag):], tag)
		l.at, l.open = min(l.at+2*len(tag)+len(body), len(l.src)), !closed
		l.current = append(l.current, token{literal, body})
		return true
	}
	closer := rest[0]
	switch {
	case closer == '[' && l.dialect == SQLite:
		closer = ']'
	case closer == '\'', closer == '"', closer == '`' && l.dialect != Postgres:
	default:
		return false
	}
	escaped := closer == '\'' && l.afterEscapePrefix()
	if escaped {
		l.escaped = len(l.current) + 1
	}
	body := l.until(closer, l.dialect == MySQL && closer != '`' || escaped)
	if closer == '\'' || closer == '"' && l.dialect == MySQL {
		l.current = append(l.current, token{literal, body})
	} else {
		// The mark keeps a quoted name apart from a keyword.
		l.current = append(l.current, token{word, `"` + strings.ToUpper(body)})
	}
	return true
}

// afterEscapePrefix reports whether a string starts with E, or continues one that did.
func (l *lexer) afterEscapePrefix() bool {
	n := len(l.current)
	return l.dialect == Postgres && n > 0 && (l.escaped == n || l.current[n-1] == token{word, "E"} && l.src[l.at-1]|0x20 == 'e')
}

func (l *lexer) until(closer byte, escapes bool) string {
	start := l.at + 1
	for i := start; i < len(l.src); i++ {
		switch {
		case escapes && l.src[i] == '\\':
			i++
		case l.src[i] != closer:
		case closer != ']' && i+1 < len(l.src) && l.src[i+1] == closer:
			i++
		default:
			l.at = i + 1
			return l.src[start:i]
		}
	}
	l.at, l.open = len(l.src), true
	return l.src[start:]
}

func (l *lexer) plain() {
	start := l.at
	for l.at < len(l.src) && isWordByte(l.src[l.at], l.at > start) {
		l.at++
	}
	if l.at > start {
		text := strings.ToUpper(l.src[start:l.at])
		if strings.HasPrefix(text, verdict.Hole) {
			text = verdict.Hole
		}
		l.current = append(l.current, token{word, text})
		return
	}
	l.at++
	switch c := l.src[start]; {
	case c == ';':
		l.finish()
	case c > ' ':
		l.current = append(l.current, token{symbol, l.src[start:l.at]})
	}
}

func isWordByte(c byte, inside bool) bool {
	return c == '_' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || inside && c == '$'
}
