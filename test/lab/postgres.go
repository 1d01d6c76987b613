package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// The administrator is let in at once, others on the socket as their peers, and on the port by password.
const postgresAccess = `local all lab trust
local all all peer
hostnossl all secure 127.0.0.1/32 reject
hostssl all insecure 127.0.0.1/32 reject
host all all 127.0.0.1/32 scram-sha-256
`

// PostgresServer starts PostgreSQL. On its port the role "secure" must use TLS, and "insecure" must not.
func (l *Lab) PostgresServer() *Database {
	l.t.Helper()
	initdb := "initdb"
	// Debian keeps the server's programs off the PATH.
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); found != nil {
		initdb = found[len(found)-1]
	}
	initdb, psql, d := Need(l.t, initdb), Need(l.t, "psql"), l.newDatabase()
	l.setUp(d.command(initdb, "--no-sync", "--auth=trust", "--username=lab", "--encoding=UTF8", "data"))
	l.check(os.WriteFile(d.file("data/pg_hba.conf"), []byte(postgresAccess), 0o600))
	l.serve(d, syscall.SIGQUIT, func() *exec.Cmd {
		port := fmt.Sprint(d.Port)
		d.Socket = d.file(".s.PGSQL." + port)
		d.Shell = []string{psql, "-X", "-h", d.Dir, "-p", port, "-U", "lab", "postgres", "-qAtc"}
		return d.command(filepath.Join(filepath.Dir(initdb), "postgres"), "-D", "data", "-F", "-h", "127.0.0.1", "-p", port, "-k", d.Dir,
			"--timezone=UTC", "--ssl=on", "--ssl_cert_file="+d.file("tls.pem"), "--ssl_key_file="+d.file("tls.pem"))
	}, d.answers)
	return d
}

// Postgres starts PostgreSQL, and returns psql's arguments for it.
func (l *Lab) Postgres() []string {
	l.t.Helper()
	shell := l.PostgresServer().Shell
	return shell[1 : len(shell)-1]
}
