package e2e

import (
	"testing"

	"tandem/test/lab"
)

// startup is a start-up file in each shell's words.
type startup struct{ name, bash, zsh, fish, dash string }

var startups = []startup{
	{
		name: "slow with a banner",
		bash: "echo Welcome; sleep 1; printf 'mail: none'", zsh: "echo Welcome; sleep 1; printf 'mail: none'",
		fish: "echo Welcome; sleep 1; printf 'mail: none'", dash: "echo Welcome; sleep 1; printf 'mail: none'",
	},
	{
		name: "prompt set afresh",
		bash: `PROMPT_COMMAND='echo from-hook; PS1="[$RANDOM] $ "'`,
		zsh:  `precmd() { PROMPT="[$RANDOM] %# " }; hook() { echo from-hook }; precmd_functions=(hook)`,
		fish: `function hook --on-event fish_prompt; echo from-hook; function fish_prompt; echo [(random)]'> '; end; end`,
		dash: `PS1='[$(date +%s)] $ '`,
	},
	{name: "empty prompt", bash: "PS1=", zsh: "PROMPT=", fish: "function fish_prompt; end", dash: "PS1="},
	{
		name: "two lines and a right side",
		bash: `PS1='\[\e7\e[100G\t\e8\]\w\n\$ '`, zsh: `PROMPT=$'%~\n%# ' RPROMPT='%* right'`,
		fish: "function fish_prompt; echo $PWD; echo '> '; end; function fish_right_prompt; echo right; end",
		dash: "PS1='$PWD      right\n$ '",
	},
	{
		name: "a hook of the user's", bash: `readonly PROMPT_COMMAND='history -a'`, zsh: `precmd() { print -rP '%n %~' }`,
		fish: `function hook --on-event fish_prompt; pwd; end`, dash: `PS1='$(pwd; echo "$ ")'`,
	},
	{name: "vi keys", bash: "set -o vi", zsh: "bindkey -v", fish: "fish_vi_key_bindings", dash: "set -o vi"},
	{name: "strict options", bash: "set -u -o noclobber -o pipefail", zsh: "setopt nounset noclobber ksharrays", fish: "set fish_greeting", dash: "set -u"},
	{name: "another shell", bash: "exec zsh", zsh: "exec bash", fish: "exec bash", dash: "exec bash"},
}

// writeStartup writes the file that the shell reads only at a login, if it has such a file.
func (s *shared) writeStartup(t *testing.T, text startup) {
	t.Helper()
	path, body := map[string]string{"bash": ".bash_profile", "zsh": ".zprofile", "dash": ".profile"}[s.shell], text.bash
	switch s.shell {
	case "zsh":
		// The system's own zshrc is read later, and sets a prompt.
		path, body = ".zlogin", text.zsh
	case "fish":
		path, body = ".config/fish/config.fish", "if status is-interactive\n"+text.fish+"\nend"
	case "dash":
		body = text.dash
	}
	s.Write(path, body+"\n")
}

func TestStartupFiles(t *testing.T) {
	inEveryShell(t, auto, func(t *testing.T, s *shared) {
		for _, text := range startups {
			s.writeStartup(t, text)
			s.run(t, text.name, func(t *testing.T) {
				wantDone(t, s.exec("printf abc"), 0, "abc")
				wantDone(t, s.exec("echo one\nsh -c 'exit 4'"), 4, "one\n")
				s.wantReady(t)
			})
		}

		ask := `printf 'Update now? [y/N] '; read answer`
		s.writeStartup(t, startup{bash: ask, zsh: ask, dash: ask, fish: `read -g -P 'Update now? [y/N] ' answer`})
		s.run(t, "a question", func(t *testing.T) {
			wantFailure(t, s.agent.Call("exec", lab.Args{"session_id": s.pane, "command": "yes", "max_wait_ms": 1000}), "pane_busy", "send_input")
			wantText(t, s.agent.Screen(s.pane), "Update now?")
			s.agent.Type(s.pane, "n\n")
			wantDone(t, s.exec("echo $answer"), 0, "n\n")
		})

		export := "export FROM=login"
		s.writeStartup(t, startup{bash: export, dash: export, fish: "status is-login; and set -x FROM login"})
		s.Write(".zprofile", export)
		s.run(t, "a login", func(t *testing.T) { wantDone(t, s.exec("echo $FROM"), 0, "login\n") })
	})
}
