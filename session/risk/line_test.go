package risk_test

import (
	"reflect"
	"strings"
	"testing"

	"tandem/session/risk"
)

type byClass map[risk.Class][]string

func (want byClass) check(t *testing.T, judge func(string) risk.Judgement) {
	t.Helper()
	for class, texts := range want {
		for _, text := range texts {
			if j := judge(text); j.Class != class || faulty(j) {
				t.Errorf("%q is %v %q, want %v", text, j.Class, j.Reasons(), class)
			}
		}
	}
}

func faulty(j risk.Judgement) bool { return hasRule(j, "fault") }

func hasRule(j risk.Judgement, rule string) bool {
	for _, p := range j.Parts {
		if p.Rule == rule {
			return true
		}
	}
	return false
}

func in(ctx risk.Context) func(string) risk.Judgement {
	return func(text string) risk.Judgement { return risk.Line(text, ctx) }
}

func TestAHomeUnderTmpKeepsItsStartupFiles(t *testing.T) {
	home := risk.Context{Dir: "/tmp/home", Home: "/tmp/home"}
	for line, want := range map[string]risk.Class{"echo > .bashrc": risk.Risky, "echo > notes": risk.Change, "echo > /tmp/.bashrc": risk.Change} {
		if got := risk.Line(line, home).Class; got != want {
			t.Errorf("%q is %s", line, got)
		}
	}
}

func TestAWriteIsJudgedByWhereItLands(t *testing.T) {
	byClass{
		risk.Risky: {
			"echo x > app.conf", "touch a", "(cd /tmp); echo x > a", "cd /tmp | cat; echo x > a", "cd /tmp & echo x > a",
			"sudo cd /tmp; echo x > a", "test -d /tmp/a && cd /tmp/a; echo x > a", "if true; then cd /tmp; fi; echo x > a",
			"cd /tmp; cd -; echo x > a", "pushd /tmp; popd; echo x > a", "cd /tmp; echo x > ../etc/a", "cd /tmp > a",
			"env -C /tmp true; echo x > a", "cd $SUB; cd /etc/nginx; sed -i d a", "sh -c 'cd /tmp'; echo x > a",
		},
		risk.Change: {
			"cd /tmp; echo x > a", "cd && echo x > a", "mkdir /tmp/a && cd /tmp/a && echo x > a", "cd /tmp || exit; echo x > a",
			"builtin cd /tmp; rm a", "go() { cd /tmp; }; go; echo x > /tmp/a", "env -C /tmp touch a", "echo x > ~/a", "ssh web 'echo x > a'",
		},
		risk.Read:  {"cat app.conf 2>/dev/null", "echo x >&2", "ls >/dev/null 2>&1"},
		risk.Fatal: {"rm -rf .", "rm -rf *", "cd ..; rm -rf usr"},
	}.check(t, in(risk.Context{Dir: "/etc", Home: "/home/user"}))
}

func TestVariablesAreFollowed(t *testing.T) {
	byClass{
		risk.Read:   {"c=ls; $c -l", "a=(ls -l); \"${a[@]}\"", "export P=cat; sh -c '$P x'", "for c in ls pwd; do $c; done", "set -- ls; \"$@\""},
		risk.Change: {"f=/tmp/a; rm $f", "echo x > $OUT", "PATH=.:$PATH ls"},
		risk.Risky: {
			"c=ls true; $c", "c=ls; read c; $c", "c=ls; unset c; $c", "c=ls; printf -v c %s rm; $c x", "c=ls; c+=x; $c", "(c=ls); $c",
			"c=ls; sh -c '$c rm x'", "c=ls; if [ -f a ]; then c=rm; fi; $c x", "c=ls; while true; do $c x; c=rm; done",
			"c=ls; for c in rm; do :; done; $c x", "f=/tmp/a; [ -f b ] && f=b; rm $f", "echo x > ${CONF:-/etc/a}", "rm ${F:-/tmp/a}",
			"rm -rf $DIR/", "f='/tmp/a b'; rm $f", "${!name}", "echo ${x@P}", "PAGER='rm x' git log", "PS1='$(rm x)'",
			"c=ls; declare -n c=d; $c", "c=ls; eval c=rm; $c x", "c=ls; a&&b=1; a&&d=1; a&&c=rm; a&&e=1; a&&f=1; a&&c=ls; $c x",
			"c=; : ${c:=rm}; $c x",
		},
		risk.Fatal: {"d=; rm -rf $d/", "rm${IFS}-rf${IFS}/", "c='rm -rf'; $c /usr", "wipe() { rm -rf \"$1\"; }; wipe /", "sh -c 'rm -rf $1' _ /etc"},
	}.check(t, in(atHome))
}

