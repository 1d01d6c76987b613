package e2e

import (
	"strings"
	"testing"

	"tandem/test/lab"
)

func TestSharingWithTheOperator(t *testing.T) {
	lab.Need(t, "git")
	lab.Need(t, "man")
	lab.Need(t, "less")
	inEveryShell(t, auto, func(t *testing.T, s *shared) {
		s.Write(".zshrc", "HISTFILE=~/.zsh_history SAVEHIST=100 HISTSIZE=100\n")
		s.run(t, "pagers", func(t *testing.T) {
			s.Write("page.1", ".TH PAGE 1\n.SH NAME\n"+numbered("line %d\n.br\n", 1, 150))
			s.Write("message", numbered("line %d\n", 1, 150))
			s.agent.Output(s.pane, "git init -q; git -c user.name=lab -c user.email=lab@localhost commit -q --allow-empty -F message")
			term := s.operate(t)
			for _, command := range []string{"git log", "man ./page.1"} {
				wantText(t, s.agent.Output(s.pane, command), "line 1\n", "line 150\n")
				s.agent.Output(s.pane, "clear")
				term.Enter(command)
				wantNoText(t, term.Await(`line 20\b`), "line 150")
				s.agent.AwaitScreen(s.pane, `(?m)^:$|press h for help`)
				term.Press("q")
				s.wantReady(t)
			}
		})
		s.run(t, "half a line", func(t *testing.T) {
			term := s.operate(t)
			term.Type("echo half")
			term.Await("echo half")
			wantFailure(t, s.agent.Call("exec", lab.Args{"session_id": s.pane, "command": "echo agent", "max_wait_ms": 1000}), "operator_typing")
			waiting := s.agent.StartExec(s.pane, "echo agent")
			term.Enter(" and the rest")
			r := waiting.Result()
			wantDone(t, r, 0, "agent\n")
			if len(r.Operator) != 1 || r.Operator[0].Command != "echo half and the rest" || *r.Operator[0].ExitCode != 0 {
				t.Fatalf("want the operator's whole line, got %v", r)
			}

			term.Type("xy")
			term.Await("xy")
			term.Press("BSpace", "BSpace")
			s.wantReady(t)

			s.agent.Type(s.pane, "touch agents")
			term.Await("touch agents")
			term.Enter("echo mine")
			term.Await(`[│┃]mine `)
			s.wantReady(t)
			wantEqual(t, "the agent's unsent line ran", s.Exists("agents") || s.Exists("agentsecho"), false)
		})
		s.run(t, "nested shells", func(t *testing.T) {
			term := s.operate(t)
			s.agent.Output(s.pane, s.say("level=outer", "set level outer"))
			for _, nested := range []string{"bash", "zsh", "fish", "dash"} {
				term.Enter(nested)
				s.agent.AwaitScreen(s.pane, nested+`\n(.|\n)*[$#%>]$`)
				term.Enter("echo inside")
				s.agent.AwaitScreen(s.pane, `\ninside\n.*[$#%>]$`)
				lab.Eventually(t, "the line to be logged", func() bool { return strings.Contains(s.Run("log").Stdout, "typed inside: "+nested) })
				wantDone(t, s.exec(`echo "[$level]"; sh -c 'exit 9'`), 9, "[]\n")
				wantDone(t, s.exec("echo a\necho b"), 0, "a\nb\n")
				term.Enter("exit")
				s.agent.AwaitScreen(s.pane, `exit\n(.|\n)*[$#%>]$`)
				wantDone(t, s.exec(`echo "[$level]"; sh -c 'exit 8'`), 8, "[outer]\n")
				s.agent.Output(s.pane, "clear")
			}
		})
		if s.shell == "dash" {
			return
		}
		s.run(t, "history", func(t *testing.T) {
			term := s.operate(t)
			s.agent.Output(s.pane, "echo by-agent")
			term.Enter("echo by-operator")
			term.Await(`[│┃]by-operator`)
			s.agent.Output(s.pane, "echo by-agent\necho again")
			s.exec("exit")
			file := map[string]string{"bash": ".bash_history", "zsh": ".zsh_history", "fish": ".local/share/fish/fish_history"}[s.shell]
			lab.Eventually(t, "the history to be saved", func() bool { return strings.Contains(s.Read(file), "echo by-operator") })
			wantNoText(t, s.Read(file), "by-agent", "tandem")
		})
	})
}

func TestOperatorsHabits(t *testing.T) {
	s := newShared(t, auto)
	s.run(t, "stray keys on an empty line", func(t *testing.T) {
		term := s.operate(t)
		for _, key := range []string{"Tab", "Escape"} {
			term.Press(key)
			term.Await("typing")
			s.wantReady(t)
			term.AwaitGone("typing")
		}
	})
	s.run(t, "a job that prints over the line", func(t *testing.T) {
		term := s.operate(t)
		s.exec("(until [ -e go ]; do sleep 0.05; done; echo noise) &")
		term.Type("touch ")
		term.Await("touch")
		s.Write("go", "")
		term.Await("touch noise")
		term.Enter("made")
		lab.Eventually(t, "the line to run", func() bool { return s.Exists("made") })
		wantEqual(t, "the operator's command", s.exec("true").Operator[0].Command, "touch made")
	})
	s.run(t, "a shell that the agent started", func(t *testing.T) {
		term := s.operate(t)
		s.exec("bash")
		s.wantReady(t)
		term.Enter(`echo "pager=[$GIT_PAGER]"`)
		term.Await(`pager=\[\]`)
		s.wantReady(t)
	})
	s.run(t, "a shell without hooks", func(t *testing.T) {
		term := s.operate(t)
		term.Enter("bash --norc")
		term.Await(`bash-\S+[$#]`)
		term.Enter("cd /usr")
		term.Await(`cd /usr.*\n.*bash-\S+[$#]`)
		wantText(t, s.exec("pwd").JSON, `{"command":"cd /usr","exit_code":null,"inside":"bash --norc"}`)
	})
}
