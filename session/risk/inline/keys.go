package inline

import (
	"regexp"
	"strings"
	"unicode"

	"tandem/session/risk/verdict"
)

// Typed returns the text that keys leave on a line, after Backspace, Ctrl-W and Ctrl-U.
func Typed(keys string) string {
	if !strings.ContainsAny(keys, "\b\x7f\x15\x17") {
		return keys
	}
	var line []rune
	for _, key := range keys {
		switch key {
		case '\b', '\x7f':
			line = line[:max(0, len(line)-1)]
		case '\x15':
			line = nil
		case '\x17':
			for word := false; len(line) > 0 && (!word || line[len(line)-1] != ' '); line = line[:len(line)-1] {
				word = word || line[len(line)-1] != ' '
			}
		default:
			line = append(line, key)
		}
	}
	return string(line)
}

var pasteMarks = strings.NewReplacer("\x1b[200~", "", "\x1b[201~", "")

// EditorKeys finds what a line of keys does in an editor that has had the earlier ones.
func EditorKeys(editor, earlier, keys string, files []string) verdict.Findings {
	keys = pasteMarks.Replace(keys)
	switch editor {
	case "ed", "red", "ex":
		return Ex(Typed(keys), files)
	case "nano", "pico", "micro", "emacs", "emacsclient", "joe", "mcedit", "jed", "mg", "ne":
		return modeless(keys, files)
	}
	v := vi{files: files}
	v.press(pasteMarks.Replace(earlier))
	v.found = verdict.Findings{}
	v.press(keys + "\r")
	return v.found
}

var (
	// runKeys are Ctrl-T and Ctrl-R Ctrl-X in nano, and M-!, M-| and M-& in Emacs.
	runKeys  = regexp.MustCompile(`(?s)(?:\x14|\x12\x18|\x1b[!|&])\|?(.*)`)
	saveKeys = regexp.MustCompile(`(?s)(?:\x0f|\x18\x17|\x18[yY])(.*)`)
)

func modeless(keys string, files []string) (found verdict.Findings) {
	if match := runKeys.FindStringSubmatch(keys); match != nil {
		found.Commands = append(found.Commands, Typed(match[1]))
	} else if strings.Contains(keys, "\x1bx") || strings.Contains(keys, "\x1b:") {
		found.Note(verdict.Dynamic)
	}
	if match := saveKeys.FindStringSubmatch(keys); match != nil && Typed(match[1]) != "" {
		found.Writes = append(found.Writes, Typed(match[1]))
	} else if match != nil || strings.Contains(keys, "\x13") {
		found.Writes = append(found.Writes, files...)
	}
	return found
}

// vi follows the editor's mode from its keys. That can go wrong, so text that is inserted is still
// searched for the plainest escapes.
type vi struct {
	files     []string
	inserting bool
	exMode    bool
	found     verdict.Findings
}

var (
	cursorKey = regexp.MustCompile(`^\x1b(\[[\d;]*[A-Z~]|O[A-D])`)
	// plainEscape matches, in inserted text, what would be a command had the editor left insert mode.
	plainEscape = regexp.MustCompile(`^:|:[%.$,\d]*(?:[rw] ?)?!\S`)
	filterKeys  = regexp.MustCompile(`^!(!|\d*[ia]?.)?`)
)

func (v *vi) press(keys string) {
	for keys != "" {
		switch arrow := cursorKey.FindString(keys); {
		case arrow != "":
			keys = keys[len(arrow):]
		case v.exMode:
			v.exMode = !strings.HasPrefix(keys, "vi")
			keys = v.commandLine(keys)
		case v.inserting:
			keys = v.insert(keys)
		default:
			keys = v.normal(keys)
		}
	}
}

func (v *vi) insert(keys string) string {
	end := strings.IndexAny(keys, "\x1b\x03\x0f\x1c\x12\r\n")
	if end < 0 {
		return ""
	}
	if at := plainEscape.FindStringIndex(keys[:end]); at != nil && keys[end] != '\x1b' {
		v.found.Add(Ex(Typed(keys[at[0]:end]), v.files))
	}
	if arrow := cursorKey.FindString(keys[end:]); arrow != "" {
		return keys[end+len(arrow):]
	}
	if strings.HasPrefix(keys[end:], "\x12=") {
		v.found.Note(verdict.Dynamic)
	}
	v.inserting = strings.IndexByte("\x12\r\n", keys[end]) >= 0
	return keys[end+1:]
}

