package redact

import (
	"slices"
	"strings"
)

const (
	// longestValue bounds how far one value is read.
	longestValue = 16 << 10
	// reread is how much of the end of a value that is no secret is searched for further names. With
	// no bound, a line of names would take time in the square of its length.
	reread = 256
	// shellQuote is how a shell writes a single quote between single quotes.
	shellQuote = `'\''`
)

var (
	quotes    = []string{`"`, `'`, `\"`}
	lineChars = allBut("")
	// An unquoted value ends at a blank or a quote. Among other things on a line, it also ends at
	// what parts them.
	aloneChars = allBut(" \t")
	amongChars = allBut(" \t\"'`;&|<>")
	// marginChars are what indentation, lists, comments, diffs and line numbers put before a name.
	marginChars = setOf(" \t-+#<>" + numerals)
	queryChars  = allBut(" \t\"'`&#<>")
)

// value is what follows a name.
type value struct {
	Span
	quoted bool
}

// window is the text as far as a value that starts at an offset may reach.
func (f *finder) window(at int) string { return f.text[:min(at+longestValue, len(f.text))] }

// valueAt reads a quoted value, or an unquoted one made of chars.
func (f *finder) valueAt(at int, chars *charset) value {
	text := f.window(at)
	for _, quote := range quotes {
		if !strings.HasPrefix(text[at:], quote) {
			continue
		}
		start := at + len(quote)
		end := start
		for ; end < len(text) && lineChars[text[end]]; end++ {
			if quote == "'" && strings.HasPrefix(text[end:], shellQuote) {
				end += len(shellQuote) - 1
				continue
			}
			if strings.HasPrefix(text[end:], quote) {
				if blanks[text[start]] {
					// It was the end of one string, and the start of the next.
					end = start
				}
				return value{Span{start, end}, true}
			}
			if quote == `"` && hasAnyPrefix(text[end:], `\"`, `\\`) {
				end++
			}
		}
		// The quote closes something else, or the line was cut.
		return value{Span: Span{start, f.bareEnd(start, amongChars)}}
	}
	end := f.bareEnd(at, chars)
	if strings.HasPrefix(text[at:], "<") {
		// A stand-in such as <your token>.
		end = max(end, at+strings.IndexByte(text[at:lineChars.skip(text[:min(at+80, len(text))], at)], '>')+1)
	}
	return value{Span: Span{at, end}}
}

