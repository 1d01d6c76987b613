package query

import (
	"strings"

	"tandem/session/risk/verdict"
)

var (
	shellEscapes = verdict.Words(`\! system .shell .system pager \P`)
	outputs      = verdict.Words(`\o \out \g \gx \w \write \s \T tee .output .once .backup .save .clone .log .trace`)
	includes     = verdict.Words(`\i \ir \include \include_relative \gexec \. source .read .load delimiter \e \ef \ev \edit edit \setenv`)
	replacing    = verdict.Words(`\password \lo_unlink \lo_export .restore`)
	importing    = verdict.Words(`\lo_import .import .archive .open`)
)

// meta judges a command of psql, mysql or sqlite3 themselves.
func (r *Result) meta(line string, dialect Dialect) {
	name, rest := cutCommand(line, dialect)
	if dialect == Postgres && name != `\!` {
		for i, piece := range strings.Split(rest, "`") {
			if i%2 == 1 {
				r.Commands = append(r.Commands, piece)
			}
		}
		if _, more, found := strings.Cut(rest, ` \`); found && name != `\copy` {
			r.Add(SQL(`\`+strings.ReplaceAll(more, ` \`, "\n\\"), dialect).Findings)
		}
	}
	rest = strings.TrimSpace(rest)
	switch {
	case shellEscapes[name] && rest != "":
		r.Commands = append(r.Commands, rest)
	case name == `\!`:
		r.Note(verdict.Escape)
	case name == `\copy`:
		if statements, _ := split("COPY "+strings.ReplaceAll(rest, `\`, " "), dialect); len(statements) > 0 {
			r.copying(statements[0].tokens)
		}
	case outputs[name]:
		r.output(strings.Trim(rest, `'"`))
	case includes[name], dialect == MySQL && name == `\d`:
		r.Note(verdict.Dynamic)
	case replacing[name]:
		r.Note(verdict.Database)
	case importing[name]:
		r.Note(verdict.AddsRows)
		if _, command, piped := strings.Cut(rest, "|"); piped {
			r.Commands = append(r.Commands, command)
		}
	}
}

func cutCommand(line string, dialect Dialect) (name, rest string) {
	if len(line) > 1 && line[0] == '\\' && (dialect == MySQL || line[1] == '!') {
		return line[:2], line[2:]
	}
	name = line
	if cut := strings.IndexAny(line, " \t|"); cut >= 0 {
		name, rest = line[:cut], line[cut:]
	}
	if dialect == MySQL {
		name = strings.ToLower(name)
	}
	if dialect == SQLite && len(name) > 2 {
		// sqlite3 takes any unambiguous beginning of a command.
		for _, full := range []string{".shell", ".system", ".read", ".restore", ".load", ".output", ".once"} {
			if strings.HasPrefix(full, name) {
				return full, rest
			}
		}
	}
	return name, rest
}

func (r *Result) output(target string) {
	if command, piped := strings.CutPrefix(target, "|"); piped {
		r.Commands = append(r.Commands, command)
	} else if target != "" {
		r.Writes = append(r.Writes, target)
	}
}
