package lab

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// MariaDB starts a server whose administrator is "lab". It has no other account but the one of its own files' owner.
func (l *Lab) MariaDB() *Database {
	l.t.Helper()
	install, server, client := Need(l.t, "mariadb-install-db"), Need(l.t, "mariadbd"), Need(l.t, "mariadb")
	d := l.newDatabase()
	d.Socket = d.file("mysql.sock")
	d.Shell = []string{client, "--no-defaults", "--protocol=socket", "-S", d.Socket, "-u", "lab", "--default-character-set=utf8mb4", "-NBe"}
	small := []string{"--no-defaults", "--datadir=" + d.file("data"), "--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M", "--innodb-flush-method=nosync"}
	l.setUp(d.command(install, append(small, "--skip-test-db", "--skip-name-resolve")...))
	accounts := "CREATE USER IF NOT EXISTS lab@localhost;\nGRANT ALL ON *.* TO lab@localhost WITH GRANT OPTION;\nDROP USER IF EXISTS root@localhost;\n"
	l.check(os.WriteFile(d.file("init.sql"), []byte(accounts), 0o644))
	l.serve(d, syscall.SIGKILL, func() *exec.Cmd {
		return d.command(server, append(small, "--socket="+d.Socket, "--bind-address=127.0.0.1", fmt.Sprint("--port=", d.Port), "--skip-name-resolve",
			"--init-file="+d.file("init.sql"), "--character-set-server=utf8mb4", "--max-allowed-packet=64M",
			"--ssl-cert="+d.file("tls.pem"), "--ssl-key="+d.file("tls.pem"))...)
	}, d.answers)
	return d
}
