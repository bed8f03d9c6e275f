package sqlstore

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// keyRecorder is a connection that remembers how the rows of one request or split spell their keys, where those are
// kept as text. An update must name each row as it is stored, which need not be as the job would write its key.
type keyRecorder struct {
	Conn
	parts []*recordedPart
	// first is the position of the first row that is remembered, and rows how many there are.
	first, rows int64
}

// recordedPart is a column of the key that is kept as text.
type recordedPart struct {
	inKey, inRow int
	texts        column.Bytes
}

func newKeyRecorder(conn Conn, q *sqltext.Query) *keyRecorder {
	r := &keyRecorder{Conn: conn}
	for i, name := range q.Key {
		c := q.Column(name)
		if !q.Live[name].KeepsAsText(c.Type) {
			continue
		}
		part := &recordedPart{inKey: i, inRow: slices.Index(q.Fetched(), c)}
		if q.Predicates != nil {
			part.inRow++ // The rows of a lookup start with their ordinal.
		}
		r.parts = append(r.parts, part)
	}
	return r
}

func (r *keyRecorder) restart(first int64) {
	r.first, r.rows = first, 0
	for _, part := range r.parts {
		part.texts.Reset()
	}
}

func (r *keyRecorder) Query(ctx context.Context, q *sqltext.Query, parameters *Parameters) (rawrows.Rows, error) {
	if parameters != nil {
		r.restart(0)
	}
	rows, err := r.Conn.Query(ctx, q, parameters)
	if err != nil || r.parts == nil {
		return rows, err
	}
	return recordedRows{rows, r}, nil
}

// storedKeys returns the keys of some edits, with the stored text in place of each part that is kept as text.
func (r *keyRecorder) storedKeys(edits *flow.Edits) []column.Vector {
	keys := slices.Clone(edits.Keys)
	for _, part := range r.parts {
		texts := new(column.Bytes)
		for _, position := range edits.Positions {
			texts.Append(part.texts.At(int(position - r.first)))
		}
		keys[part.inKey] = texts
	}
	return keys
}

type recordedRows struct {
	rawrows.Rows
	recorder *keyRecorder
}

func (r recordedRows) Next() ([][]byte, error) {
	values, err := r.Rows.Next()
	if err != nil {
		return nil, err
	}
	r.recorder.rows++
	for _, part := range r.recorder.parts {
		part.texts.Append(value.View(values[part.inRow]))
	}
	return values, nil
}

// recordedReading has a recorder forget each split of a scan when the next is wanted. Its positions count from 1.
type recordedReading struct {
	flow.Reader
	recorder *keyRecorder
}

func (r recordedReading) Next(ctx context.Context) (flow.Split, error) {
	r.recorder.restart(max(r.recorder.first, 1) + r.recorder.rows)
	return r.Reader.Next(ctx)
}
