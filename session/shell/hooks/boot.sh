# Starts the user's login shell so that it loads its own start-up files and then Tandem's hooks.
# The hooks arrive in the variables bash, zsh, fish and posix. Nothing is left on the disk.
export TANDEM_PANE=@HUB@
login=${SHELL:-/bin/sh}
# Some shells write a here-document to a file. On a full disk the hooks are typed at the first prompt.
fits() {
  true 9<<EOF
$1
EOF
} 2>/dev/null
case ${login##*/} in
bash)
  # Apple's build ignores ENV. It is given hooks at its first prompt, as a nested shell is.
  if [ "$login" = /bin/bash ] && [ -d /System/Library ]; then exec "$login" -l; fi
  # A login bash ignores --rcfile, but in posix mode it reads ENV.
  fits "$bash" && __tandem_env=${ENV-} __tandem_histfile=${HISTFILE-} ENV=/dev/fd/9 exec "$login" --posix -l 9<<EOF
$bash
EOF
  ;;
zsh)
  # Without a writable folder zsh too is given hooks at its first prompt.
  if dir=$(mktemp -d 2>/dev/null) && printf '%s\n' "$zsh" 2>/dev/null >"$dir/.zshenv"; then
    __tandem_zdotdir=${ZDOTDIR-} ZDOTDIR=$dir exec "$login" -l
  fi
  ;;
fish)
  __tandem_init=$fish exec "$login" -l -C 'eval $__tandem_init; set -e __tandem_init'
  ;;
sh | dash | ash | ksh* | mksh | oksh)
  fits "$posix" && __tandem_env=${ENV-} ENV=/dev/fd/9 exec "$login" -l 9<<EOF
$posix
EOF
  ;;
*)
  printf '\033]133;H;@TAG@;none;;%s\007' "$HOME"
  ;;
esac
exec "$login" -l
