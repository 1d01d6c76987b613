package risk_test

import (
	"testing"

	"tandem/session/risk"
)

func TestIdentify(t *testing.T) {
	for _, c := range []struct {
		command, prompt string
		kind            risk.Kind
		program         string
	}{
		{"bash", "$ ", risk.Shell, "bash"},
		{"sudo -i", "# ", risk.Shell, "sudo"},
		{"exec fish -l", "", risk.Shell, "fish"},
		{"docker exec -it api sh", "/ # ", risk.Shell, "sh"},
		{"ssh -p 22 web", "", risk.RemoteShell, "ssh"},
		{"ssh -t web sudo bash", "", risk.RemoteShell, "bash"},
		{"ssh web", "shop=# ", risk.Database, "psql"},
		{"cd /srv && sudo -u postgres psql shop", "", risk.Database, "psql"},
		{"./console", "MariaDB [shop]> ", risk.Database, "mysql"},
		{"bash", "127.0.0.1:6379[2]> ", risk.Database, "redis-cli"},
		{"python3.12 -q", "", risk.Interpreter, "python3.12"},
		{"./manage", ">>>", risk.Interpreter, "python"},
		{"node", "> ", risk.Interpreter, "node"},
		{"git commit", "", risk.Editor, "git"},
		{"dmesg | less", "", risk.Pager, "less"},
		{"psql -c 'select 1'", "", risk.Other, ""},
		{"bash build.sh", "Continue? ", risk.Other, ""},
		{"bash -c 'sleep 5'", "", risk.Other, ""},
		{"echo $(bash); PAGER=less make", "", risk.Shell, "bash"},
		{"f() { vim; }; sleep 9", "", risk.Other, ""},
	} {
		if got := risk.Identify(c.command, c.prompt, atHome); got.Kind != c.kind || got.Program != c.program {
			t.Errorf("%q at %q is %+v, want %v %q", c.command, c.prompt, got, c.kind, c.program)
		}
	}
}

func typedInto(command, earlier string, fullscreen bool) func(string) risk.Judgement {
	return func(line string) risk.Judgement {
		return risk.Keys(risk.Identify(command, "", atHome), risk.Typing{Earlier: earlier, Line: line, Fullscreen: fullscreen}, atHome)
	}
}