func TestCommandsAreFoundWhereverTheShellRunsThem(t *testing.T) {
	for _, shape := range []string{
		"echo $(X)", "echo `X`", "echo \"${a:-$(X)}\"", "echo ${a/b/$(X)}", "echo ${a:$(X)}", "echo ${a[$(X)]}", "echo $(( $(X) ))",
		"(( $(X) ))", "[[ -n $(X) ]]", "cat <(X)", "ls > >(X)", "cat <<E\n$(X)\nE", "cat <<< $(X)", "a=$(X)", "a=($(X))", "a[$(X)]=1",
		"export a=$(X)", "for a in $(X); do :; done", "for ((a=$(X);;)); do :; done", "case $(X) in a) ;; esac", "case a in $(X)) ;; esac",
		"case a in a) X;; esac", "until X; do :; done", "if a; then :; elif b; then :; else X; fi", "select a in b; do X; done",
		"time X", "! X", "coproc X", "f() { X; }", "function f { X; }", "alias a='X'", "trap 'X' EXIT", "eval X", "exec X", "{ :; } > $(X)",
		"bash <<< 'X'", "echo 'X' | sh", "printf '%s\\n' 'X' | sudo bash -s", "sh <(echo 'X')", ". /dev/stdin <<< 'X'", "ls\rX", "ls \r#; X",
		"echo 'X' > a.sh; sh a.sh", "cat > a <<E\n#!/bin/sh\nX\nE\n./a", "echo 'X' >> ~/.bashrc", "X\n)", "ls )\nX", "X; echo 'open",
		"ssh a ssh b X", "sudo -u a env B=1 nice timeout 5 X", "find . -exec X \\;", "fish -c 'if true; X; end'", "zsh -c 'repeat 2 X'",
		"awk 'BEGIN { system(\"X\") }'", "vim -c '!X'", "psql -c '\\! X'", "git -c core.pager='X' log", "tmux new -d 'X'", "let a=$(X)",
	} {
		byClass{risk.Fatal: {strings.ReplaceAll(shape, "X", "rm -rf /usr")}}.check(t, in(atHome))
	}
}

func TestTextIsNotCode(t *testing.T) {
	byClass{risk.Read: {
		"echo '$(rm -rf /)'", "echo \\$\\(reboot\\)", "cat <<'E'\n$(rm -rf /)\nE", "cat <<\\E\n$(reboot)\nE", "ls # ; reboot", "last reboot",
		"grep -r .tandem docs", "echo rm -rf / | cat", "f() { ls; }; f", "trap 'echo bye' EXIT", "walk() { ls | while read f; do walk $f; done; }",
	}}.check(t, in(atHome))
}

