// Package query owns what is known about the languages of databases: SQL with the commands of its
// shells, Redis and MongoDB. It finds out what a text would do without parsing it in full, and errs
// towards asking. A function that a user defined is taken to only read.
package query

import (
	"slices"
	"strings"

	"tandem/session/risk/verdict"
)

// Dialect decides how quotes, comments and a shell's own commands are read.
type Dialect int

// The dialects.
const (
	Postgres Dialect = iota
	MySQL
	SQLite
)

// Result is what some SQL would do.
type Result struct {
	verdict.Findings
	Statements int  // how many were judged
	Pending    bool // the last one has no terminator yet
	Foreign    bool // one of them does not start like SQL
}

// SQL judges every statement of text, the last one even without its semicolon.
func SQL(text string, dialect Dialect) Result { return After(text, 0, dialect) }

// After judges the statements of text that end past offset. What comes before was sent earlier, and
// counts only as their beginning.
func After(text string, offset int, dialect Dialect) Result {
	statements, pending := split(text, dialect)
	r := Result{Pending: pending}
	for _, s := range statements {
		if s.end > offset {
			r.Statements++
			r.statement(s.tokens, dialect)
		}
	}
	return r
}

var (
	reading = verdict.Words(`SELECT WITH TABLE VALUES SHOW DESCRIBE DESC EXPLAIN HELP FETCH DECLARE CLOSE USE BEGIN
		COMMIT ROLLBACK END ABORT SAVEPOINT RELEASE CHECK CHECKSUM STATUS EXIT QUIT EXISTS`)
	adding   = verdict.Words(`INSERT ANALYZE ANALYSE COMMENT REFRESH CHECKPOINT LISTEN UNLISTEN NOTIFY DETACH DISCARD DEALLOCATE UNLOCK`)
	altering = verdict.Words(`DROP TRUNCATE DELETE UPDATE ALTER MERGE REPLACE UPSERT RENAME LOAD IMPORT LOCK REINDEX CLUSTER OPTIMIZE REPAIR RESTORE`)
	managing = verdict.Words(`GRANT REVOKE REASSIGN KILL SHUTDOWN RESTART FLUSH PURGE STOP CHANGE INSTALL UNINSTALL SYSTEM SECURITY CLONE`)
	opaque   = verdict.Words(`DO CALL EXEC EXECUTE PREPARE ` + verdict.Hole)
	// serverObjects are what CREATE makes that is more than a place for data.
	serverObjects = verdict.Words(`USER ROLE GROUP LOGIN EXTENSION SUBSCRIPTION PUBLICATION SERVER TRIGGER RULE POLICY EVENT FUNCTION PROCEDURE REPLACE`)
	secretTables  = verdict.Words(`PG_SHADOW PG_AUTHID AUTHENTICATION_STRING GLOBAL_PRIV`)
	// queryPragmas take an argument and still only read.
	queryPragmas = verdict.Words(`TABLE_INFO TABLE_XINFO TABLE_LIST INDEX_LIST INDEX_INFO INDEX_XINFO FOREIGN_KEY_LIST FOREIGN_KEY_CHECK INTEGRITY_CHECK QUICK_CHECK`)
)

type tokens []token

func (t tokens) has(words ...string) bool {
	return slices.ContainsFunc(t, func(k token) bool { return k.kind != literal && slices.Contains(words, k.text) })
}

func (t tokens) text(i int) string {
	if i < 0 || i >= len(t) || t[i].kind == literal {
		return ""
	}
	return t[i].text
}

// after returns the string that follows the first of these words.
func (t tokens) after(words ...string) (string, bool) {
	for i := 1; i < len(t); i++ {
		if t[i].kind == literal && slices.Contains(words, t.text(i-1)) {
			return t[i].text, true
		}
	}
	return "", false
}

func (r *Result) statement(t tokens, dialect Dialect) {
	if t[0].kind == meta {
		r.meta(t[0].text, dialect)
		return
	}
	for len(t) > 1 && t.text(0) == "(" {
		t = t[1:]
	}
	r.calls(t, dialect)
	r.verb(t)
}

