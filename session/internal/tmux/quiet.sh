# Ends the clients in $lost, and waits until the server has let them go.
for _ in 1 2 3 4 5 6 7 8; do
  killed= held=
  for client in $(tmux list-clients -F '#{pid}.#{start_time}.#{client_pid}' 2>/dev/null); do
    case " $lost " in *" $client "*) kill -9 "${client##*.}" 2>/dev/null; killed=1; continue ;; esac
    case " $live " in *" $client "*) held="$held ${client##*.}" ;; esac
  done
  [ -n "$killed" ] || break
done
# Those in $live would all leave at once if their link were cut now. A stopped one cannot, and its pane
# works on, since the server reads and writes for it. They go on once this process has attached, or ended.
if [ -n "$held" ]; then
  {
    tries=100
    while [ $((tries -= 1)) -gt 0 ] && kill -0 $$; do
      case "$(tmux list-clients -F ' #{client_pid} ')" in *" $$ "*) break ;; esac
    done
    kill -s CONT $held
  } </dev/null >/dev/null 2>&1 &
  kill -s STOP $held 2>/dev/null
fi
