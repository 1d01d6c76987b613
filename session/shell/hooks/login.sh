# Runs as ENV, after the profiles, and reads the user's own ENV file.
exec 9<&-
if [ -n "$__tandem_env" ]; then ENV=$__tandem_env; [ ! -r "$ENV" ] || . "$ENV"; else unset ENV; fi
unset __tandem_env
