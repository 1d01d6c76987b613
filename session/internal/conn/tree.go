package conn

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
)

// sweep kills, until none is left, the processes whose environment has a mark. The brackets keep it
// from finding itself.
const sweep = `for round in 1 2 3 4 5; do
	if [ -e /proc/self/environ ]; then
		pids=$(grep -ls 'TANDEM_RU[N]=%[1]s' /proc/[0-9]*/environ | cut -d/ -f3)
	else
		pids=$(ps -axEww -o pid= -o command= | awk '/TANDEM_RU[N]=%[1]s/ { print $1 }')
	fi
	[ -n "$pids" ] || break
	kill -9 $pids
done`

// RunTree is Run for a command that may start anything. Its timeout also ends what has left its
// process group, as timeout, setsid and daemons do.
func RunTree(ctx context.Context, link Link, c Command) (Result, error) {
	mark := rand.Text()
	c.Script = "export TANDEM_RUN=" + mark + "; " + c.Script
	result, err := Run(ctx, link, c)
	if result.TimedOut && err == nil {
		_, _ = Run(ctx, link, Command{Script: fmt.Sprintf(sweep, mark), Timeout: killTime, Stdout: io.Discard, Stderr: io.Discard})
	}
	return result, err
}
