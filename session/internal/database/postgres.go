package database

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// blankConfig owes nothing to this machine. pgconn takes only a config that it has parsed, and parsing
// reads the PG variables, some of which no setting overrides. So they are away for that moment; the
// hub's children get an environment that was copied before.
var blankConfig = sync.OnceValues(func() (*pgconn.Config, error) {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PG") {
			os.Unsetenv(name)
			defer os.Setenv(name, value)
		}
	}
	return pgconn.ParseConfig("host=server user=none password=none sslmode=disable sslrootcert='' sslcert='' sslkey='' application_name=tandem client_encoding=UTF8")
})

type postgres struct{ conn *pgconn.PgConn }

func openPostgres(ctx context.Context, w *wire, r route, database string) (client, error) {
	config, err := blankConfig()
	if err != nil {
		return nil, err
	}
	config = config.Copy()
	config.User, config.Password, config.Database, config.MaxProtocolMessageBodyLen = r.user, r.password, database, maxRowBytes
	config.DialFunc = w.DialContext
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	if config.TLSConfig = r.encryption(); config.TLSConfig != nil {
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port}}
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if said, ok := errors.AsType[*pgconn.PgError](err); ok && (strings.HasPrefix(said.Code, "28") || said.Code == "42501") {
		return nil, fmt.Errorf("%w: %s", ErrLogin, said.Message)
	} else if ok {
		return nil, fmt.Errorf("%w: %w", ErrFailed, postgresError(said))
	} else if err != nil {
		// Its text has the made-up address before the cause of each try.
		tries := strings.Split(err.Error(), "(server): ")
		return nil, errors.New(tries[len(tries)-1])
	}
	return postgres{conn}, nil
}

func postgresError(err error) error {
	said, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	text := fmt.Sprintf("%s (SQLSTATE %s)", said.Message, said.Code)
	if said.Position > 0 {
		text += fmt.Sprint(" at character ", said.Position)
	}
	return errors.New(strings.TrimSpace(strings.Join([]string{text, said.Detail, said.Hint}, " ")))
}

// The transaction is never committed. Once it has made a query, nothing can make it writable.
const postgresBegin = `BEGIN READ ONLY; SET LOCAL standard_conforming_strings = on;
SET LOCAL DateStyle = ISO; SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 3;
SELECT pg_catalog.set_config('statement_timeout',
	least(nullif(extract(epoch FROM pg_catalog.current_setting('statement_timeout')::interval), 0) * 1000, %d)::int::text, true)`

func (p postgres) run(ctx context.Context, q Query, limit time.Duration, out *collector) error {
	if err := p.conn.Exec(ctx, fmt.Sprintf(postgresBegin, max(limit.Milliseconds(), 1))).Close(); err != nil {
		return postgresError(err)
	}
	// The extended protocol takes one statement and no more.
	statement, err := p.conn.Prepare(ctx, "", q.sql, nil)
	if err != nil {
		return postgresError(err)
	} else if len(statement.ParamOIDs) > 0 {
		return errors.New("it has parameters, which cannot be given; write their values in")
	}
	types, err := p.types(ctx, statement.Fields)
	if err != nil {
		return postgresError(err)
	}
	row := make(object, len(statement.Fields))
	for i, f := range statement.Fields {
		row[i] = field{f.Name, types[f.DataTypeOID].String()}
	}
	out.describe(row)
	rows := p.conn.ExecParams(ctx, q.sql, nil, nil, nil, nil)
	for rows.NextRow() {
		if len(rows.Values()) != len(row) {
			return errors.New("its columns changed while it ran; try again")
		}
		for i, text := range rows.Values() {
			if row[i].value = nil; text != nil {
				row[i].value = types[statement.Fields[i].DataTypeOID].value(string(text))
			}
		}
		if !out.add(row) {
			return nil
		}
	}
	_, err = rows.Close()
	if _, over := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); over {
		out.oversized()
		return nil
	}
	return postgresError(err)
}

func (p postgres) abort(ctx context.Context) { _ = p.conn.CancelRequest(ctx) }

func (p postgres) close(ctx context.Context) { _ = p.conn.Close(ctx) }

// postgresType is a type, or with a delimiter an array of it.
type postgresType struct{ name, delimiter string }

const postgresTypes = `SELECT t.oid, coalesce(e.typname, t.typname), e.typdelim FROM pg_catalog.pg_type t
LEFT JOIN pg_catalog.pg_type e ON e.oid = t.typelem AND e.typarray = t.oid WHERE t.oid IN (0%s)`

func (p postgres) types(ctx context.Context, fields []pgconn.FieldDescription) (map[uint32]postgresType, error) {
	var oids strings.Builder
	for _, f := range fields {
		fmt.Fprint(&oids, ",", f.DataTypeOID)
	}
	result := p.conn.ExecParams(ctx, fmt.Sprintf(postgresTypes, &oids), nil, nil, nil, nil).Read()
	types := map[uint32]postgresType{}
	for _, row := range result.Rows {
		if len(row) == 3 {
			oid, _ := strconv.ParseUint(string(row[0]), 10, 32)
			types[uint32(oid)] = postgresType{string(row[1]), string(row[2])}
		}
	}
	return types, result.Err
}

func (t postgresType) String() string {
	if t.delimiter != "" {
		return t.name + "[]"
	}
	return t.name
}

func (t postgresType) value(text string) value {
	if t.delimiter != "" && len(text) <= maxDocument {
		if items, rest, ok := t.array(text, 0); ok && rest == "" {
			return items
		}
	}
	switch t.String() {
	case "bool":
		return text == "t"
	case "int2", "int4", "int8", "oid", "float4", "float8", "numeric":
		return numberOf(text)
	case "json", "jsonb":
		return documentOf([]byte(text), numberOf)
	case "timestamp", "timestamptz":
		return timestampOf(text)
	case "bytea":
		if raw, err := hex.DecodeString(strings.TrimPrefix(text, `\x`)); err == nil {
			return binary(raw)
		}
	}
	return text
}

// array reads the array at the start of text. One with bounds of its own is not read, to keep those.
func (t postgresType) array(text string, depth int) (items list, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(text, "{"); !ok || depth > maxDepth {
		return nil, "", false
	}
	if rest, ok = strings.CutPrefix(rest, "}"); ok {
		return list{}, rest, true
	}
	for more := true; more; rest, more = strings.CutPrefix(rest, t.delimiter) {
		var item value
		if strings.HasPrefix(rest, "{") {
			item, rest, ok = t.array(rest, depth+1)
		} else {
			item, rest, ok = t.element(rest)
		}
		if !ok {
			return nil, "", false
		}
		items = append(items, item)
	}
	rest, ok = strings.CutPrefix(rest, "}")
	return items, rest, ok
}

func (t postgresType) element(text string) (item value, rest string, ok bool) {
	scalar := postgresType{name: t.name}
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text, t.delimiter+"}")
		if end > 0 && text[:end] != "NULL" {
			item = scalar.value(text[:end])
		}
		return item, text[max(end, 0):], end > 0
	}
	var body []byte
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return scalar.value(string(body)), text[i+1:], true
		} else if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		body = append(body, text[i])
	}
	return nil, "", false
}