// verb judges what a statement does apart from the functions that it calls.
func (r *Result) verb(t tokens) {
	switch verb := t.text(0); {
	case verb == "SHOW", (verb == "EXPLAIN" || verb == "DESC" || verb == "DESCRIBE") && !t.has("ANALYZE", "ANALYSE", `"ANALYZE`):
	case reading[verb]:
		r.embedded(t)
	case adding[verb]:
		r.Note(verdict.AddsRows)
		r.embedded(t)
	case altering[verb]:
		r.Note(verdict.Database)
	case managing[verb]:
		r.Note(verdict.DatabaseServer)
	case opaque[verb], verb == ":":
		r.Note(verdict.Dynamic)
	default:
		r.qualified(t)
	}
}

// qualified judges the statements whose first word does not settle what they do.
func (r *Result) qualified(t tokens) {
	switch t.text(0) {
	case "CREATE":
		r.Note(verdict.AddsRows)
		if serverObjects[t.text(1)] || serverObjects[t.text(2)] && t.text(1) != "TABLE" || t.text(1) == "DEFINER" {
			r.Note(verdict.DatabaseServer)
		} else if t.has("WITH") {
			r.embedded(t)
		}
	case "SET", "RESET", "START":
		if t.has("GLOBAL", "PERSIST", "PERSIST_ONLY", "PASSWORD", "MASTER", "SLAVE", "REPLICA", "BINARY", "GROUP_REPLICATION", "DEFAULT_TRANSACTION_READ_ONLY") {
			r.Note(verdict.DatabaseServer)
		}
	case "VACUUM", "ATTACH":
		r.Note(verdict.Changes)
		if t.has("FULL") {
			r.Note(verdict.Database)
		}
		if file, ok := t.after("INTO", "ATTACH", "DATABASE"); ok {
			r.Writes = append(r.Writes, file)
		}
	case "PRAGMA":
		if t.has("=", "(", "OPTIMIZE", "WAL_CHECKPOINT", "INCREMENTAL_VACUUM") && !queryPragmas[t.text(1)] {
			r.Note(verdict.Changes)
		}
	case "COPY":
		r.copying(t)
	default:
		r.Foreign = true
		r.Note(verdict.Changes)
		r.embedded(t)
	}
}

func (r *Result) copying(t tokens) {
	r.embedded(t)
	if command, ok := t.after("PROGRAM"); ok {
		r.Note(verdict.DatabaseServer)
		r.Commands = append(r.Commands, command)
	}
	if file, ok := t.after("TO"); ok {
		r.Note(verdict.Writes)
		r.Writes = append(r.Writes, file)
	} else if !t.has("STDOUT") {
		r.Note(verdict.AddsRows)
	}
	if file, ok := t.after("FROM"); ok {
		r.Reads = append(r.Reads, file)
	}
}

// embedded finds the writes inside a statement that starts like a query.
func (r *Result) embedded(t tokens) {
	for i := range t {
		before, after := t.text(i-1), t.text(i+1)
		// The point of "1." qualifies no name.
		if before == "." && !isNumber(t.text(i-2)) || before == "AS" || after == "(" && t.text(i) != "UPDATE" {
			continue
		}
		switch t.text(i) {
		case "UPDATE":
			if before != "FOR" && before != "ON" && (before != "KEY" || t.text(i-2) == "DUPLICATE") {
				r.Note(verdict.Database)
			}
		case "DELETE", "MERGE", "TRUNCATE", "DROP", "ALTER", "REPLACE", "EXECUTE":
			if before != "ON" {
				r.Note(verdict.Database)
			}
		case "INSERT", "INTO", "CREATE":
			r.Note(verdict.AddsRows)
		}
	}
	if file, ok := t.after("OUTFILE", "DUMPFILE"); ok {
		r.Note(verdict.DatabaseServer)
		r.Writes = append(r.Writes, file)
	}
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
