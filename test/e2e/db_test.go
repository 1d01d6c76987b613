package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"tandem/test/lab"
)

const (
	// dbHost is a login whose environment names the lab's server, so that no query looks in the usual places.
	dbHost = "plain-db"
	// dbPassword has what a connection string or a shell would trip over.
	dbPassword = `s3cr3t @:/"#$x-Zq`
)

// querier calls db_query on one server.
type querier struct {
	t     *testing.T
	l     *lab.Lab
	agent *lab.Agent
	usual lab.Args
}

// newQuerier starts an agent whose hub has settings of its own that no query may use.
func newQuerier(t *testing.T, l *lab.Lab, loginEnv string, usual lab.Args) querier {
	t.Helper()
	l.AddHost(l.OtherServer("AcceptEnv PG* MYSQL*").EntryWith(dbHost, "IdentityFile "+l.Server.Key, "SetEnv "+loginEnv))
	l.Env = append(l.Env, "PGSERVICE=none", "PGHOST="+l.Home, "PGUSER=operator", "PGPASSWORD="+dbPassword, "PGSSLMODE=wrong", "PGTZ=Asia/Tokyo",
		"MYSQL_PWD="+dbPassword, "MONGODB_LOG_ALL=debug", "MONGODB_LOG_PATH="+filepath.Join(l.Home, "mongodb.log"))
	l.Write(filepath.Join(l.Home, ".pgpass"), "*:*:*:*:"+strings.ReplaceAll(dbPassword, ":", `\:`))
	l.Write(filepath.Join(l.Home, ".my.cnf"), "[client]\npassword='"+dbPassword+"'")
	usual["session_id"] = dbHost
	return querier{t, l, l.Agent("claude"), usual}
}

func (q querier) run(name string, test func(*testing.T, querier)) {
	q.t.Run(name, func(t *testing.T) { test(t, querier{t, q.l.For(t), q.agent.For(t), q.usual}) })
}

func (q querier) with(more lab.Args) querier {
	q.usual = maps.Clone(q.usual)
	maps.Copy(q.usual, more)
	return q
}

func (q querier) start(query string) lab.Pending {
	q.t.Helper()
	return q.agent.Start("db_query", q.with(lab.Args{"query": query}).usual)
}

func (q querier) call(query string) lab.Result {
	q.t.Helper()
	return q.start(query).Result()
}

type queried struct {
	Columns   json.RawMessage
	Rows      []json.RawMessage
	RowCount  int `json:"row_count"`
	Truncated bool
	Message   string
}

func (q querier) must(query string) (result queried) {
	q.t.Helper()
	r := q.call(query)
	if err := json.Unmarshal([]byte(r.JSON), &result); err != nil || r.IsError || result.Rows == nil || result.RowCount != len(result.Rows) || len(r.JSON) > 66<<10 {
		q.t.Fatalf("%.300s: %v in %d bytes (%v)", query, r, len(r.JSON), err)
	}
	return result
}

// want checks all the rows of a query, as the very text that the agent gets.
func (q querier) want(query, rows string) {
	q.t.Helper()
	result := q.must(query)
	if got := fmt.Sprintf("%s", result.Rows); got != "["+rows+"]" || result.Truncated {
		q.t.Errorf("%.300s\n got %.2000s, truncated %t\nwant [%s]", query, got, result.Truncated, rows)
	}
}

func (q querier) wantCut(query string, least, most int, why string) queried {
	q.t.Helper()
	result := q.must(query)
	if !result.Truncated || result.RowCount < least || result.RowCount > most || !strings.Contains(result.Message, why) {
		q.t.Fatalf("%s: %d rows, truncated %t: %s", query, result.RowCount, result.Truncated, result.Message)
	}
	return result
}

func (q querier) wantRefused(queries ...string) {
	q.t.Helper()
	for _, query := range queries {
		if r := q.call(query); r.Code != "command_rejected" || r.Rule != "read-only-query" {
			q.t.Errorf("%q is not refused: %v", query, r)
		}
	}
}

// wantEnded checks that a slow query leaves the server at a timeout, a cancel, and its agent's end. Its own
// timeout there is longer than a test waits.
func (q querier) wantEnded(slow string, running func() bool) {
	q.t.Helper()
	gone := func() bool { return !running() }
	wantFailure(q.t, q.with(lab.Args{"timeout_ms": 700}).call(slow), "query_timeout", "700ms")
	lab.Eventually(q.t, "the query to end at its timeout", gone)

	q = q.with(lab.Args{"timeout_ms": 120000})
	call := q.start(slow)
	lab.Eventually(q.t, "the query to run", running)
	call.Cancel()
	lab.Eventually(q.t, "the query to end at a cancel", gone)

	q.agent = q.l.Agent("leaving")
	q.start(slow)
	lab.Eventually(q.t, "the query to run", running)
	q.agent.Close()
	lab.Eventually(q.t, "the query to end with its agent", gone)
}

// wantNoPassword looks in all that the hub has written.
func (q querier) wantNoPassword() {
	q.t.Helper()
	files, _ := filepath.Glob(filepath.Join(q.l.Hub, "*"))
	var all strings.Builder
	for _, file := range files {
		all.WriteString(q.l.Read(file))
	}
	wantText(q.t, all.String(), `"tool":"db_query"`)
	wantNoText(q.t, all.String(), "s3cr3t")
}

// manyRefusals lets a test try more than would lock an agent.
const manyRefusals = "abuse_limit = 0"

func TestQueryArguments(t *testing.T) {
	l := newLab(t, "")
	q := querier{t, l, l.Agent("claude"), lab.Args{"session_id": lab.Plain, "database": "shop", "db_host": "127.0.0.1", "db_port": l.FreePort()}}
	l.AddHost(l.OtherServer("AllowTcpForwarding no").Entry("shut"))
	for kind, query := range map[string]string{"postgresql": "select 1", "mysql": "select 1", "mongodb": `{"operation": "listCollections"}`} {
		q := q.with(lab.Args{"type": kind})
		wantFailure(t, q.call(query), "connect_failed", fmt.Sprint("127.0.0.1:", q.usual["db_port"]), "refused")
		wantFailure(t, q.with(lab.Args{"session_id": "shut"}).call(query), "connect_failed", "prohibited", "forwarding")
		// The lab's sshd is a server of another kind. A driver finds that out, or waits for more.
		wantText(t, q.with(lab.Args{"db_port": l.Server.Port, "timeout_ms": 1000}).call(query).Error, "db_host", "db_port")
	}
	q = q.with(lab.Args{"type": "postgres"})
	wantFailure(t, q.with(lab.Args{"session_id": "none"}).call("select 1"), "unknown_session", lab.Plain)
	for name, value := range map[string]any{
		"type": "oracle", "db_port": 70000, "timeout_ms": 120001, "database": "a\x00options", "db_user": "a\nb", "db_password": "[REDACTED:01234567]",
	} {
		wantFailure(t, q.with(lab.Args{name: value}).call("select 1"), "invalid_arguments", name)
	}
	wantFailure(t, q.call("-- nothing"), "invalid_arguments", "empty")
	wantFailure(t, q.call("select 'a"), "invalid_arguments", "left open")
	wantFailure(t, q.call("select "+strings.Repeat("1", 70000)), "invalid_arguments", "at most")
}
