package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// nobody is the user that runs a server which refuses to run as root.
const nobody = 65534

// Postgres starts a PostgreSQL server with no port, and returns psql's arguments for it.
func (l *Lab) Postgres() []string {
	l.t.Helper()
	initdb := "initdb"
	// Debian keeps the server's programs off the PATH.
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); found != nil {
		initdb = found[len(found)-1]
	}
	bin, dir := filepath.Dir(Need(l.t, initdb)), shortTempDir(l.t)
	Need(l.t, "psql")
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir, cmd.Env = dir, []string{"PGDATA=" + filepath.Join(dir, "data")}
		if os.Getuid() == 0 {
			l.check(os.Chown(dir, nobody, nobody))
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return cmd
	}
	if out, err := command("initdb", "--no-sync", "--auth=trust", "--username=lab").CombinedOutput(); err != nil {
		l.t.Fatalf("initdb: %v: %s", err, out)
	}
	server := command("postgres", "-F", "-h", "", "-k", dir)
	l.check(server.Start())
	l.t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	})
	args := []string{"-X", "-h", dir, "-U", "lab", "postgres"}
	Eventually(l.t, "PostgreSQL to start", func() bool { return exec.Command("psql", append(args, "-c", "select")...).Run() == nil })
	return args
}
