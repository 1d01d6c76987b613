package query

import (
	"math/rand/v2"
	"strings"
	"testing"

	"tandem/session/risk/verdict"
)

func TestQuotesAndCommentsAreReadAsEachDatabaseReadsThem(t *testing.T) {
	for _, c := range []struct {
		dialect    Dialect
		text       string
		class      verdict.Class
		statements int
	}{
		{Postgres, `select 'a''; drop table b'`, verdict.Read, 1},
		{Postgres, `select 'a\'; drop table b; --'`, verdict.Risky, 2},
		{MySQL, `select 'a\'; drop table b; -- '`, verdict.Read, 1},
		{Postgres, `select E'a\'; drop table b; --'`, verdict.Read, 1},
		{Postgres, `select $x$; drop table b$x$`, verdict.Read, 1},
		{MySQL, `select $x$; drop table b$x$`, verdict.Risky, 2},
		{Postgres, `select 1 /* /* */ ; drop table b */`, verdict.Read, 1},
		{SQLite, `select 1 /* /* */ ; drop table b`, verdict.Risky, 2},
		{MySQL, `select 1--1; drop table b`, verdict.Risky, 2},
		{MySQL, `select 1 /*!50000 into outfile '/a' */`, verdict.Risky, 1},
		{Postgres, `select 1 # 2; drop table b`, verdict.Risky, 2},
		{SQLite, `select [delete] from "drop"`, verdict.Read, 1},
		{Postgres, `(select a.update from a for update)`, verdict.Read, 1},
		{Postgres, `with a as (update b set c = 1 returning c) table a`, verdict.Risky, 1},
		{Postgres, `select * into b from a`, verdict.Change, 1},
		{Postgres, `select nextval('a')`, verdict.Change, 1},
		{Postgres, `select pg_catalog."pg_terminate_backend"(1)`, verdict.Risky, 1},
		{Postgres, `insert into a values (1) on conflict (b) do update set c = 1`, verdict.Risky, 1},
		{Postgres, `create table a (b int references c on delete cascade)`, verdict.Change, 1},
		{SQLite, `pragma journal_mode = wal`, verdict.Change, 1},
	} {
		if r := SQL(c.text, c.dialect); r.Verdict.Class != c.class || r.Statements != c.statements {
			t.Errorf("%q in dialect %d: %v in %d statements, want %v in %d", c.text, c.dialect, r.Verdict.Class, r.Statements, c.class, c.statements)
		}
	}
}

func TestOnlyWhatIsOutsideAStringCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"''", ";", "drop table a", "--", "/*", "*/", `"`, "`", "$$", `\\`, "\n", "#", " ", "["}
	for range 2000 {
		text := "select '"
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		text += "';"
		dialect := Dialect(random.IntN(3))
		if r := SQL(text, dialect); r.Verdict.Class != verdict.Read || r.Pending || r.Statements != 1 {
			t.Fatalf("%q in dialect %d: %+v", text, dialect, r)
		}
		if r := SQL(text+"truncate a", dialect); r.Verdict.Class != verdict.Risky || !r.Pending {
			t.Fatalf("%q in dialect %d hides what follows: %+v", text, dialect, r)
		}
		if !SQL(strings.TrimSuffix(text, "';"), dialect).Pending {
			t.Fatalf("%q without its end is not pending", text)
		}
	}
}
