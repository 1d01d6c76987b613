package grammar

import (
	"regexp"
	"strings"
)

// rewriter makes new text of old, and remembers where each byte came from.
type rewriter struct {
	src     string
	at      int
	out     []byte
	origins []int
}

// put writes text in the place of the next n bytes.
func (r *rewriter) put(text string, n int) {
	r.out = append(r.out, text...)
	for range len(text) {
		r.origins = append(r.origins, r.at)
	}
	r.at = min(r.at+n, len(r.src))
}

// keep copies the next n bytes.
func (r *rewriter) keep(n int) {
	for end := min(r.at+n, len(r.src)); r.at < end; r.at++ {
		r.out, r.origins = append(r.out, r.src[r.at]), append(r.origins, r.at)
	}
}

func (r *rewriter) rest() string { return r.src[r.at:] }

// fishBlock is how a keyword of fish is put in bash. Conditions move into the body, since what runs
// matters here and when it runs does not.
type fishBlock struct{ opener, afterHead, closer string }

var (
	fishBlocks = map[string]fishBlock{
		"begin":    {"{ :;", "", "}"},
		"if":       {"if :; then :;", "", "fi"},
		"while":    {"while :; do :;", "", "done"},
		"for":      {"for", "; do :", "done"},
		"switch":   {"if :; then :", "", "fi"},
		"function": {"function", "", "}"},
	}
	fishWord     = regexp.MustCompile(`^[^\s;&|()<>]+`)
	fishName     = regexp.MustCompile(`^[ \t]+[^\s;&|()<>]+`)
	fishElseIf   = regexp.MustCompile(`^else[ \t]+if\b`)
	fishEscape   = regexp.MustCompile(`^\\([xX][0-9a-fA-F]{1,2}|[0-7]{1,3}|[uU][0-9a-fA-F]{1,8}|[abefnrtv])`)
	fishIndexed  = regexp.MustCompile(`^\$(\w+)\[[-\d. ]+\]`)
	fishOperator = regexp.MustCompile(`^(&&|\|\||&\||\d?>\||\||&(\s|$))`)
)

type fish struct {
	rewriter
	open      []string // the closers of the open blocks; ")" and `)"` stand for substitutions
	heads     []string // what the command around each open substitution still needs
	afterHead string
	starting  bool // a command comes next
}

// fromFish rewrites fish as bash that runs the same commands.
func fromFish(text string) (string, []int) {
	f := fish{rewriter: rewriter{src: text, origins: []int{}}, starting: true}
	for f.at < len(text) {
		f.next()
	}
	f.put(f.afterHead, 0)
	return string(f.out), f.origins
}

func (f *fish) next() {
	rest := f.rest()
	switch c := rest[0]; {
	case c == ' ' || c == '\t':
		f.keep(1)
	case c == '#' && (f.at == 0 || strings.IndexByte(" \t\n;(|", f.src[f.at-1]) >= 0):
		line, _, _ := strings.Cut(rest, "\n")
		f.put("", len(line))
	case c == ';' || c == '\n':
		f.put(f.afterHead, 0)
		f.put("\n", 1)
		f.afterHead, f.starting = "", true
	case strings.HasPrefix(rest, "\\\n"):
		f.keep(2)
	case f.starting:
		f.starting = false
		f.keyword(fishWord.FindString(rest))
	case strings.IndexByte("&|>12", c) >= 0 && fishOperator.MatchString(rest):
		operator := strings.TrimSpace(fishOperator.FindString(rest))
		if f.starting = true; operator != "||" && strings.HasSuffix(operator, "|") {
			f.put("|", len(operator))
		} else {
			f.keep(len(operator))
		}
	default:
		f.inWord(rest)
	}
}

func (f *fish) keyword(word string) {
	block, opens := fishBlocks[word]
	switch {
	case opens:
		f.put(block.opener, len(word))
		f.open, f.afterHead, f.starting = append(f.open, block.closer), block.afterHead, strings.HasSuffix(block.opener, ";")
		if word == "function" {
			f.keep(len(fishName.FindString(f.rest())))
			f.put(" { :", 0)
		}
	case word == "end":
		f.put(f.pop("fi"), len(word))
	case word == "else":
		f.put("elif :; then :;", max(len(word), len(fishElseIf.FindString(f.rest()))))
		f.starting = true
	case word == "case":
		f.put("elif :; then :", len(word))
	case word == "and" || word == "or":
		f.put(": &&", len(word))
		f.starting = true
	case word == "not" || word == "!" || word == "time":
		f.put("", len(word))
		f.starting = true
	}
}

func (f *fish) pop(otherwise string) string {
	if len(f.open) == 0 {
		return otherwise
	}
	closer := f.open[len(f.open)-1]
	f.open = f.open[:len(f.open)-1]
	return closer
}

func (f *fish) inWord(rest string) {
	switch c := rest[0]; {
	case c == '(':
		f.substitution(1, ")")
	case strings.HasPrefix(rest, "$("):
		f.substitution(2, ")")
	case c == ')':
		f.put(")", 1)
		if n := len(f.heads); n > 0 {
			f.afterHead, f.heads = f.heads[n-1], f.heads[:n-1]
		}
		if f.pop("") == `)"` {
			f.doubleQuoted()
		}
	case c == '\'':
		f.singleQuoted()
	case c == '"':
		f.keep(1)
		f.doubleQuoted()
	case c == '\\' && fishEscape.MatchString(rest):
		escape := fishEscape.FindString(rest)
		f.put("$'"+strings.Replace(escape, `\X`, `\x`, 1)+"'", len(escape))
	case c == '\\':
		f.keep(2)
	case c == '$' && fishIndexed.MatchString(rest):
		match := fishIndexed.FindStringSubmatch(rest)
		f.put("${"+match[1]+"[i]}", len(match[0]))
	case strings.HasPrefix(rest, ">?"):
		f.put(">", 2)
	default:
		f.keep(1)
	}
}

func (f *fish) substitution(n int, closer string) {
	f.put("$( ", n)
	f.open, f.heads, f.afterHead, f.starting = append(f.open, closer), append(f.heads, f.afterHead), "", true
}

func (f *fish) singleQuoted() {
	for f.keep(1); f.at < len(f.src); {
		switch rest := f.rest(); {
		case strings.HasPrefix(rest, `\'`):
			f.put(`'\''`, 2)
		case strings.HasPrefix(rest, `\\`):
			f.put(`\`, 2)
		default:
			if f.keep(1); rest[0] == '\'' {
				return
			}
		}
	}
}

// doubleQuoted reads up to the closing quote, or to a substitution inside it.
func (f *fish) doubleQuoted() {
	for f.at < len(f.src) {
		switch rest := f.rest(); {
		case strings.HasPrefix(rest, "$("):
			f.substitution(2, `)"`)
			return
		case rest[0] == '\\':
			f.keep(2)
		case rest[0] == '`':
			f.put("\\`", 1)
		default:
			if f.keep(1); rest[0] == '"' {
				return
			}
		}
	}
}
