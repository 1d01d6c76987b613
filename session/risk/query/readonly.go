package query

import (
	"errors"
	"fmt"
	"strings"

	"tandem/session/risk/verdict"
)

// ErrMalformed is wrapped by the error for a text that is no statement at all.
var ErrMalformed = errors.New("it is not a whole statement")

var queryVerbs = verdict.Words(`SELECT SHOW EXPLAIN DESCRIBE DESC WITH`)

// Query is one statement that only reads.
type Query struct {
	// Text ends with the statement.
	Text string
	// Verdict says whether it only looks, or reads secrets.
	Verdict verdict.Verdict
}

// ReadOnly checks text that goes straight to a server, and says why if it is more than one query. The
// server must read strings in its default way: PostgreSQL with standard_conforming_strings, MySQL
// without ANSI_QUOTES or NO_BACKSLASH_ESCAPES, and both in UTF-8.
func ReadOnly(text string, dialect Dialect) (Query, error) {
	l := lexer{src: text, dialect: dialect, direct: true}
	l.run()
	switch {
	case strings.Contains(text, "\x00"):
		return Query{}, fmt.Errorf("%w: it holds a NUL", ErrMalformed)
	case l.live:
		return Query{}, errors.New("it has a versioned comment, whose text the server may run")
	case l.open:
		return Query{}, fmt.Errorf("%w: a quote or comment is left open", ErrMalformed)
	case len(l.done) == 0:
		return Query{}, fmt.Errorf("%w: it is empty", ErrMalformed)
	case len(l.done) > 1:
		return Query{}, fmt.Errorf("it has %d statements, and one is allowed", len(l.done))
	}
	t := tokens(l.done[0].tokens)
	for len(t) > 1 && t.text(0) == "(" {
		t = t[1:]
	}
	if !queryVerbs[t.text(0)] {
		return Query{}, fmt.Errorf("it starts with %.40q, and not with SELECT, SHOW, EXPLAIN, DESCRIBE or WITH", t[0].text)
	}
	for i := range t {
		if name, effect := t.call(i, dialect); name != "" {
			return Query{}, fmt.Errorf("%.60s %s", strings.ToLower(name), effect.Reason)
		}
		if dialect == Postgres && t.text(i) == "U" && t.text(i+1) == "&" && strings.HasPrefix(t.text(i+2), `"`) {
			return Query{}, errors.New(`a name that is written as U&"…" cannot be judged`)
		}
	}
	var effect, secrets Result
	effect.verb(t)
	if _, toFile := t.after("OUTFILE", "DUMPFILE"); toFile {
		return Query{}, errors.New("it writes a file on the server")
	} else if effect.Verdict.Class > verdict.Read {
		return Query{}, fmt.Errorf("it %s (quote any name that is also such a keyword)", effect.Verdict.Reason)
	}
	secrets.calls(t, dialect)
	return Query{Text: text[:l.done[0].end], Verdict: secrets.Verdict}, nil
}
