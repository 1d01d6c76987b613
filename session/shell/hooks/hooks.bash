__tandem_tag='@TAG@' __tandem_n=0 __tandem_ended= __tandem_saved=()
__tandem_mark() {
  local text=${3//\%/%25}
  text=${text//$'\a'/%07} text=${text//$'\e'/%1B}
  builtin printf '\033]133;%s;%s;%s%s\007' "$1" "$__tandem_tag" "$2" "${text//$'\r'/%0D}"
}
# Runs first at a prompt, so that what the user's own hooks print is not a command's output.
__tandem_end() {
  local status=$?
  if [ -z "$__tandem_ended" ]; then
    __tandem_ended=1 __tandem_n=$((__tandem_n + 1))
    __tandem_mark D "$__tandem_n;$status;" "$PWD"
    [ -z "${TMUX-}" ] || builtin printf '\033]7;tandem:%s;%s;%s\007' @LEVEL@ "$__tandem_n" "$status"
    local undo
    for undo in ${__tandem_saved[@]+"${__tandem_saved[@]}"}; do builtin eval "$undo"; done
    __tandem_saved=()
  fi
  return "$status"
}
# Runs last, and puts back whatever a start-up file or a theme has replaced.
__tandem_prompt() {
  __tandem_end
  local status=$? first='{ __tandem_end; } 2>/dev/null' old=${PROMPT_COMMAND-}
  __tandem_ended=
  [[ $old == "$first"* ]] || PROMPT_COMMAND=$first$'\n'${old//"$first"$'\n'/}
  local b="\\[\\e]133;B;$__tandem_tag\\a\\]" p="\\[\\e]133;P;$__tandem_tag\\a\\]" c="\\e]133;C;$__tandem_tag\\a"
  PS1=${PS1-} PS2=${PS2-} PS0=${PS0-}
  PS1=${PS1//"$b"/}$b PS2=${PS2//"$b"/}
  PS2=$p${PS2//"$p"/}$b PS0=${PS0//"$c"/}$c
  return "$status"
}
# Sets a variable until the next prompt, unless the command itself changes it.
__tandem_lend() {
  local undo="builtin unset $1"
  [ -z "${!1+set}" ] || builtin printf -v undo '%s=%q' "$1" "${!1}"
  builtin printf -v "$1" %s "$2" 2>/dev/null || return 0
  __tandem_saved+=("[ \"\${$1-}\" != '$2' ] || $undo")
}
__tandem_agent() {
  local name
  READLINE_LINE= READLINE_POINT=0
  for name in @PAGERS@; do __tandem_lend "$name" cat; builtin export "${name?}"; done
  __tandem_lend HISTIGNORE '*'
  case $- in *H*) set +H; __tandem_saved+=('set -H') ;; esac
}
__tandem_report() { __tandem_mark R '' "$READLINE_LINE"; }
__tandem_value() {
  local __tandem_name
  builtin read -rs -t 2 -d . __tandem_name && __tandem_mark V '' "$__tandem_name=${!__tandem_name-}"
}
__tandem_start() { local status=$?; __tandem_mark C '' ''; return "$status"; }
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
    bind -m "$__tandem_map" -x '"\e[7770~": { __tandem_agent "$_"; } 2>/dev/null'
    bind -m "$__tandem_map" '"\e[200~": bracketed-paste-begin'
  done
  bind -m vi-command '"\e[7770~": "i\e[7770~"'
  for __tandem_map in emacs vi-insert vi-command; do
    bind -m "$__tandem_map" -x '"\e[7771~": { __tandem_report "$_"; } 2>/dev/null'
    bind -m "$__tandem_map" -x '"\e[7773~": { __tandem_value "$_"; } 2>/dev/null'
  done
  __tandem_mark H "bash;" "${USER:-${LOGNAME-}};${HOME-}"
else
  HISTIGNORE="*__tandem_start*${HISTIGNORE:+:$HISTIGNORE}"
  __tandem_mark H "oldbash;" "${USER:-${LOGNAME-}};${HOME-}"
fi