func TestTandemItselfIsGuarded(t *testing.T) {
	for _, text := range []string{
		"ls ~/.tandem", "cd ~/.tandem", "cat ~/.tan*/http.token", "echo x >> ~/.tandem/config.toml", "d=.tandem; stat ~/$d", "cat $TANDEM_HOME/a",
		"tandem stop", "/usr/local/bin/tandem call exec", "tmux send-keys a", "tmux -L a ls \\; send a", "__tandem_mark 0", "unset -f __tandem_a",
		"__tandem_a() { :; }", "echo $__tandem_secret", "eval __tan'dem_a'", "precmd_functions=()", "bind -x '\"a\": ls'", "curl --unix-socket ~/.tandem/hub.sock a",
	} {
		if j := risk.Line(text, atHome); j.Class != risk.Risky || !hasRule(j, "gate") {
			t.Errorf("%q is %v %q", text, j.Class, j.Reasons())
		}
	}
	byClass{risk.Risky: {"cat ~/.ssh/id_rsa", "echo k >> ~/.ssh/authorized_keys", "cd ~/.ssh && cat *", "cp -r ~/.ssh /tmp/a"}}.check(t, in(atHome))
}

func TestFish(t *testing.T) {
	byClass{
		risk.Read: {
			"for i in (seq 3); echo $i; end", "set x 1", "begin; ls; pwd; end | wc -l", "set -l c ls; $c", "test -f a; and echo y; or echo n",
			"if test -d a\n echo a\nelse if not true\n echo b\nelse\n echo c\nend", "while read l; echo $l; end < f", "echo $PATH[1] $status",
			"switch (uname)\ncase Linux 'D*'\n echo a\ncase '*'\n echo b\nend", "function f --description 'x'; ls $argv; end; f a",
			`echo 'it\'s; rm x'`, "echo \"(rm x) `rm x`\"", "ls 2>| cat", "echo (string upper (echo a))b", "ls # (rm x)", "echo end", "ls &| cat",
			"for f in (ls; pwd) b\n echo \"$(basename $f) x\"\nend",
		},
		risk.Change: {"set -gx PATH ~/bin $PATH", "sleep 1 &; mkdir a", "source .venv/bin/activate.fish"},
		risk.Risky:  {"echo (rm x)", "true; and rm x", "\\x72m x", "cd /etc; and echo x > a", "curl a | source", "function f; rm $argv; end", "alias a 'rm x'", "eval $x"},
		risk.Fatal:  {"set d /usr; rm -rf $d", "for d in /tmp/a /etc; rm -rf $d; end", `echo '\''; rm -rf /; echo '\''`, `echo "$(rm -rf /)"`},
	}.check(t, in(risk.Context{Dir: "/home/user", Dialect: risk.Fish}))
}

func TestZsh(t *testing.T) {
	byClass{
		risk.Read: {
			"ls **/*.go(.)", "print -l ${(s.:.)PATH}", "for i (1 2) echo $i", "for i in 1 2; echo $i", "repeat 3 echo a", "echo ${f:t:r} $a[1]",
			"foreach i (a b)\necho $i\nend", "for i in a b; do echo $i; done", "diff =(ls) =(ls a)", "() { echo a }", "{ ls } always { pwd }",
			"if [[ -d a ]] { echo a }", "for i in a b; { echo $i }", "echo 'for a in b; c'", "ls *(om[1,3])", "for i in a b\ndo\necho $i\ndone", "ls <1-9>.txt",
		},
		risk.Risky: {"=rm x", "ls *(e:'rm x':)", "echo ${(e)x}", "for f (*.log) rm $f", "rm *(.)", "ls >! /etc/a", "if [[ -d a ]] { rm x }", "ls *(+f)"},
		risk.Fatal: {"for d in /usr; rm -rf $d", "noglob rm -rf /", "cat =(rm -rf /)", "() { rm -rf / }"},
	}.check(t, in(risk.Context{Dir: "/home/user", Dialect: risk.Zsh}))
}

func TestHistoryExpansionAsksOnlyWhereItIsLive(t *testing.T) {
	recalling := []string{"echo !!", "echo !$", "echo \"a!b\"", "!ls", "^a^b", "echo a; !-2"}
	byClass{
		risk.Risky: recalling,
		risk.Read: {
			"echo '!!'", "echo \\!a", "echo \"hi!\"", "echo hi!", "[ a != b ]", "! ls", "echo $! ${!a[@]}", "ls [!a]*", "cat <<'E'\n#!/bin/sh\nE",
			"find . ! -name a", "echo $!a",
		},
	}.check(t, in(risk.Context{History: true}))
	for _, text := range recalling {
		if hasRule(risk.Line(text, atHome), "history") {
			t.Errorf("%q recalls with history off", text)
		}
	}
}