func (v *vi) normal(keys string) string {
	key, rest := keys[0], keys[1:]
	switch {
	case key == ':':
		return v.commandLine(rest)
	case key == '!':
		return v.commandLine(".!" + keys[len(filterKeys.FindString(keys)):])
	case key == '/' || key == '?':
		return rest[strings.IndexAny(rest+"\r", "\r\n\x1b\x03"):]
	case key == 'Q':
		v.exMode = true
	case key == '@', strings.HasPrefix(keys, "q:") && !strings.HasPrefix(keys, "q:q"):
		v.found.Note(verdict.Dynamic)
	case strings.HasPrefix(keys, "ZZ"), strings.HasPrefix(keys, "ZQ"):
		if keys[1] == 'Z' {
			v.found.Writes = append(v.found.Writes, v.files...)
		}
		// The shell reads what follows.
		line, _, _ := strings.Cut(keys[2:], "\r")
		v.found.Commands = append(v.found.Commands, Typed(line))
		return keys[2:]
	case strings.IndexByte("fFtTrm'`\"gz[]dy<>=", key) >= 0 && rest != "" && strings.IndexByte(":\x1b\r", rest[0]) < 0:
		return rest[1:]
	case strings.IndexByte("iIaAoOsScCR", key) >= 0:
		v.inserting = true
	}
	return rest
}

// commandLine judges the keys up to Enter, and returns the others.
func (v *vi) commandLine(keys string) string {
	for i := 0; i < len(keys); i++ {
		switch key := keys[i]; {
		case key == '\r' || key == '\n':
			line := Typed(keys[:i])
			if strings.ContainsFunc(line, unicode.IsControl) {
				v.found.Note(verdict.Dynamic)
			}
			v.found.Add(Ex(line, v.files))
			return keys[i+1:]
		case key == '\x03', key == '\x1b' && !cursorKey.MatchString(keys[i:]):
			return keys[i+1:]
		}
	}
	return ""
}

// IsSearch reports whether keys start a search in a pager.
func IsSearch(keys string) bool { return strings.IndexAny(Typed(keys), "/?&") == 0 }

// PagerKeys finds what a line of keys does in less or more.
func PagerKeys(keys string) (found verdict.Findings) {
	keys = Typed(pasteMarks.Replace(keys))
	for keys != "" {
		key, rest := keys[0], keys[1:]
		switch arrow := cursorKey.FindString(keys); {
		case arrow != "":
			rest = keys[len(arrow):]
		case key == '/' || key == '?' || key == '&':
			rest = rest[strings.IndexAny(rest+"\x03", "\x03\x07"):]
		case key == '!' || key == '#' || key == '|':
			return pagerShell(key, rest)
		case key == 'q' || key == 'Q':
			// The shell reads what follows.
			found.Commands = append(found.Commands, strings.TrimLeft(rest, "q"))
			return found
		case key == 's' || strings.HasPrefix(keys, "-o") || strings.HasPrefix(keys, "-O"):
			found.Writes = append(found.Writes, strings.TrimSpace(rest[strings.Count(keys[:1], "-"):]))
			return found
		case key == 'E' || strings.HasPrefix(keys, ":e"):
			found.Reads = strings.Fields(rest[strings.Count(keys[:1], ":"):])
			return found
		case key == 'v':
			found.Note(verdict.Escape)
		}
		keys = rest
	}
	return found
}

func pagerShell(key byte, command string) (found verdict.Findings) {
	switch {
	case strings.ContainsFunc(command, unicode.IsControl), strings.HasPrefix(command, "!"):
		found.Note(verdict.History)
	case strings.TrimSpace(command) == "":
		found.Note(verdict.Escape)
	case key == '|':
		// A mark comes before the command.
		command = "echo " + verdict.Hole + " | " + command[1:]
	}
	found.Commands = []string{strings.ReplaceAll(command, "%", verdict.Hole)}
	return found
}
