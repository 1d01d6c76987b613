package shell

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	fishEnds     = regexp.MustCompile(`(?m)(^|[;&|]|\b(and|or|not|begin|else|builtin)\s)\s*(exit|exec)(\s|;|$)`)
	fishBareExit = regexp.MustCompile(`^\s*exit(\s+\S+)?\s*$`)
	// fish drops the tabs of a paste, and from version 4 its indents. The hook decodes this.
	fishPaste = strings.NewReplacer("%", "%25", "\t", "%09", "\n", "%0A")
)

// prepareFish is Prepare for fish, which has no parser here. Its hooks check the syntax in full.
func prepareFish(command string) (Script, error) {
	code, open := fishCode(command)
	if open != "" {
		return Script{}, fmt.Errorf("%w: %s", ErrIncomplete, open)
	}
	text := strings.TrimRight(command, "\n")
	var script Script
	switch {
	case strings.TrimSpace(code) == "":
		text = "true " + text
	case fishEnds.MatchString(code) && !fishBareExit.MatchString(code):
		// fish has no subshells.
		text, script.Subshell = "fish -c "+quoteFish(text), true
	case strings.ContainsFunc(text, untypable):
		text = "eval " + quoteFish(text)
	}
	// fish 4 may take a paste before an earlier key, so the line is not cleared: the hook keeps only this.
	script.Keys = pasteStart + "%<" + fishPaste.Replace(text) + "%>" + pasteEnd + fishRunKey
	script.Shown = text
	return script, nil
}

// fishCode returns a command with its comments dropped and its quoted text blanked, and what it
// leaves open, if anything.
func fishCode(command string) (code, open string) {
	var out []byte
	var quote byte
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '\\':
			if i++; i == len(command) {
				return "", "it ends in a backslash"
			}
			out = append(out, '_')
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote, out = c, append(out, '_')
		case c == '#' && (len(out) == 0 || strings.IndexByte(" \t\n;(", out[len(out)-1]) >= 0):
			for i+1 < len(command) && command[i+1] != '\n' {
				i++
			}
		default:
			out = append(out, c)
		}
	}
	// Quotes nest inside $(…), which this does not follow.
	if quote != 0 && !strings.Contains(command, "$(") {
		return "", fmt.Sprintf("a %c is not closed", quote)
	}
	return string(out), ""
}

func quoteFish(text string) string {
	var out strings.Builder
	out.WriteByte('\'')
	for _, r := range text {
		switch {
		case untypable(r):
			fmt.Fprintf(&out, `'\u%04x'`, r)
		case r == '\'' || r == '\\':
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String() + "'"
}
