package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tandem/test/lab"
)

// BenchmarkQuery times 1,000 rows through db_query, in turns with the server's own client over a ControlMaster.
func BenchmarkQuery(b *testing.B) {
	for _, c := range []struct {
		kind, database, query string
		start                 func(*lab.Lab) *lab.Database
	}{
		{"postgres", "postgres", "select n, md5(n::text) from generate_series(1, 1000) n", (*lab.Lab).PostgresServer},
		{"mysql", "mysql", "select seq n, md5(seq) md5 from mysql.seq_1_to_1000", (*lab.Lab).MariaDB},
	} {
		b.Run(c.kind, func(b *testing.B) {
			l := newLab(b)
			db, control := c.start(l), filepath.Join(l.Dir, "control")
			run(b, ssh(l, "-MNf", "-S", control, lab.Plain))
			b.Cleanup(func() { run(b, ssh(l, "-S", control, "-O", "exit", lab.Plain)) })
			command := fmt.Sprintf("%s '%s'", strings.Join(db.Shell, " "), c.query)
			agent := l.Agent("bench")
			args := lab.Args{"session_id": lab.Plain, "type": c.kind, "database": c.database, "query": c.query, "db_user": "lab", "db_host": db.Socket}
			agent.Must("db_query", args)
			var ours, theirs []time.Duration
			for range 50 {
				theirs = append(theirs, timed(func() { run(b, ssh(l, "-S", control, lab.Plain, command)) }))
				var reply lab.Message
				ours = append(ours, timed(func() { reply = agent.Start("db_query", args).Reply() }))
				if !strings.Contains(string(reply.Result), `"row_count":1000,"truncated":false`) {
					b.Fatalf("%.300s", reply.Result)
				}
			}
			b.ReportMetric(median(ours), "ms")
			b.ReportMetric(median(theirs), "ssh-ms")
			b.ReportMetric(median(ours)/median(theirs), "of-ssh")
		})
	}
}
