package database

import (
	"strings"

	"tandem/session/risk/verdict"
)

var (
	clientGroups = verdict.Words(`client mysql client-server client-mariadb mariadb-client`)
	unescape     = strings.NewReplacer(`\b`, "\b", `\t`, "\t", `\n`, "\n", `\r`, "\r", `\s`, " ", `\\`, `\`, `\"`, `"`, `\'`, `'`)
)

// readOptions reads what MySQL's own client would of an option file. The last value wins.
func readOptions(file string) (o settings) {
	applies := false
	for line := range strings.Lines(file) {
		line = strings.TrimSpace(line)
		if group, ok := strings.CutPrefix(line, "["); ok {
			group, _, _ = strings.Cut(group, "]")
			applies = clientGroups[strings.ToLower(strings.TrimSpace(group))]
		}
		name, value, assigns := strings.Cut(uncommented(line), "=")
		if !applies || !assigns {
			continue
		}
		value = strings.TrimSpace(value)
		if n := len(value); n > 1 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
			value = value[1 : n-1]
		}
		switch value = unescape.Replace(value); strings.TrimPrefix(strings.TrimSpace(name), "loose-") {
		case "user":
			o.user = value
		case "password":
			o.password = value
		case "host":
			o.host = value
		case "socket":
			o.socket = value
		case "port":
			o.port = portOf(value)
		}
	}
	return o
}

// uncommented cuts a line at a # that is outside quotes.
func uncommented(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == 0 && c == '#':
			return line[:i]
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		}
	}
	return line
}
