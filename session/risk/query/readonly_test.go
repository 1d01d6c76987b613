package query

import (
	"errors"
	"strings"
	"testing"

	"tandem/session/risk/verdict"
)

var onlyReads = []struct {
	dialect Dialect
	text    string
}{
	{Postgres, "/* a /* b */ */ -- c\nselect updated_at, created_by from t where a = 'delete'"},
	{Postgres, `with recursive a(n) as (values (1)) select replace(n, 'a', 'b'), "insert", t.update from a t`},
	{Postgres, `(select 1) union (select $a$; drop$a$, e'\';')`},
	{Postgres, `explain (format json) update t set a = 1`},
	{Postgres, `select load_file, dblink_id, t.edit, 'pg_read_file(a)' from pg_file_settings t`},
	{Postgres, `select sum(size) from pg_ls_waldir() where a & "b" = 1`},
	{Postgres, `select 1 /*! a comment here */`},
	{MySQL, "select `delete`, \"into outfile 'a'\", \\N, insert('a', 1, 1, 'b'), truncate(1.5, 0) # ;"},
	{MySQL, `select /*+ no_icp(t) */ 注文(a), t.load_file from t where b = '/*!'`},
	{MySQL, `show create table t`},
	{MySQL, `desc t`},
	{MySQL, `select count(*), user from mysql.user`},
}

var doesMore = []struct {
	dialect   Dialect
	text, why string
}{
	{Postgres, `select 1; select 2`, "2 statements"},
	{Postgres, `select 'a\'; select 2 --'`, "2 statements"},
	{Postgres, `\! true`, "starts with"},
	{Postgres, `'select' 1`, "starts with"},
	{Postgres, `set a = 1`, "starts with"},
	{Postgres, `with a as (insert into t values (1)) select 1`, "adds"},
	{Postgres, `explain ("analyze" true) delete from t`, "changes"},
	{Postgres, `select 1. into t`, "adds"},
	{Postgres, `select pg_catalog."pg_cancel_backend" /**/ (1)`, "pg_cancel_backend"},
	{Postgres, `select (pid).pg_terminate_backend from t`, "pg_terminate_backend"},
	{Postgres, `select * from pg_ls_dir('.')`, "pg_ls_dir"},
	{Postgres, `select set_config('a', 'b', true)`, "set_config"},
	{Postgres, `select pg_try_advisory_lock(1)`, "pg_try_advisory_lock"},
	{Postgres, `select ts_stat('select 1')`, "ts_stat"},
	{Postgres, `explain select dblink_exec('a')`, "dblink_exec"},
	{Postgres, `select u&"\0061"()`, "U&"},
	{Postgres, "select e''\n'\\'', pg_read_file('a') --'", "pg_read_file"},
	{Postgres, "select 1 \\x, pg_read_file('a')", "pg_read_file"},
	{MySQL, `use a`, "starts with"},
	{MySQL, `with a as (select 1) update (t) set b = 1`, "changes"},
	{MySQL, `explain select 1e0into outfile 'a'`, "file"},
	{MySQL, `select 1 /*!99999 ' */`, "versioned"},
	{MySQL, "select `load_file`('a')", "load_file"},
	{MySQL, `select load_file 1.e('a')`, "load_file"},
	{MySQL, `select LÓAD_FILE('a')`, "ad_file"},
	{MySQL, "select 1 --\x7f'\n, load_file('a') -- '", "load_file"},
	{MySQL, "select 1 #\r'\n, load_file('a') -- '", "load_file"},
}

func TestOrdinaryQueriesOnlyRead(t *testing.T) {
	for _, c := range onlyReads {
		q, err := ReadOnly(c.text+"\n; ;/* end */", c.dialect)
		if err != nil || q.Verdict.Class != verdict.Read || q.Text != c.text+"\n;" {
			t.Errorf("%q: %+v, %v", c.text, q, err)
		}
	}
}

func TestWhatDoesMoreIsRefused(t *testing.T) {
	for _, c := range doesMore {
		if _, err := ReadOnly(c.text, c.dialect); err == nil || errors.Is(err, ErrMalformed) || !strings.Contains(err.Error(), c.why) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.why)
		}
	}
	for _, text := range []string{"", " ; ", "select 'a", "select 1 /*", "select 1 #\x00"} {
		if _, err := ReadOnly(text, MySQL); !errors.Is(err, ErrMalformed) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestPasswordTablesAreSecret(t *testing.T) {
	for _, text := range []string{"select * from pg_shadow", "select * from `mysql`.user", "select priv from mysql.global_priv"} {
		if q, err := ReadOnly(text, MySQL); err != nil || q.Verdict != verdict.Secret {
			t.Errorf("%q: %+v, %v", text, q, err)
		}
	}
}

func FuzzReadOnly(f *testing.F) {
	for _, c := range onlyReads {
		f.Add(c.text, c.dialect == MySQL)
	}
	for _, c := range doesMore {
		f.Add(c.text, c.dialect == MySQL)
	}
	f.Fuzz(func(t *testing.T, text string, mysql bool) {
		dialect := Postgres
		if mysql {
			dialect = MySQL
		}
		q, err := ReadOnly(text, dialect)
		if err != nil {
			return
		}
		if again, err := ReadOnly(q.Text, dialect); err != nil || again != q || !strings.HasPrefix(text, q.Text) {
			t.Fatalf("what would be sent of %q is %q, which is judged %+v, %v", text, q.Text, again, err)
		}
		// Whatever has passed has left nothing open that could hide what follows.
		for _, more := range []string{"\n; delete from t", "\n, load_file('a')", "\n into outfile 'a'"} {
			if _, err := ReadOnly(text+more, dialect); err == nil {
				t.Fatalf("%q hides %q", text, more)
			}
		}
	})
}
