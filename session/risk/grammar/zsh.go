package grammar

import (
	"regexp"
	"strings"
)

// zshForms are the short forms of zsh that the parser lacks, each with its long form. They are
// looked for only where a command starts.
var zshForms = []struct {
	short  *regexp.Regexp
	long   string
	closer string // what ends the long form, unless "do" or "{" follows
}{
	{regexp.MustCompile(`^foreach[ \t]+(\w+)[ \t]*\(([^()\n]*)\)[ \t]*;?`), "for $1 in $2; do ", "end"},
	{regexp.MustCompile(`^for[ \t]+(\w+)[ \t]*\(([^()\n]*)\)[ \t]*;?\s*`), "for $1 in $2; ", "done"},
	{regexp.MustCompile(`^for[ \t]+(\w+)[ \t]+in[ \t]([^;()'"\n\\#]*)[;\n]\s*`), "for $1 in $2; ", "done"},
	{regexp.MustCompile(`^repeat[ \t]+\$?\w+[ \t]*;?\s*`), "while :; ", "done"},
}

var (
	zshShort = regexp.MustCompile(`\b(for|foreach|repeat|always)\b|(\]\]|\)\)) *\{`)
	// zshBraced matches the keywords of "if [[ a ]] { … } else { … }" and its like.
	zshBraced = regexp.MustCompile(`^(?:if|while|until|(\}) *elif) +(\[\[[^\n]{0,200}?\]\]|\(\([^\n]{0,200}?\)\)) *\{|^(\}) *(?:else|always) *\{`)
	zshBody   = regexp.MustCompile(`^(do\b|#|$)`)
	zshPiece  = regexp.MustCompile(`^(?s)('[^']*'|"(\\.|[^"\\])*"|\\.|\$\([^()]*\)|.)`)
	zshEnd    = regexp.MustCompile(`^end\b`)
)

// fromZsh rewrites the short loops and branches of zsh as long ones.
func fromZsh(text string) (string, []int) {
	if !zshShort.MatchString(text) || strings.Contains(text, "<<") {
		return text, nil
	}
	r := rewriter{src: text}
	starting, short, foreach := true, 0, 0
	for r.at < len(text) {
		c := text[r.at]
		if (starting || c == '}') && r.zshBranch() {
			starting = true
			continue
		}
		if starting && c != ' ' && c != '\t' {
			if closer, found := r.zshLoop(); found {
				short, foreach = short+strings.Count(closer, "done"), foreach+strings.Count(closer, "end")
				continue
			}
			if starting = false; foreach > 0 && zshEnd.MatchString(r.rest()) {
				r.put("done", len("end"))
				foreach--
				continue
			}
		}
		if c == ';' || c == '\n' {
			r.put(strings.Repeat("; done", short), 0)
			starting, short = true, 0
		}
		r.keep(len(zshPiece.FindString(r.rest())))
	}
	r.put(strings.Repeat("\ndone", short), 0)
	return string(r.out), r.origins
}

// zshBranch rewrites the head of a branch in braces, if one comes next.
func (r *rewriter) zshBranch() bool {
	match := zshBraced.FindStringSubmatch(r.rest())
	switch {
	case match == nil:
		return false
	case match[3] != "":
		r.put("} || {", len(match[0]))
	default:
		r.put(strings.Replace(match[1], "}", "} || ", 1)+match[2]+" && {", len(match[0]))
	}
	return true
}

// zshLoop rewrites the head of a loop, if one comes next, and returns the word that must end it.
func (r *rewriter) zshLoop() (closer string, found bool) {
	for _, form := range zshForms {
		match := form.short.FindStringSubmatchIndex(r.rest())
		if match == nil {
			continue
		}
		r.put(string(form.short.ExpandString(nil, form.long, r.rest(), match)), match[1])
		switch {
		case form.closer == "end":
		case strings.HasPrefix(r.rest(), "{ "):
			// The block ends itself, so it can follow a loop that is already closed.
			r.put("do :; done; ", 0)
			return "", true
		case !zshBody.MatchString(r.rest()):
			r.put("do ", 0)
		default:
			return "", true
		}
		return form.closer, true
	}
	return "", false
}
