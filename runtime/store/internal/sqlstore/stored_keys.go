package sqlstore

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

// keyRecorder is a connection that records how each row spells the columns of its key that are kept as text. An update
// must name a row as it is stored, which need not be how the job would write its key.
type keyRecorder struct {
	Conn
	*rawrows.Recorder
	parts []textKeyPart
	// picked is the scratch space of record.
	picked [][]byte
}

// textKeyPart is a column of the key that is kept as text, by its place in the key and in a fetched row.
type textKeyPart struct{ inKey, inRow int }

func newKeyRecorder(conn Conn, q *sqltext.Query) *keyRecorder {
	var parts []textKeyPart
	for i, name := range q.Key {
		c := q.Column(name)
		if !q.Live[name].KeepsAsText(c.Type) {
			continue
		}
		part := textKeyPart{inKey: i, inRow: slices.Index(q.Fetched(), c)}
		if q.Predicates != nil {
			part.inRow++ // The rows of a lookup start with their ordinal.
		}
		parts = append(parts, part)
	}
	return &keyRecorder{
		Conn: conn, Recorder: rawrows.NewRecorder(len(parts)), parts: parts, picked: make([][]byte, len(parts)),
	}
}

func (r *keyRecorder) Query(ctx context.Context, q *sqltext.Query, parameters *Parameters) (rawrows.Rows, error) {
	if parameters != nil && !parameters.IsScan {
		r.StartRequest()
	}
	rows, err := r.Conn.Query(ctx, q, parameters)
	if err != nil || r.parts == nil {
		return rows, err
	}
	return rawrows.Observed(rows, r.record), nil
}

func (r *keyRecorder) record(values [][]byte) {
	for n, part := range r.parts {
		r.picked[n] = values[part.inRow]
	}
	r.Add(r.picked...)
}

// storedKeys returns the keys of some edits, with the stored text in place of each part that is kept as text.
func (r *keyRecorder) storedKeys(edits *rowedit.Edits) []column.Vector {
	keys := slices.Clone(edits.Keys)
	for n, part := range r.parts {
		texts := new(column.Bytes)
		for _, position := range edits.Positions {
			texts.Append(r.At(position, n))
		}
		keys[part.inKey] = texts
	}
	return keys
}