// bareEnd returns where an unquoted value ends.
func (f *finder) bareEnd(at int, chars *charset) int {
	if chars == aloneChars {
		if at < f.unbroken.Start || at >= f.unbroken.End {
			f.unbroken = Span{at, chars.skip(f.text, at)}
		}
		return min(f.unbroken.End, at+longestValue)
	}
	text, end := f.window(at), at
	for end < len(text) && chars[text[end]] && !strings.HasPrefix(text[end:], `\n`) {
		end++
	}
	return at + len(strings.TrimRight(text[at:end], `,)}\`))
}

func (f *finder) at(s Span) string { return f.text[s.Start:s.End] }

// take masks a value if it is wanted and not inert, and returns how far the text is settled.
func (f *finder) take(v value, wanted bool) int {
	if !wanted || inert(f.at(v.Span)) || strings.HasPrefix(f.text[v.Start:], dashes+"BEGIN ") {
		return max(v.Start, v.End-reread)
	}
	f.add(v.Start, v.End)
	return v.End
}

// leads reports whether a word is the first of its line, behind any margin or grep's "file:".
func (f *finder) leads(start int) bool {
	before := f.text[max(start-200, 0):start]
	before = strings.TrimSuffix(before, "export ")
	at := marginChars.skipBack(before, len(before))
	return at == 0 || before[at-1] == '\n' || before[at-1] == ':' && before[at:] != " "
}

// closes reports whether nothing but a comment follows an offset on its line.
func (f *finder) closes(at int) bool {
	rest := f.text[blanks.skip(f.text, at):]
	return rest == "" || hasAnyPrefix(rest, "\r", "\n", "#")
}

// pastQuotes returns where a name ends, with the quote and the bracket that close it.
func (f *finder) pastQuotes(start, end int) int {
	for _, quote := range quotes {
		if rest, ok := strings.CutPrefix(f.text[end:], quote); ok && strings.HasSuffix(f.text[:start], quote) {
			return len(f.text) - len(strings.TrimPrefix(rest, "]"))
		}
	}
	return end
}

// named finds the value of the name between start and end, and returns how far the text is settled.
func (f *finder) named(n name, start, end int) int {
	text, word := f.text, f.text[start:end]
	at := f.pastQuotes(start, end)
	quotedName := at > end
	mark := blanks.skip(text, at)
	rest := text[mark:]
	switch {
	case hasAnyPrefix(rest, "==", "=~", "::") || strings.HasSuffix(text[:start], "${"):
		return end
	case hasAnyPrefix(rest, "=>", ":="):
		return f.stated(n, start, word, blanks.skip(text, mark+2))
	case mark == at && strings.HasPrefix(rest, "=") && (shouted(word) || blanks.skip(text, mark+1) == mark+1):
		return f.assigned(n, start, word, mark+1)
	case strings.HasSuffix(text[:start], "/"):
		// The name of a file, in a message or before grep's match.
		return end
	case hasAnyPrefix(rest, "=", ":"):
		return f.stated(n, start, word, blanks.skip(text, mark+1))
	case strings.HasPrefix(rest, ">") && strings.HasSuffix(text[:start], "<"):
		v := f.valueAt(mark+1, amongChars)
		return f.take(v, strings.HasPrefix(text[v.End:], "</") && (n != vague || generated(f.at(v.Span))))
	case quotedName && strings.HasPrefix(rest, ",") && hasSuffixFold(text[:start-1], "define("):
		v := f.valueAt(blanks.skip(text, mark+1), amongChars)
		return f.take(v, v.quoted)
	case shouted(word) && f.closes(at) || quotedName && strings.HasPrefix(rest, ","):
		return f.paired(n, start, at)
	case mark == end+1:
		return f.spaced(n, word, mark)
	}
	return end
}

// assigned reads NAME=value: the environment, a .env file, an option, a query or a connection string.
func (f *finder) assigned(n name, start int, word string, at int) int {
	if n == authorization {
		return f.credentials(at)
	}
	v := f.assignedValue(start, word, at)
	text := f.at(v.Span)
	if n == vague || n == cookie {
		return f.take(v, generated(text))
	}
	if v.quoted && f.text[at] == '\'' && shouted(word) && !shouted(text) && !strings.ContainsAny(text, "{(") && strings.HasPrefix(text, "$") {
		// Single quotes expand nothing, so this is no variable.
		f.add(v.Start, v.End)
		return v.End
	}
	// An argument in code is indented, and a call ends in its bracket.
	setting := (start == 0 || f.text[start-1] == '\n') && f.closes(v.End) && !strings.ContainsAny(text, ")]")
	return f.take(v, v.quoted || shouted(word) || setting || !code(text) && text != word)
}

// assignedValue reads the value of NAME=value, as far as what surrounds the name lets it reach.
func (f *finder) assignedValue(start int, word string, at int) value {
	v := f.valueAt(at, aloneChars)
	before := f.text[:start]
	switch {
	case hasSuffixFold(before, "?") || hasSuffixFold(before, "&"):
		v = f.valueAt(at, queryChars)
	case hasSuffixFold(before, `"`) || hasSuffixFold(before, "'"):
		if strings.HasPrefix(f.text[at:], before[start-1:]) {
			return value{Span: Span{at, at}}
		}
		v = f.valueAt(at, amongChars)
		// All of "NAME=a;b" is one value, as in docker's -e and its list of the environment.
		if whole := f.valueAt(start-1, amongChars); whole.quoted && shouted(word) && !strings.ContainsAny(f.at(whole.Span), ` \`) {
			v.End = max(v.End, whole.End)
		}
	case !f.leads(start) || !f.closes(v.End) || strings.HasSuffix(f.at(v.Span), ";") || !shouted(word) && strings.HasSuffix(f.at(v.Span), ","):
		v = f.valueAt(at, amongChars)
	}
	return v
}

// stated reads "name: value" and "name = value", which are as often prose or code as settings.
func (f *finder) stated(n name, start int, word string, at int) int {
	if n == authorization {
		return f.credentials(at)
	}
	v := f.valueAt(at, aloneChars)
	alone := f.leads(start) && f.closes(v.End) && !strings.ContainsAny(f.text[max(v.End-1, at):v.End], ",;")
	if !alone {
		v = f.valueAt(at, amongChars)
	}
	if end, found := f.yamlValue(n, Span{start, start + len(word)}, v); found {
		return end
	}
	text := f.at(v.Span)
	switch {
	case n == cookie:
		if !v.quoted {
			v = f.valueAt(at, headerChars)
		}
		return f.take(v, !code(text) && strings.Contains(text, "="))
	case n == vague:
		return f.take(v, generated(text) && (len(text) >= 16 || !strings.ContainsAny(text, ".:/")))
	case v.quoted:
		return f.take(v, true)
	case code(text) || text == word || hasAnyPrefix(word, "self.", "this."):
		return f.take(v, false)
	}
	if n == secret && !shouted(word) && !strings.ContainsAny(word, "_-") && strings.HasSuffix(f.text[:at], "= ") {
		// In "token = next" it is a variable.
		alone = false
	}
	header := strings.Contains(word, "-") && strings.ContainsAny(f.text[max(start-1, 0):start], `"'`)
	return f.take(v, alone || header || generated(text))
}

// spaced reads a value that only a space parts from its name. Most such words are prose.
func (f *finder) spaced(n name, word string, at int) int {
	v := f.valueAt(at, amongChars)
	text := f.at(v.Span)
	switch {
	case strings.HasPrefix(text, "-"):
	case n != vague && shouted(word) && setsVariable(f.text[:at-len(word)-1]):
		return f.take(v, true)
	case strings.EqualFold(word, "bearer"):
		return f.take(v, len(text) >= 16 && generated(text))
	case n == password && word != "passwd" && word != "chpasswd":
		option := strings.HasPrefix(word, "--") && !shouted(text) && !strings.HasPrefix(word, "--no-") && !strings.HasPrefix(word, "--ask-")
		return f.take(v, v.quoted && aloneChars.holds(text) || option || word == "requirepass" && f.closes(v.End) || generated(text))
	case n == secret && (strings.HasPrefix(word, "--") || shouted(word) || word == "aws_secret_access_key"):
		return f.take(v, generated(text))
	}
	return at
}

// setsVariable reports whether text ends in a directive that takes a name and a value with no "=".
func setsVariable(before string) bool {
	directives := []string{"ENV ", "setenv ", "SetEnv ", "fastcgi_param ", "uwsgi_param ", "set -x ", "set -gx ", "set -Ux "}
	return slices.ContainsFunc(directives, func(d string) bool {
		rest, ok := strings.CutSuffix(before, d)
		return ok && (rest == "" || !wordChars[rest[len(rest)-1]])
	})
}

// paired reads the "name: X_TOKEN" and "value: v" of a container's environment, in YAML or JSON.
func (f *finder) paired(n name, start, at int) int {
	label := strings.TrimRight(f.text[max(start-12, 0):start], `"': `)
	next := pairChars.skip(f.text, at)
	if n == vague || !hasSuffixFold(label, "name") || !hasAnyPrefix(f.text[next:], "value:", `value":`) {
		return at
	}
	next += strings.IndexByte(f.text[next:], ':') + 1
	return f.take(f.valueAt(blanks.skip(f.text, next), aloneChars), true)
}

var pairChars = setOf(" \t\r\n,\"")
