# bash copies a function at each call, so what runs for every command is kept short, and what is
# seldom needed has a function of its own.
__tandem_tag='@TAG@' __tandem_n=0 __tandem_ended= __tandem_undo= __tandem_prompts=-
__tandem_keep=$'\e]7;tandem:@LEVEL@;' __tandem_bell=$'\a'
__tandem_escape() {
  text=${text//\%/%25}
  text=${text//$'\a'/%07} text=${text//$'\e'/%1B} text=${text//$'\r'/%0D}
}
__tandem_mark() {
  local text=$3
  [[ $text != *[%$'\a\e\r']* ]] || __tandem_escape
  builtin printf '\033]133;%s;%s;%s%s\007' "$1" "$__tandem_tag" "$2" "$text"
}
# Runs first at a prompt, so that what the user's own hooks print is not a command's output.
__tandem_end() {
  local status=$? text=$PWD
  [[ $text != *[%$'\a\e\r']* ]] || __tandem_escape
  __tandem_ended=1 text="$((++__tandem_n));$status;$text"
  builtin printf '%s\033]133;D;%s;%s\007' "${TMUX:+$__tandem_keep$text$__tandem_bell}" "$__tandem_tag" "$text"
  [[ -z $__tandem_undo ]] || builtin eval "__tandem_undo=$__tandem_undo"
  return "$status"
}
# Runs last.
__tandem_prompt() {
  local status=$?
  [[ -n $__tandem_ended ]] || { __tandem_status "$status"; __tandem_end; }
  __tandem_ended=
  [[ ${PROMPT_COMMAND-}${PS0-}${PS1-}${PS2-} == "$__tandem_prompts" ]] || __tandem_install
  return "$status"
}
__tandem_status() { return "$1"; }
# Puts back whatever a start-up file or a theme has replaced.
__tandem_install() {
  local first='{ __tandem_end; } 2>/dev/null' old=${PROMPT_COMMAND-}
  [[ $old == "$first"* ]] || PROMPT_COMMAND=$first$'\n'${old//"$first"$'\n'/}
  local b="\\[\\e]133;B;$__tandem_tag\\a\\]" p="\\[\\e]133;P;$__tandem_tag\\a\\]" c="${TMUX:+\\e]7;tandem:@LEVEL@;run\\a}\\e]133;C;$__tandem_tag\\a"
  PS1=${PS1-} PS2=${PS2-} PS0=${PS0-}
  PS1=${PS1//"$b"/}$b PS2=${PS2//"$b"/}
  PS2=$p${PS2//"$p"/}$b PS0=${PS0//"$c"/}$c
  __tandem_prompts=$PROMPT_COMMAND$PS0$PS1$PS2
}
# Sets a variable until the next prompt, unless the command itself changes it.
__tandem_lend() {
  local undo="builtin unset $1"
  [[ -z ${!1+set} ]] || builtin printf -v undo '%s=%q' "$1" "${!1}"
  builtin printf -v "$1" %s "$2" 2>/dev/null && __tandem_undo+=";[[ \${$1-} != '$2' ]] || $undo"
}
__tandem_lend_pagers() {
  local name
  for name in @PAGERS@; do __tandem_lend "$name" cat; builtin export "${name?}"; done
}
__tandem_unset_pagers() {
  local name
  for name in @PAGERS@; do [[ ${!name-} != cat ]] || builtin unset "$name"; done
}
__tandem_agent() {
  READLINE_LINE= READLINE_POINT=0
  [[ -z $__tandem_undo ]] || return 0
  if [[ -z @ANY_PAGER@ ]]; then
    builtin export @CAT_PAGERS@
    __tandem_undo=';__tandem_unset_pagers'
  else
    __tandem_lend_pagers
  fi
  __tandem_lend HISTIGNORE '*'
  # A file that the command sources may turn this on, and the next failure would end the shell.
  [[ $- == *e* ]] || __tandem_undo+=';set +e'
  [[ $- != *H* ]] || { set +H; __tandem_undo+=';set -H'; }
}
__tandem_report() { __tandem_mark R '' "$READLINE_LINE"; }
__tandem_value() {
  local __tandem_name
  builtin read -rs -t 2 -d . __tandem_name && __tandem_mark V '' "$__tandem_name=${!__tandem_name-}"
}
__tandem_start() {
  local status=$?
  builtin printf %s "${TMUX:+${__tandem_keep}run$__tandem_bell}"
  __tandem_mark C '' ''
  return "$status"
}
__tandem_stop() { return; }
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
  # A high index survives a start-up file that assigns PROMPT_COMMAND anew.
  PROMPT_COMMAND[9999]='{ __tandem_prompt; } 2>/dev/null'
else
  PROMPT_COMMAND=${PROMPT_COMMAND-}$'\n{ __tandem_prompt; } 2>/dev/null'
fi
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) && [[ -o emacs || -o vi ]] && [ "${TERM-dumb}" != dumb ]; then
  # The argument keeps $_. In vi's command mode a paste is mangled, so insert mode is entered first.
  for __tandem_map in emacs vi-insert; do
    bind -m "$__tandem_map" -x '"\e[20;8~": { __tandem_agent "$_"; } 2>/dev/null'
    bind -m "$__tandem_map" '"\e[200~": bracketed-paste-begin'
  done
  bind -m vi-command '"\e[20;8~": "i\e[20;8~"'
  for __tandem_map in emacs vi-insert vi-command; do
    bind -m "$__tandem_map" -x '"\e[21;8~": { __tandem_report "$_"; } 2>/dev/null'
    bind -m "$__tandem_map" -x '"\e[24;8~": { __tandem_value "$_"; } 2>/dev/null'
  done
  __tandem_mark H "bash;" "${USER:-${LOGNAME-}};${HOME-}"
else
  HISTIGNORE="*__tandem_start*${HISTIGNORE:+:$HISTIGNORE}"
  __tandem_mark H "oldbash;" "${USER:-${LOGNAME-}};${HOME-}"
fi
