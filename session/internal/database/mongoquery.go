package database

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"tandem/session/risk/verdict"
)

// mongoQuery is an operation and its arguments, as an agent writes them.
type mongoQuery struct {
	Operation  string   `bson:"operation"`
	Filter     bson.D   `bson:"filter"`
	Projection bson.D   `bson:"projection"`
	Sort       bson.D   `bson:"sort"`
	Skip       int64    `bson:"skip"`
	Limit      int64    `bson:"limit"`
	Pipeline   []bson.D `bson:"pipeline"`
	Field      string   `bson:"field"`
	collection string
	// bare says that it came as a filter alone.
	bare bool
}

var (
	// mongoOperations has the arguments of each operation.
	mongoOperations = map[string][]string{
		"find":                   {"filter", "projection", "sort", "skip", "limit"},
		"aggregate":              {"pipeline", "limit"},
		"countDocuments":         {"filter", "skip", "limit"},
		"estimatedDocumentCount": {},
		"distinct":               {"field", "filter"},
		"listCollections":        {"filter"},
	}
	mongoWrites  = verdict.Words(`$out $merge`)
	mongoScripts = verdict.Words(`$where $function $accumulator`)
	mongoSecrets = verdict.Words(`system.users system.keys`)
)

func checkMongo(text, collection string) (Query, error) {
	// The driver's parser stops at the end of the first value.
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return Query{}, invalid("it is not JSON (%v); quote every key, and write ObjectId(…) as {\"$oid\": …}", err)
	} else if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return Query{}, invalid(`it must be a filter, or an object such as {"operation": "aggregate", "pipeline": […]}`)
	}
	var whole bson.D
	if err := bson.UnmarshalExtJSON([]byte(text), false, &whole); err != nil {
		return Query{}, invalid("it is not Extended JSON: %.300s", err.Error())
	}
	q := Query{mongo: mongoQuery{Operation: "find", Filter: whole, bare: true}}
	if err := q.inspect(bson.A{collection, whole}); err != nil {
		return Query{}, err
	}
	if slices.ContainsFunc(whole, func(e bson.E) bool { return e.Key == "operation" }) {
		q.mongo = mongoQuery{}
		if err := q.mongo.read(whole); err != nil {
			return Query{}, err
		}
	}
	if q.mongo.collection = collection; collection == "" && q.mongo.Operation != "listCollections" {
		return Query{}, invalid(`%s needs the parameter collection; {"operation": "listCollections"} lists them`, q.mongo.Operation)
	}
	return q, nil
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// inspect looks at every depth for what writes, runs code or reads secrets.
func (q *Query) inspect(v any) error {
	switch v := v.(type) {
	case bson.JavaScript, bson.CodeWithScope:
		return fmt.Errorf("%w: $code is JavaScript for the server", ErrRefused)
	case string:
		if mongoSecrets[v] {
			q.Verdict = verdict.Secret
		}
	case bson.A:
		for _, item := range v {
			if err := q.inspect(item); err != nil {
				return err
			}
		}
	case bson.D:
		for _, e := range v {
			if mongoWrites[e.Key] {
				return fmt.Errorf("%w: %s writes to a collection", ErrRefused, e.Key)
			} else if mongoScripts[e.Key] {
				return fmt.Errorf("%w: %s runs JavaScript on the server", ErrRefused, e.Key)
			} else if err := q.inspect(e.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *mongoQuery) read(whole bson.D) error {
	raw, err := bson.Marshal(whole)
	if err != nil {
		return invalid("%.300s", err.Error())
	}
	operation, _ := bson.Raw(raw).Lookup("operation").StringValueOK()
	takes, known := mongoOperations[operation]
	if !known {
		return fmt.Errorf(`%w: operation must be one of %s; to match a field of that name, put it in {"operation": "find", "filter": …}`,
			ErrRefused, strings.Join(slices.Sorted(maps.Keys(mongoOperations)), ", "))
	}
	seen := verdict.Set{}
	for _, e := range whole {
		if seen[e.Key] {
			return invalid("it has %s twice", e.Key)
		} else if seen[e.Key] = true; e.Key != "operation" && !slices.Contains(takes, e.Key) {
			return invalid("%s takes [%s], and not %.60q", operation, strings.Join(takes, ", "), e.Key)
		}
	}
	switch err := bson.Unmarshal(raw, m); {
	case err != nil:
		return invalid("%.300s", err.Error())
	case m.Limit < 0 || m.Skip < 0:
		return invalid("limit and skip must not be negative")
	case operation == "distinct" && m.Field == "":
		return invalid("distinct needs a field")
	case operation == "aggregate" && m.Pipeline == nil:
		return invalid("aggregate needs a pipeline")
	}
	return nil
}

// command is the query as the server takes it.
func (m mongoQuery) command() bson.D {
	filter, pipeline := append(bson.D{}, m.Filter...), append([]bson.D{}, m.Pipeline...)
	switch m.Operation {
	case "listCollections":
		return bson.D{{Key: "listCollections", Value: 1}, {Key: "filter", Value: filter}}
	case "estimatedDocumentCount":
		return bson.D{{Key: "count", Value: m.collection}}
	case "distinct":
		return bson.D{{Key: "distinct", Value: m.collection}, {Key: "key", Value: m.Field}, {Key: "query", Value: filter}}
	case "find":
		// One more than the cap shows whether there are more, and lets the server sort only so many.
		limit := int64(maxRows + 1)
		if m.Limit > 0 {
			limit = min(limit, m.Limit)
		}
		return bson.D{
			{Key: "find", Value: m.collection}, {Key: "filter", Value: filter}, {Key: "projection", Value: append(bson.D{}, m.Projection...)},
			{Key: "sort", Value: append(bson.D{}, m.Sort...)}, {Key: "skip", Value: m.Skip}, {Key: "limit", Value: limit},
		}
	}
	stage := func(wanted bool, name string, argument any) {
		if wanted {
			pipeline = append(pipeline, bson.D{{Key: name, Value: argument}})
		}
	}
	counts := m.Operation == "countDocuments"
	stage(counts, "$match", filter)
	stage(m.Skip > 0, "$skip", m.Skip)
	stage(m.Limit > 0, "$limit", m.Limit)
	stage(counts, "$count", "count")
	return bson.D{{Key: "aggregate", Value: m.collection}, {Key: "pipeline", Value: pipeline}, {Key: "cursor", Value: bson.D{}}}
}
