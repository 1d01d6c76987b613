package shell

import (
	"regexp"
	"strings"
)

const variablesKey = "\x1b[24;8~"

var variableName = regexp.MustCompile(`^[A-Za-z_]\w{0,99}$`)

// OnlyExpands reports whether text names a variable only to expand it, and not as an array.
func OnlyExpands(text, name string) bool {
	return variableName.MatchString(name) && !regexp.MustCompile(`(^|[^\w${])`+name+`\b|\b`+name+`\[`).MatchString(text)
}

// AskVariable returns the keys that make a shell at its prompt answer with a Value mark, and leave
// its line alone. They are empty for a shell that cannot, and for what is not a variable's name.
func AskVariable(kind Kind, name string) string {
	if kind != Bash && kind != Zsh || !variableName.MatchString(name) || strings.HasPrefix(name, "_") {
		return ""
	}
	return variablesKey + name + "."
}
