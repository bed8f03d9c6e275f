package sqlstore

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// A table's bound filters travel as more parameters of a lookup, which are the same for every key.

// bind returns the query with those of the table's bound filters that the server can apply, and a vector of one row for
// the value of each.
func bind(q *sqltext.Query) (*sqltext.Query, []column.Vector) {
	var predicates []schema.Predicate
	var values []column.Vector
	for _, filter := range q.Bound {
		declared := q.Column(filter.Column).Type
		spelled, isKnown := filter.Text()
		if !isKnown || !comparesAsDeclared(declared, q.Live[filter.Column]) {
			continue
		}
		vector := column.Of(declared)
		row := text.NewRow([]*schema.Column{{Type: declared}}, nil)
		row.At(0).SetDecoded(spelled)
		row.At(0).AppendTo(vector)
		if row.Err() == nil {
			predicates, values = append(predicates, filter.Predicate), append(values, vector)
		}
	}
	return q.With(predicates), values
}

// comparesAsDeclared reports whether a live column holds the very values that the job reads from it.
func comparesAsDeclared(declared schema.Type, live *sqltext.Live) bool {
	stored := schema.Of(live.Kind)
	switch {
	case declared.Kind == schema.String:
		return (live.Kind == schema.String || live.EnumSQL != "") && !live.SpellsOtherwise
	case declared.IsNumber():
		return stored.IsNumber() && !stored.IsFloat()
	}
	return declared.Kind == live.Kind || declared.Kind == schema.Timestamptz && live.Kind == schema.Timestamp
}

// withBound returns the vectors of a request for n keys, followed by each bound value n times.
func withBound(keys, bound []column.Vector, n int) []column.Vector {
	if bound == nil {
		return keys
	}
	all, firstRow := slices.Clone(keys), make([]int32, n)
	for _, value := range bound {
		repeated := value.New()
		repeated.Gather(value, firstRow)
		all = append(all, repeated)
	}
	return all
}

// startScan makes a scan of a query on a connection, and returns its reader.
func (s *store) startScan(
	ctx context.Context, scan *scan, conn Conn, q *sqltext.Query, bound []column.Vector,
) *rawrows.Scan {
	if bound == nil {
		scan.start = func() (rawrows.Rows, error) { return conn.Query(ctx, q, nil) }
		return &rawrows.Scan{Rows: scan, Table: s.table, Fields: s.fields(q, 0)}
	}
	scan.start = func() (rawrows.Rows, error) {
		parameters := &Parameters{IsScan: true}
		if err := parameters.set(s.driver, q, bound, 1); err != nil {
			return nil, err
		}
		return conn.Query(ctx, q, parameters)
	}
	const afterOrdinal = 1
	return &rawrows.Scan{Rows: scan, Table: s.table, Fields: s.fields(q, afterOrdinal)}
}
