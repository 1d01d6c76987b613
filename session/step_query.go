package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"tandem/session/internal/database"
	"tandem/session/policy"
	"tandem/session/redact"
	"tandem/session/risk"
)

// The codes of a query that the database failed, and of one that took too long.
const (
	CodeQueryFailed  Code = "query_failed"
	CodeQueryTimeout Code = "query_timeout"
)

type (
	// Database is a database and the way in to it from a host.
	Database = database.Target
	// DatabaseKind is postgres, mysql or mongodb.
	DatabaseKind = database.Kind
	// QueryRows is a query's result, with its secrets masked.
	QueryRows = database.Rows
	// QueryColumn describes one of its columns.
	QueryColumn = database.Column
)

// Query is the step of reading from a database that a host can reach.
type Query struct {
	// Session is a pane's id, or an alias. No pane is opened.
	Session          string
	Database         Database
	Text, Collection string
	Timeout          time.Duration

	call database.Call
}

func (s *Query) prepare(ctx context.Context, p *Permit) ([]claim, error) {
	target, err := p.agent.routeTo(s.Session)
	if err := cmp.Or(err, s.check()); err != nil {
		return nil, err
	}
	alias, heading := target.Alias, s.heading()
	text := heading + s.Text
	if err := cmp.Or(p.about(subject{host: alias, text: text, acts: true}), p.agent.barred()); err != nil {
		return nil, err
	}
	q, err := database.Check(s.Database.Kind, s.Text, s.Collection)
	if err != nil {
		p.class, p.decidedBy = risk.Risky, "policy"
		return nil, explainQuery(err)
	}
	class := risk.Class(q.Verdict.Class)
	c := claim{host: alias, text: text, judgement: risk.Judgement{Class: class, Parts: []risk.Part{{
		Text: s.Text, Start: len(heading), End: len(text), Line: 1, Class: class, Reason: q.Verdict.Reason, Rule: q.Verdict.Rule, Simple: true,
	}}}}
	// What is refused costs no login.
	if _, err := p.judge(c); err != nil {
		return nil, err
	}
	link, err := p.link(ctx, target)
	s.call = database.Call{
		Target: s.Database, Query: q, Link: link, NoShell: p.hub.rules.Config().Host(alias).Raw, Timeout: s.Timeout, Mask: p.agent.masker(alias),
	}
	return []claim{c}, err
}

func (s *Query) check() error {
	d := s.Database
	if len(s.Text) > risk.MaxBytes {
		return Errorf(CodeInvalidArguments, "query must be at most %d bytes, and is %d", risk.MaxBytes, len(s.Text))
	}
	if placeholder, found := redact.Placeholder(d.Password); found {
		return Errorf(CodeInvalidArguments, "db_password: %s stands for a secret that was masked, and is not its value; leave it out to use the login's own ~/.pgpass or ~/.my.cnf", placeholder)
	}
	// In a login's packet a NUL would start another setting.
	if strings.Contains(d.Password, "\x00") {
		return Errorf(CodeInvalidArguments, "db_password must not hold a NUL")
	}
	for _, given := range [][2]string{{"database", d.Database}, {"db_user", d.User}, {"db_host", d.Host}, {"collection", s.Collection}} {
		if len(given[1]) > 255 || strings.ContainsFunc(given[1], func(r rune) bool { return r < ' ' }) {
			return Errorf(CodeInvalidArguments, "%s must be a name of at most 255 bytes, with no control character", given[0])
		}
	}
	return nil
}

// heading says for the operator where a query goes, as in "postgres app@db-1:5433/shop: ".
func (s *Query) heading() string {
	d := s.Database
	place := d.Host
	if d.Port != 0 {
		place = fmt.Sprint(place, ":", d.Port)
	}
	if d.User != "" {
		place = d.User + "@" + place
	}
	if place != "" {
		place += "/"
	}
	if place += d.Database; d.Kind == database.MongoDB && s.Collection != "" {
		place += "." + s.Collection
	}
	return fmt.Sprintf("%s %s: ", d.Kind, place)
}

// Query runs the query. At its timeout, or the end of ctx, it is ended on the server.
func (p *Permit) Query(ctx context.Context, s *Query) (QueryRows, error) {
	if err := cmp.Or(p.take(s), p.agent.barred()); err != nil {
		return QueryRows{}, err
	}
	if err := p.begin(); err != nil {
		return QueryRows{}, err
	}
	rows, err := s.call.Run(ctx)
	if err != nil {
		return QueryRows{}, explainQuery(err)
	}
	if p.outcome = fmt.Sprint(len(rows.Rows), " rows"); rows.Cut != "" {
		p.outcome += ", cut"
	} else if len(rows.Rows) == 1 {
		p.outcome = "1 row"
	}
	return rows, nil
}

func explainQuery(err error) error {
	switch {
	case errors.Is(err, ErrCancelled):
		return Errorf(CodeCancelled, "the agent cancelled the query")
	case errors.Is(err, database.ErrRefused):
		return &Error{
			Code: CodeCommandRejected, Line: 1, Kind: string(policy.BuiltinDeny), Rule: "read-only-query",
			Message: fmt.Sprintf("%v. Nothing was sent. What this tool does not take belongs in the database's own shell in a pane, where the gate judges it", err),
		}
	}
	for cause, code := range map[error]Code{
		database.ErrInvalid: CodeInvalidArguments, database.ErrLogin: CodeAuthFailed, database.ErrUnreachable: CodeConnectFailed,
		database.ErrTimeout: CodeQueryTimeout, database.ErrFailed: CodeQueryFailed,
	} {
		if errors.Is(err, cause) {
			return Errorf(code, "%v", err)
		}
	}
	return err
}