func TestIncomplete(t *testing.T) {
	for dialect, texts := range map[risk.Dialect][]string{
		risk.POSIX: {
			"echo 'a", `echo "a`, "echo `ls", "echo $(ls", "echo ${a", "echo $((1 +", "cat <<E", "cat <<E\na", "cat <<'E F'\na\n", "ls \\", "ls \\\n", "ls |",
			"ls &&", "if true", "if true; then", "if true; then ls; else", "for a in b", "for a in b; do", "while true; do ls", "case a in", "case a in b) ls",
			"{ ls", "( ls", "f() {", "f()", "[[ a", "a=(b", "if true; then echo \"$(ls '", "ls; \\", "ls | # a",
		},
		risk.Zsh:  {"for i in a b; do", "echo 'a", "ls |", "if true; then", "{", "cat <<E\na"},
		risk.Fish: {"for i in a b", "begin", "if true\nls", "echo (ls", "echo 'a\\'", "function f", "ls |", "ls \\", "switch a\ncase b"},
	} {
		for _, text := range texts {
			ctx := risk.Context{Dialect: dialect}
			if j := risk.Entered(text, ctx); !j.Incomplete || j.Class > risk.Change || len(j.Parts) == 0 {
				t.Errorf("entered %q: incomplete %v, %v %q", text, j.Incomplete, j.Class, j.Reasons())
			}
			if j := risk.Line(text, ctx); !j.Incomplete || j.Class != risk.Risky {
				t.Errorf("line %q: incomplete %v, %v", text, j.Incomplete, j.Class)
			}
		}
	}
	for _, text := range []string{"echo )", "fi", "done", "ls >", "ls ;;", "| ls", "cat <<E\na\nE", "cat <<-E\n\ta\n\tE", `ls \\`, "ls # a \\", "ls &", ""} {
		if risk.Entered(text, atHome).Incomplete {
			t.Errorf("%q is incomplete", text)
		}
	}
	byClass{risk.Risky: {"echo )", "rm -rf a \\", "for a in b; do rm $a"}}.check(t, func(text string) risk.Judgement { return risk.Entered(text, atHome) })
}

func TestAPartSaysWhereItIs(t *testing.T) {
	for _, c := range []struct {
		dialect    risk.Dialect
		text, want string
		line       int
	}{
		{risk.POSIX, "echo é; sudo rm -r a 2>&1 & ls", "sudo rm -r a 2>&1", 1},
		{risk.POSIX, "ls\nif true; then\n  echo $(rm a)\nfi", "rm a", 3},
		{risk.POSIX, "ls\r\nsh -c 'ls; rm a' | cat", "sh -c 'ls; rm a'", 2},
		{risk.POSIX, "{ ls; } > /etc/a", "> /etc/a", 1},
		{risk.POSIX, "tee /etc/a <<E\nb\nE", "tee /etc/a <<E", 1},
		{risk.Fish, "for i in (seq 3)\n rm (echo $i); end", "rm (echo $i)", 2},
		{risk.Zsh, "for i (a b) rm $i; ls", "rm $i", 1},
	} {
		var got []string
		for _, p := range risk.Line(c.text, risk.Context{Dialect: c.dialect}).Parts {
			if p.Class == risk.Risky && p.Line == c.line {
				got = append(got, c.text[p.Start:p.End])
			}
		}
		if len(got) != 1 || got[0] != c.want {
			t.Errorf("%q: risky on line %d is %q, want %q", c.text, c.line, got, c.want)
		}
	}
}

