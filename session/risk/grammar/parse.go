package grammar

import (
	"errors"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	joinedLine = "\\\n"
	// maxRereads bounds how often a text is parsed again after its comments were mended.
	maxRereads = 4
)

var (
	errMisread = errors.New("a shell reads this otherwise")
	processes  = regexp.MustCompile(`[<>]\(`)
	operators  = regexp.MustCompile(`(?s)[;|&\n].*\s`)
)

// parse is the library's parser, kept from the places where it differs from a shell.
func parse(text string, language syntax.LangVariant) ([]*syntax.Stmt, error) {
	doubtful := strings.Contains(text, joinedLine) || strings.Contains(text, "${") && strings.ContainsAny(text, "'(;|&\n")
	for range maxRereads {
		file, err := syntax.NewParser(syntax.Variant(language), syntax.KeepComments(doubtful)).Parse(strings.NewReader(text), "")
		if err != nil {
			return nil, err
		}
		if !doubtful {
			return file.Stmts, nil
		}
		mended := []byte(text)
		for node := range syntax.Preorder(file) {
			if misread(node, text) {
				err = errMisread
			}
			// It joins the next line to a command whose comment ends in a backslash.
			if comment, ok := node.(*syntax.Comment); ok && strings.HasSuffix(comment.Text, joinedLine) {
				start := int(comment.Pos().Offset())
				mended[start+strings.Index(text[start:], joinedLine)] = ' '
			}
		}
		if string(mended) == text {
			return file.Stmts, err
		}
		text = string(mended)
	}
	return nil, errMisread
}

// misread reports whether a node has as text what a shell may run.
func misread(node syntax.Node, text string) bool {
	switch n := node.(type) {
	case *syntax.ParamExp:
		// In "${a:-'$(b)'}" the single quotes quote nothing, and ${a:-<(b)} runs b.
		// A default value with an operator in it is a command to any shell that is handed it.
		defaults := n.Exp != nil && n.Exp.Op <= syntax.AssignUnsetOrNull
		for inner := range syntax.Preorder(n) {
			if quoted, ok := inner.(*syntax.SglQuoted); ok && (strings.Contains(quoted.Value, "$(") || strings.Contains(quoted.Value, "`")) {
				return true
			}
			if word, ok := inner.(*syntax.Lit); ok && (processes.MatchString(word.Value) || defaults && operators.MatchString(word.Value)) {
				return true
			}
		}
	case *syntax.Redirect:
		// A shell joins a here-document's lines before it looks for the last.
		if n.Hdoc != nil && n.Word.Lit() != "" {
			body := strings.ReplaceAll(text[n.Hdoc.Pos().Offset():min(int(n.Hdoc.End().Offset()), len(text))], joinedLine, "")
			for line := range strings.Lines(body) {
				if n.Op == syntax.DashHdoc {
					line = strings.TrimLeft(line, "\t")
				}
				if line == n.Word.Lit()+"\n" {
					return true
				}
			}
		}
	}
	return false
}