func TestKeysAreJudgedInTheLanguageOfTheirReader(t *testing.T) {
	for _, c := range []struct {
		command, earlier string
		fullscreen       bool
		want             byClass
	}{
		{command: "./setup", want: byClass{
			risk.Change: {"", "y", "yes", "no", "Ada Lovelace", "O'Brien", "a)b", "42", "it's (mostly) fine!", "ada@example.com", "/srv/data", "r", "done"},
			risk.Risky:  {"rm -rf data", "systemctl stop a", "sudo !!", "echo ); rm a"},
			risk.Fatal:  {"rm -rf /"},
		}},
		{command: "sleep 9", earlier: "r\\\r", want: byClass{risk.Risky: {"m -rf data"}}},
		{command: "sleep 9", earlier: "psql\r", want: byClass{risk.Risky: {"update a set b = 1;"}}},
		{command: "bash", want: byClass{risk.Read: {"ls"}, risk.Change: {"touch a", ""}, risk.Risky: {"rm a", "!!", "echo )"}}},
		{command: "bash", earlier: "cd /etc\rd=/usr\r", want: byClass{risk.Risky: {"touch a"}, risk.Fatal: {"rm -rf $d"}}},
		{command: "bash", earlier: "cat > a <<'E'\r", want: byClass{risk.Change: {"rm -rf /", "it's"}}},
		{command: "bash", earlier: "for a in b; do\recho $a\r", want: byClass{risk.Read: {"done"}}},
		{command: "bash", earlier: "python3\rexit()\r", want: byClass{risk.Read: {"echo os.unlink"}}},
		{command: "fish", want: byClass{risk.Read: {"echo (pwd)"}}},
		{command: "ssh web", want: byClass{risk.Read: {"uptime"}, risk.Risky: {"reboot"}, risk.Fatal: {"rm -rf /etc"}}},
		{command: "ssh web", fullscreen: true, want: byClass{risk.Change: {"q", ":wq"}, risk.Risky: {":!rm a", "!rm a", "rm a"}}},
		{command: "psql", want: byClass{
			risk.Read:   {"select 'drop table a';", `\dt`, `\q`, ""},
			risk.Change: {"insert into a values (1);"},
			risk.Risky:  {"DROP TABLE a;", "drop table a", `\! rm a`, `\i a.sql`, `\o /etc/a`, "rm -rf a", `select 'drop table a' \gexec`},
		}},
		{command: "psql", earlier: "delete\r", want: byClass{risk.Risky: {"from a;"}}},
		{command: "psql", earlier: "drop table a;\rselect a,\r", want: byClass{risk.Read: {"b from c;"}}},
		{command: "psql", earlier: "select 'a\r\x03", want: byClass{risk.Risky: {"truncate a;"}}},
		{command: "mysql", want: byClass{risk.Read: {"show tables;"}, risk.Risky: {"system rm a", "/*! drop table a */;"}}},
		{command: "sqlite3 a.db", want: byClass{risk.Read: {".tables"}, risk.Risky: {".shell rm a", "delete from a;"}}},
		{command: "redis-cli", want: byClass{risk.Read: {"get flushall"}, risk.Change: {"set a b"}, risk.Risky: {"FLUSHALL"}}},
		{command: "mongosh", want: byClass{risk.Read: {"show dbs", "db.a.find()"}, risk.Risky: {"db.a.drop()"}}},
		{command: "python3", want: byClass{
			risk.Read:  {"1 + 1", "import shutil", "print('rmtree')", "rm = 1", "exit()"},
			risk.Risky: {"shutil.rmtree('a')", "os.system('rm a')", "!rm a", "open('/etc/a', 'w')", "__import__('os').remove('a')"},
		}},
		{command: "python3", earlier: "from os import remove as r\r", want: byClass{risk.Risky: {"r('a')"}}},
		{command: "python3", earlier: "shutil.rmtree('a')\r", want: byClass{risk.Read: {"print(1)"}}},
		{command: "node", want: byClass{risk.Read: {"[1].map(a => a)"}, risk.Risky: {"fs.rmSync('a')", "child_process.execSync('rm a')"}}},
		{command: "vim a.txt", fullscreen: true, want: byClass{
			risk.Change: {"ihello", "irm -rf /\x1b:wq", "ishell: sh", ":%s/a/b/g", "/!rm a", ":!ls", "dd", ":q!", "ZZ", "cwa\x1b", ":!rm a\x1b", ""},
			risk.Risky: {
				":!rm a", "ia\x1b:!rm a", ":r !rm a", ":w /etc/a", ":sh", ":term", "!!rm a", ":%!sh", ":!ls\x7f\x7frm a", ":\x1b[A", "@:", "fa:!rm a",
				"ia\x0f:!rm a", ":call system('a')", ":w !sudo tee /etc/a", "ZZrm a", ":g/a/!rm b",
			},
		}},
		{command: "vim a.txt", earlier: "ifirst\r", fullscreen: true, want: byClass{risk.Change: {"Quite: shell @home!"}, risk.Risky: {"\x1b:sh", ":!rm a"}}},
		{command: "vim /etc/hosts", fullscreen: true, want: byClass{risk.Change: {":q", ":w /tmp/a"}, risk.Risky: {":w", ":x", "ZZ"}}},
		{command: "nano a", fullscreen: true, want: byClass{risk.Change: {"rm -rf /", "\x0f"}, risk.Risky: {"\x14rm a", "\x12\x18rm a"}}},
		{command: "less a", fullscreen: true, want: byClass{
			risk.Change: {"q", "G", " ", "/rm -rf !a", "!ls"},
			risk.Risky:  {"!rm a", "jj!rm a", "!", "|.sh", "s/etc/a", "qrm a", "v", ":e ~/.ssh/id_rsa"},
		}},
		{command: "git log", want: byClass{risk.Risky: {"rm a", "!rm a"}, risk.Change: {"q", "git status", "echo saved"}}},
	} {
		t.Run(c.command, func(t *testing.T) { c.want.check(t, typedInto(c.command, c.earlier, c.fullscreen)) })
	}
}

func TestADeviceMayOnlyShow(t *testing.T) {
	byClass{
		risk.Read:  {"show version", "  DISPLAY interface brief", "show run | include reload"},
		risk.Risky: {"reload", "configure terminal", "showoff", "show a; reload", "show run | redirect tftp://a/b"},
	}.check(t, func(line string) risk.Judgement {
		return risk.Keys(risk.Foreground{Kind: risk.Raw}, risk.Typing{Line: line}, risk.Context{})
	})
}
