package table

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// columns is a table's struct, as it would be generated. Only a change log has records.
type columns struct {
	key, value, records column.Bytes
	time                column.Fixed[int64]
	isLog               bool
}

func (c *columns) Vectors() []column.Vector {
	if c.isLog {
		return []column.Vector{&c.key, &c.value, &c.time, &c.records}
	}
	return []column.Vector{&c.key, &c.value, &c.time}
}

func (c *columns) Pack(dst []byte, row int) []byte { return column.Pack(dst, c.Vectors(), row) }
func (c *columns) Unpack(src []byte) []byte        { return column.Unpack(c.Vectors(), src) }

// row is one change. An empty key and an empty value are NULL, and delete_when is true of the value "gone".
type row struct {
	key, value string
	time       int64
	record     change.Record
}

func addKey(keys *key.Batch, k string) {
	if k == "" {
		keys.Null()
	} else {
		keys.End(key.AppendString(keys.Begin(), k))
	}
}

// define returns a table whose times are in milliseconds.
func define(isLog bool) Definition {
	text := schema.Of(schema.String)
	table := &schema.Table{Name: "t", Time: "time", Key: []string{"key"}, Columns: []schema.Column{
		{Name: "key", Type: text}, {Name: "value", Type: text}, {Name: "time", Type: schema.TimestampOf(3)},
	}}
	if isLog {
		table.Columns = append(table.Columns, schema.Column{Name: "(change)", Type: text, Meta: schema.Change})
	}
	return Definition{
		Schema: table,
		NewSet: func() column.Set { return &columns{isLog: isLog} },
		Keyings: []Keying{func(rows column.Set, b *flow.Batch, keys *key.Batch) {
			for n := range b.Len {
				addKey(keys, rows.(*columns).key.At(n))
			}
		}},
		DeleteWhen: func(rows column.Set, b *flow.Batch, deleted []int32) []int32 {
			for n := range b.Len {
				c := rows.(*columns)
				isDelete := c.records.Len() > 0 && change.Parse(c.records.At(n)).Kind == change.Delete
				switch value := c.value.At(n); {
				case value == "gone":
					deleted = append(deleted, int32(n))
				case value == "bad" || value == "" && isLog && !isDelete: // as a cast fails on a placeholder
					b.Reject(n, flow.Expression, errors.New("delete_when has failed"))
				}
			}
			return deleted
		},
	}
}

func wholeOf(d Definition, rows []row) Whole {
	c := d.NewSet().(*columns)
	for _, r := range rows {
		c.key.Put(r.key, r.key != "")
		c.value.Put(r.value, r.value != "")
		c.time.Append(r.time)
		c.records.Append(string(r.record.Append(nil)))
	}
	b := &flow.Batch{Columns: c.Vectors()}
	b.Number(len(rows))
	return Whole{
		Definition: d, Columns: c, Batch: b, Partitions: []int{len(rows)},
		Locate: func(row int64) string { return fmt.Sprint(row) },
	}
}

// fed is a table that a test applies changes to.
type fed struct {
	*Table
	partition change.Partition
	applied   int
}

func newFed(isLog bool, spill Spill, awaitSnapshots func() error) *fed {
	return newFedOf(define(isLog), spill, awaitSnapshots)
}

func newFedOf(definition Definition, spill Spill, awaitSnapshots func() error) *fed {
	return &fed{Table: New(definition, Storage{
		Number: 1, Spill: spill, AwaitSnapshots: awaitSnapshots,
		PackerOf: func(rows column.Set) Packer { return rows.(*columns) },
	})}
}

func (f *fed) apply(rows ...row) error {
	w := wholeOf(f.definition, rows)
	if err := w.KeyStage(w.Columns)(context.Background(), w.Batch, func() error { return nil }); err != nil {
		return err
	}
	if err := FirstReject(w.Batch, func(row int64) string { return fmt.Sprint(int64(f.applied) + row) }); err != nil {
		return err
	}
	changes := &flow.Rows{Vectors: w.Batch.Columns, Len: len(rows), Keys: w.Batch.Keys}
	for range rows {
		changes.Positions = append(changes.Positions, int64(f.applied))
		f.applied++
	}
	_, err := f.Apply(Changes{
		Rows: changes, To: len(rows), Times: w.Columns.(*columns).time.Values, Partition: &f.partition,
	}, ticks.Beginning)
	return err
}

// valuesAt returns the value that each of some keys has at its time. A miss is "-", and NULL is empty.
func valuesAt(t *testing.T, f *Finder, s *Snapshot, asked []row) (values []string) {
	t.Helper()
	var keys key.Batch
	var times []int64
	for _, r := range asked {
		addKey(&keys, r.key)
		times = append(times, r.time)
	}
	found, err := f.Find(s, &keys, times)
	if err != nil {
		t.Error(err)
		return nil
	}
	if found.Guard != nil {
		found.Guard.Lock()
		defer found.Guard.Unlock()
	}
	var gathered column.Bytes
	gathered.Gather(&found.Columns.(*columns).value, found.Rows)
	for n, row := range found.Rows {
		if row < 0 {
			values = append(values, "-")
		} else {
			values = append(values, strings.Clone(gathered.At(n)))
		}
	}
	return values
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