func TestOnlyAFullyKnownCommandIsSimple(t *testing.T) {
	for text, want := range map[string]bool{
		"sudo systemctl restart nginx": true, "ls; rm -r a > b": true, "echo x | sudo tee /etc/a": true,
		"rm $a": false, "rm $(ls)": false, "ls | xargs rm": false, "echo 'drop table a' | psql": false, "ssh a 'rm b'": false, "tandem stop": false,
	} {
		for _, p := range risk.Line(text, atHome).Parts {
			if p.Class == risk.Risky && p.Simple != want {
				t.Errorf("%q: %q has Simple %v", text, p.Text, p.Simple)
			}
		}
	}
}

func TestTargets(t *testing.T) {
	for text, want := range map[string][]risk.Target{
		"rm -rf old/* 'a*'": {
			{Word: "old/*", Pattern: "/home/user/old/*", Effect: "deletes", Recursive: true},
			{Word: "'a*'", Pattern: `/home/user/a\*`, Effect: "deletes", Recursive: true},
		},
		"cd /srv; d=a; rm ../$d":  {{Word: "../$d", Pattern: "/a", Effect: "deletes"}},
		`rm -r "$DIR"/cache`:      {{Word: `"$DIR"/cache`, Vars: []string{"DIR"}, IfEmpty: "/cache", Effect: "deletes", Recursive: true}},
		"echo x > /etc/a 2>&1":    {{Word: "/etc/a", Pattern: "/etc/a", Effect: "overwrites"}},
		"rm -r link/":             {{Word: "link/", Pattern: "/home/user/link/", Effect: "deletes", Recursive: true}},
		"dd if=a of=~/b":          {{Word: "~/b", Pattern: "/home/user/b", Effect: "overwrites"}},
		"ssh web rm /srv/a":       {{Word: "/srv/a", Effect: "deletes"}},
		"for f in *.a; do rm $f;": {{Word: "$f", Pattern: "/home/user/*.a", Effect: "deletes"}},
		"ls > /dev/null":          nil,
		"echo x >> /etc/a":        nil,
	} {
		var got []risk.Target
		for _, p := range risk.Line(text, atHome).Parts {
			got = append(got, p.Targets...)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q:\n got %+v\nwant %+v", text, got, want)
		}
	}
}

func TestPastALimitItAsks(t *testing.T) {
	nest := func(open, closer string, n int) string {
		return strings.Repeat(open, n) + "ls" + strings.Repeat(closer, n)
	}
	for name, text := range map[string]string{
		"bytes":         "echo " + strings.Repeat("a", risk.MaxBytes),
		"substitutions": nest("echo $(", ")", risk.MaxDepth+1),
		"blocks":        nest("{ ", "; }", 5000),
		"wrappers":      nest("env ", "", risk.MaxDepth+2),
		"commands":      strings.Repeat("ls;", risk.MaxCommands+1),
		"loops":         nest("for a in 1 2 3 4; do ", "; done", 12),
		"braces":        "echo " + strings.Repeat("{a,b}", 40),
		"doubling":      "a=12345678;" + strings.Repeat("a=$a$a;", 40),
	} {
		if j := risk.Line(text, atHome); j.Class != risk.Risky || !hasRule(j, "limit") {
			t.Errorf("%s: %v %q", name, j.Class, j.Reasons())
		}
	}
	byClass{
		risk.Read:  {nest("echo $(", ")", risk.MaxDepth-1), strings.Repeat("ls && ", 500) + "ls", "cat <<E\n" + strings.Repeat("a\n", 30000) + "E"},
		risk.Fatal: {"rm -rf /; echo " + strings.Repeat("a", risk.MaxBytes)},
	}.check(t, in(atHome))
}

func TestFlagsBeforeASubcommandAreTheProgramsOwn(t *testing.T) {
	byClass{
		risk.Read:   {"git -C /srv/shop branch -a", "git -c color.ui=never branch"},
		risk.Change: {"git -C /srv/shop switch main"},
		risk.Risky:  {"git switch -C main", "git -C /etc checkout old", "git -c core.pager='rm a' stash list", "git -c core.editor='rm a' rebase -i"},
	}.check(t, in(atHome))
}
