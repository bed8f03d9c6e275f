package postgres

import (
	"bytes"
	"context"
	"encoding/hex"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// tuples makes changes of one table's messages of logical replication.
type tuples struct {
	query    *sqltext.Query
	relation uint32
	columns  []*schema.Column
	fields   []rawrows.Field
	// places has, for each vector, the place of its column in a tuple, or -1. It is nil until the server has said so.
	places []int

	changes []rawrows.Change
	bytes   int
	// count is how many changes have been handed over.
	count int64
}

func newTuples(q *sqltext.Query, relation uint32) *tuples {
	t := &tuples{query: q, relation: relation, columns: q.Read()}
	for i, c := range t.columns {
		field := rawrows.Field{Position: i}
		switch live := q.Live[c.Name]; {
		case c.Meta == schema.Change:
			field.Append = rawrows.AppendBytes
		case live == nil:
			field.Position = -1
		case c.Type.Kind == schema.Bytes && binaryReader(c, live) != nil:
			field.Append = appendBytea
		}
		t.fields = append(t.fields, field)
	}
	return t
}

func appendBytea(v column.Vector, raw []byte) error {
	decoded, err := hex.AppendDecode(nil, bytes.TrimPrefix(raw, []byte(`\x`)))
	v.(*column.Bytes).Put(value.View(decoded), err == nil)
	return err
}

func (t *tuples) isFull() bool {
	const splitBytes = 1 << 20
	return t.bytes >= splitBytes
}

// take passes over the messages of other tables.
func (t *tuples) take(message pglogrepl.Message) error {
	switch m := message.(type) {
	case *pglogrepl.RelationMessage:
		if m.RelationID == t.relation {
			return t.describe(m)
		}
	case *pglogrepl.InsertMessage:
		if m.RelationID == t.relation {
			t.add(t.rowOf(change.Version, change.Exact, m.Tuple, nil))
		}
	case *pglogrepl.UpdateMessage:
		if m.RelationID == t.relation {
			t.update(m.OldTuple, m.NewTuple)
		}
	case *pglogrepl.DeleteMessage:
		if m.RelationID == t.relation {
			t.add(t.deleteOf(m.OldTuple))
		}
	case *pglogrepl.TruncateMessage:
		if slices.Contains(m.RelationIDs, t.relation) {
			t.add(t.empty(change.Record{Kind: change.Truncate}))
		}
	}
	return nil
}

func (t *tuples) describe(relation *pglogrepl.RelationMessage) error {
	t.places = slices.Repeat([]int{-1}, len(t.columns))
	for i, c := range t.columns {
		live := t.query.Live[c.Name]
		if live == nil || c.Meta != schema.Data {
			continue
		}
		t.places[i] = slices.IndexFunc(relation.Columns, func(sent *pglogrepl.RelationMessageColumn) bool {
			return sent.Name == live.Name
		})
		if t.places[i] < 0 {
			return errAltered
		}
	}
	return nil
}

func (t *tuples) isInKey(vector int) bool {
	return t.places[vector] >= 0 && slices.Contains(t.query.Key, t.columns[vector].Name)
}

// empty returns a change without values.
func (t *tuples) empty(record change.Record) rawrows.Change {
	vectors := len(t.columns)
	return rawrows.Change{
		Record: record, Values: make([][]byte, vectors), IsUnsent: slices.Repeat([]bool{true}, vectors),
	}
}

func (t *tuples) deleteOf(old *pglogrepl.TupleData) rawrows.Change {
	deletion := t.empty(change.Record{Kind: change.Delete, Flags: change.Logged | change.Exact})
	for i, place := range t.places {
		if t.isInKey(i) {
			deletion.Values[i], deletion.IsUnsent[i] = textOf(old.Columns[place]), false
		}
	}
	return deletion
}

// textOf returns a copy of a value, or nil if there is none.
func textOf(sent *pglogrepl.TupleDataColumn) []byte {
	if sent.DataType != pglogrepl.TupleDataTypeText {
		return nil
	}
	return append([]byte{}, sent.Data...)
}

// rowOf takes the large values that an update has left alone from its old row, as far as it has one.
func (t *tuples) rowOf(kind byte, flags change.Flags, row, old *pglogrepl.TupleData) rawrows.Change {
	c := t.empty(change.Record{Kind: kind})
	if flags != 0 {
		c.Record.Flags = change.Logged | flags
	}
	var unchanged []byte
	for i, place := range t.places {
		if place < 0 {
			continue
		}
		sent := row.Columns[place]
		if sent.DataType == pglogrepl.TupleDataTypeToast && old != nil && textOf(old.Columns[place]) != nil {
			sent = old.Columns[place]
		}
		c.Values[i], c.IsUnsent[i] = textOf(sent), sent.DataType == pglogrepl.TupleDataTypeToast
		if c.IsUnsent[i] {
			unchanged = change.AppendUnchanged(unchanged, i)
		}
	}
	c.Record.Unchanged = string(unchanged)
	return c
}

// update takes an old row, unless the replica identity has stayed as it was.
func (t *tuples) update(old, row *pglogrepl.TupleData) {
	updated := t.rowOf(change.Version, 0, row, old)
	if old == nil {
		t.add(updated)
		return
	}
	deletion := t.deleteOf(old)
	for i := range t.places {
		if before := deletion.Values[i]; t.isInKey(i) && (before == nil || updated.Values[i] == nil ||
			!bytes.Equal(before, updated.Values[i])) {
			updated.Record.Kind, updated.Record.Flags = change.Moved, change.Logged|change.Exact
		}
	}
	if updated.Record.Kind == change.Moved {
		t.add(deletion)
	}
	t.add(updated)
}

func (t *tuples) add(c rawrows.Change) {
	const overhead = 32
	c.IsUnsent[change.Position(t.query.Table)] = false
	t.changes = append(t.changes, c)
	for _, raw := range c.Values {
		t.bytes += overhead + len(raw)
	}
}

// convert has the server turn the values that a scan fetches in another form, such as arrays, into that form.
func (t *tuples) convert(ctx context.Context, c *conn) error {
	for i, declared := range t.columns {
		live := t.query.Live[declared.Name]
		if live == nil || declared.Meta != schema.Data {
			continue
		}
		statement := sqltext.PostgresConversion(declared, live)
		if statement == "" {
			continue
		}
		parameters := sqlstore.Parameters{
			Types: []*schema.Column{{Type: schema.Of(schema.String)}}, Texts: make([]column.Bytes, 1),
		}
		for n, each := range t.changes {
			parameters.Texts[0].Put(value.View(each.Values[i]), each.Values[i] != nil)
			parameters.Rows = append(parameters.Rows, n)
		}
		converted := c.send(ctx, statement, encodeArrays(nil, &parameters), []int16{binaryFormat}, nil)
		for n := 0; n < len(t.changes) && converted.result != nil && converted.result.NextRow(); n++ {
			t.changes[n].Values[i] = bytes.Clone(converted.result.Values()[0])
		}
		if err := converted.Close(); err != nil {
			return err
		}
	}
	return nil
}

// split hands the changes over.
func (t *tuples) split() flow.Split {
	s := &rawrows.Changes{Table: t.query.Table, Fields: t.fields, First: t.count + 1, All: t.changes}
	t.count += s.Count()
	t.changes, t.bytes = nil, 0
	return s
}
