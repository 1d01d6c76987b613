package picture

import (
	"fmt"
	"image"
	"os"
	"slices"
	"strings"
	"testing"

	"tandem/test/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// look is a kind of terminal.
type look struct {
	name    string
	size    image.Point
	palette Palette
	env     []string
}

// stage is a lab that has something to show, and the TUI on it.
type stage struct {
	*lab.Lab
	*lab.Terminal
	t    *testing.T
	look look
}

const config = `
[hosts."web-*"]
tags = ["prod"]
[hosts."db-*"]
tags = ["prod"]
mode = "strict"
[hosts."backup"]
mode = "readonly"
[hosts."staging"]
mode = "auto"
`

// profile keeps the name of the developer's login and machine out of the pictures.
const profile = `USER=deploy
PS1='\[\e[1;34m\]\w\[\e[m\] $ '
alias ls='ls --color=auto' grep='grep --color=auto'
cd ~/shop
`

const serviceLog = `INFO  GET  /cart      200   12ms
INFO  POST /checkout  200  148ms
WARN  disk is 91% full
INFO  GET  /search    200   31ms
ERROR write upload: no space left on device
INFO  GET  /cart      200    9ms
ERROR write session: no space left on device
`

const migration = `CREATE TABLE orders (
    id        bigint PRIMARY KEY,
    cart_id   bigint NOT NULL REFERENCES carts,
    total     numeric(10, 2) NOT NULL,
    placed_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON orders (placed_at);
`

func newStage(t *testing.T, lk look) *stage {
	t.Helper()
	l := lab.New(t, lab.Options{Config: config})
	l.Write(l.SSHConfig, l.Server.Entry("web-1", "web-2", "db-1", "cache-1", "backup", "staging"))
	l.Write(".bash_profile", profile)
	l.Write("shop/log/app.log", serviceLog)
	l.Write("shop/schema/0040_carts.sql", "")
	l.Write("shop/schema/0041_users.sql", "")
	l.Write("shop/schema/0042_orders.sql", migration)
	l.Write("shop/health", "#!/bin/sh\nprintf '\\033[32mok\\033[m    database\\n\\033[32mok\\033[m    queue\\n\\033[31mFAIL\\033[m  disk\\n'\nexit 1\n")
	for i, release := range []string{"2023-09", "2023-10", "2023-11", "2024-01", "2024-02"} {
		for _, file := range []string{"app", "assets.tar", "schema.sql"} {
			l.Write("shop/releases/"+release+"/"+file, strings.Repeat("x", (5+i)<<16))
		}
	}
	term := l.Terminal(lk.size.X, lk.size.Y, slices.Concat(lk.env, []string{lab.Binary(t)})...)
	term.Await("HOSTS")
	return &stage{l, term, t, lk}
}

// work has two agents and the operator look into a full disk, and returns the agent that found the
// cause, with its pane.
func (s *stage) work() (*lab.Agent, string) {
	claude, codex := s.Agent("claude"), s.Agent("codex")
	web1, web2 := claude.Connect("web-1"), codex.Connect("web-2")
	s.Press(lab.Prefix, "h")
	s.Enter("/db-1")
	s.Await(`3 db-1.*ready`)
	s.Enter("ls schema; cat schema/0042*")
	s.Await(`3 db-1.*exit 0`)
	s.Press(lab.Prefix, "t")
	s.Await("you have control")
	codex.Exec(web2, "./health")
	claude.Output(web1, "grep -E 'WARN|ERROR' log/app.log")
	claude.Output(web1, "du -sh releases/*")
	codex.Start("exec", lab.Args{"session_id": web2, "command": "tail -n 3 -f log/app.log"})
	codex.AwaitScreen(web2, "write session")
	return claude, web1
}

// shoot returns what the terminal shows, once that stands still.
func (s *stage) shoot() Shot {
	s.t.Helper()
	shot := Shot{Size: s.look.size}
	lab.Eventually(s.t, "the screen to stand still", func() bool {
		before := shot.Text
		shot.Text = s.Tmux("capture-pane", "-p", "-e", "-N")
		return shot.Text == before
	})
	var at image.Point
	var shown int
	if _, err := fmt.Sscan(s.Tmux("display-message", "-p", "#{cursor_x} #{cursor_y} #{cursor_flag}"), &at.X, &at.Y, &shown); err != nil {
		s.t.Fatal(err)
	}
	if shown == 1 {
		shot.Cursor = &at
	}
	return shot
}

func (s *stage) save(path string, shot Shot) {
	s.t.Helper()
	if err := os.WriteFile(path, []byte(SVG(shot, s.look.palette)), 0o644); err != nil {
		s.t.Fatal(err)
	}
}
