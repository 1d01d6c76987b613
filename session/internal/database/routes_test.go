package database

import (
	"fmt"
	"strings"
	"testing"
)

// The routes are only listed here. None is dialled.
func TestRoutes(t *testing.T) {
	const (
		pgpass = "db.example:*:*:*:named\n*:*:*:*:any"
		mycnf  = "[client]\nuser=app\npassword=pw\nsocket=/s"
	)
	for name, c := range map[string]struct {
		target Target
		found  settings
		want   string
	}{
		"the sockets, then the port": {Target{Kind: Postgres}, settings{}, "me:@/var/run/postgresql/.s.PGSQL.5432 me:@/tmp/.s.PGSQL.5432 me:@localhost:5432"},
		"a password tries the port":  {Target{Kind: Postgres, Password: "pw", Port: 1}, settings{host: "/d"}, "me:pw@localhost:1 me:pw@/d/.s.PGSQL.1"},
		"the login's environment":    {Target{Kind: Postgres}, settings{host: "a.example,b", port: 1, user: "u", password: "env"}, "u:env@a.example:1"},
		"an entry names the host":    {Target{Kind: Postgres, Host: "db.example"}, settings{file: pgpass, password: "env"}, "me:named@db.example:5432"},
		"a wildcard stays at home":   {Target{Kind: Postgres, Host: "::1"}, settings{file: pgpass}, "me:any@[::1]:5432"},
		"and goes to no other host":  {Target{Kind: Postgres, Host: "other.example"}, settings{file: pgpass, password: "env"}, "me:@other.example:5432"},
		"MySQL's sockets":            {Target{Kind: MySQL}, settings{}, "me:@/var/run/mysqld/mysqld.sock me:@/var/lib/mysql/mysql.sock me:@/tmp/mysql.sock me:@localhost:3306"},
		"the peer, then the file":    {Target{Kind: MySQL, Host: localhost, Port: 3306}, settings{file: mycnf}, "me:@/s app:pw@/s app:pw@localhost:3306"},
		"another port has no socket": {Target{Kind: MySQL, Port: 1}, settings{file: mycnf}, "app:pw@localhost:1"},
		"another user has no file":   {Target{Kind: MySQL, User: "u"}, settings{file: mycnf}, "u:@/s u:@localhost:3306"},
		"the file's own host":        {Target{Kind: MySQL}, settings{file: mycnf + "\nhost=db.example\nport=1"}, "app:pw@db.example:1"},
		"the file goes to no other":  {Target{Kind: MySQL, Host: "other.example"}, settings{file: mycnf, password: "env"}, "me:@other.example:3306"},
		"MongoDB without a password": {Target{Kind: MongoDB}, settings{}, ":@localhost:27017"},
		"MongoDB's admin is one try": {Target{Kind: MongoDB, Database: "admin", Password: "pw"}, settings{}, "me:pw@localhost:27017"},
	} {
		var got []string
		c.found.login = "me"
		for _, r := range engines[c.target.Kind].routes(c.target, c.found) {
			if got = append(got, fmt.Sprintf("%s:%s@%s", r.user, r.password, r.address)); strings.Contains(r.String(), "pw") {
				t.Errorf("%s: %q shows the password", name, r)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOptionFiles(t *testing.T) {
	for file, want := range map[string]string{
		"[client]\r\n password = a b # c\r\n":                      "a b",
		`[mysql]` + "\n" + `password="a#\"b" # c`:                  `a#"b`,
		"[client]\npassword='a=\\sb\\x'":                           `a= b\x`,
		"[client]\npassword=a\n[Client-MariaDB]\nloose-password=b": "b",
		"password=a\n[mysqldump]\npassword=b":                      "",
		"[client]\npassword\n;password=a\n#password=b":             "",
	} {
		if got := readOptions(file).password; got != want {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}

func FuzzOptionFile(f *testing.F) {
	f.Add("[client]\npassword = 'a\\'#' # b\nport=1")
	f.Fuzz(func(t *testing.T, file string) {
		if got := readOptions(file + "\n[client]\nuser=last\n[other]\nuser=no"); got.user != "last" || got.port < 0 || got.port > 65535 {
			t.Fatalf("%q: %+v", file, got)
		}
	})
}
