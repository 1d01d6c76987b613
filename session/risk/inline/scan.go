package inline

import (
	"regexp"
	"strings"

	"tandem/session/risk/verdict"
)

type kind int

const (
	name    kind = iota
	text         // a string, without its quotes
	command      // a string that the shell runs
	symbol
)

type token struct {
	kind kind
	text string
	end  int
}

func (t token) isOneOf(symbols string) bool {
	return t.kind == symbol && strings.IndexByte(symbols, t.text[0]) >= 0
}

var (
	// interpolation matches the places in a string where a language may put the value of code.
	interpolation = regexp.MustCompile(`[$#@]?\{[^{}]*\}|\$\w+|%[sdr]`)
	quoteOperator = regexp.MustCompile(`^(q[qwrx]?|tr|[msy]|%[qQwx])([/{(\[|!#,])`)
	unescaper     = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\\`, `\`)
	closers       = map[byte]byte{'(': ')', '{': '}', '[': ']'}
)

type scanner struct {
	*Language
	src    string
	at     int
	tokens []token
	// embedded is the code inside strings and replacements.
	embedded []token
}

func (lang *Language) scan(src string) (tokens, embedded []token) {
	s := scanner{Language: lang, src: src}
	for s.at < len(src) {
		s.next()
	}
	return s.tokens, s.embedded
}

func (s *scanner) emit(k kind, value string) { s.tokens = append(s.tokens, token{k, value, s.at}) }

func (s *scanner) last() token {
	if len(s.tokens) == 0 {
		return token{kind: symbol, text: ";"}
	}
	return s.tokens[len(s.tokens)-1]
}

func (s *scanner) next() {
	rest := s.src[s.at:]
	switch c := rest[0]; {
	case c == ' ' || c == '\t':
		s.at++
	case strings.HasPrefix(rest, s.comment) && s.last().text != "$":
		line, _, _ := strings.Cut(rest, "\n")
		s.at += len(line)
	case c == '"' || c == '\'' || c == '`':
		s.quoted(c)
	case s.quoteOperators && s.quoteOperator(rest):
	case c == '/' && s.regexps && s.wantsValue():
		s.at++
		s.embed(s.until('/'), "(?{", "@{", "#{")
		s.emit(text, "")
	case isNameByte(c):
		start := s.at
		for s.at < len(s.src) && isNameByte(s.src[s.at]) {
			s.at++
		}
		s.emit(name, s.src[start:s.at])
	default:
		s.at++
		s.emit(symbol, rest[:1])
	}
}

func (s *scanner) wantsValue() bool {
	last := s.last()
	if last.kind == name {
		return beforeRegexp[last.text]
	}
	return last.isOneOf("(,=~!&|;{}:?\n")
}

var beforeRegexp = verdict.Words(`if unless while and or not split grep print return when`)

func (s *scanner) quoted(quote byte) {
	prefix := s.last()
	formatted := prefix.kind == name && prefix.end == s.at && len(prefix.text) <= 2 && strings.Trim(prefix.text, "fFrRbBuU") == ""
	if formatted {
		s.tokens = s.tokens[:len(s.tokens)-1]
	}
	var body string
	if fence := strings.Repeat(string(quote), 3); s.tripleQuotes && strings.HasPrefix(s.src[s.at:], fence) {
		body, _, _ = strings.Cut(s.src[s.at+3:], fence)
		s.at = min(s.at+len(body)+6, len(s.src))
	} else {
		s.at++
		body = s.until(quote)
	}
	if formatted && strings.ContainsAny(prefix.text, "fF") {
		s.embed(body, "{")
	} else if quote != '\'' {
		s.embed(body, "${", "#{", "@{")
	}
	s.literal(body, quote == '`' && s.backticks)
}

func (s *scanner) literal(body string, runs bool) {
	body = unescaper.Replace(body)
	if runs {
		s.emit(command, body)
	} else {
		s.emit(text, body)
	}
}

// embed keeps the code that follows each of the openers in a string.
func (s *scanner) embed(body string, openers ...string) {
	for _, opener := range openers {
		for _, piece := range strings.Split(body, opener)[1:] {
			code, _, _ := strings.Cut(piece, "}")
			s.embedded = append(s.embedded, token{text, code, s.at})
		}
	}
}

// until reads past the closing delimiter. A string that is not closed ends with its line, so that a
// quote that was misread cannot hide the code after it.
func (s *scanner) until(closer byte) string {
	start := s.at
	for i := start; i < len(s.src); i++ {
		switch c := s.src[i]; {
		case c == '\\':
			i++
		case c == closer:
			s.at = i + 1
			return s.src[start:i]
		case c == '\n' && closer != '`':
			return ""
		}
	}
	return ""
}

func (s *scanner) quoteOperator(rest string) bool {
	if last := s.last(); !strings.ContainsRune("qtmsy%", rune(rest[0])) || last.isOneOf("$@%.>") {
		return false
	}
	m := quoteOperator.FindStringSubmatch(rest)
	if m == nil || s.Language == Ruby && rest[0] != '%' {
		return false
	}
	closer, paired := closers[m[2][0]]
	if !paired {
		closer = m[2][0]
	}
	s.at += len(m[0])
	body := s.until(closer)
	if m[1] == "s" || m[1] == "y" || m[1] == "tr" {
		if paired {
			s.at = min(s.at+1, len(s.src))
		}
		body = s.until(closer)
		start := s.at
		for s.at < len(s.src) && isNameByte(s.src[s.at]) {
			s.at++
		}
		switch strings.Count(s.src[start:s.at], "e") {
		case 0:
		case 1:
			s.embedded = append(s.embedded, token{text, body, s.at})
		default:
			s.embedded = append(s.embedded, token{text, "eval $_", s.at})
		}
	}
	s.embed(body, "@{", "#{")
	s.literal(body, strings.HasSuffix(m[1], "x"))
	return true
}

func isNameByte(c byte) bool {
	return c == '_' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}
