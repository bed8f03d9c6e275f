package table

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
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

func batchOf(d Definition, rows []row) (*columns, *flow.Batch) {
	c := d.NewSet().(*columns)
	for _, r := range rows {
		c.key.Put(r.key, r.key != "")
		c.value.Put(r.value, r.value != "")
		c.time.Append(r.time)
		c.records.Append(string(r.record.Append(nil)))
	}
	b := &flow.Batch{Columns: c.Vectors()}
	b.Number(len(rows))
	return c, b
}

// firstReject returns the error for the first row on which an expression has failed, after some others.
func firstReject(b *flow.Batch, before int) error {
	for _, reject := range b.Tally.Rejects {
		return flow.BadRow(fmt.Sprint(int64(before)+reject.Position), reject.Message)
	}
	return nil
}

// load reads rows whole. Its arena may be nil.
func load(d Definition, rows []row, in *arena.Arena) (*Snapshot, error) {
	c, b := batchOf(d, rows)
	w := Whole{
		Definition: d, Columns: c, Keys: new(key.Batch), IsDeleted: make([]bool, len(rows)), Arena: in,
		Partitions: []int{len(rows)}, Locate: func(row int64) string { return fmt.Sprint(row) },
	}
	d.Keyings[0](c, b, w.Keys)
	for _, row := range d.FindDeletes(c, b, new(flow.Batch), nil) {
		w.IsDeleted[row] = true
	}
	if err := firstReject(b, 0); err != nil {
		return nil, err
	}
	return Load(w)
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
	c, b := batchOf(f.definition, rows)
	if err := f.definition.KeyStage(c)(context.Background(), b, func() error { return nil }); err != nil {
		return err
	}
	if err := firstReject(b, f.applied); err != nil {
		return err
	}
	changes := &flow.Rows{Vectors: b.Columns, Len: len(rows), Keys: b.Keys}
	for range rows {
		changes.Positions = append(changes.Positions, int64(f.applied))
		f.applied++
	}
	_, err := f.Apply(Changes{
		Rows: changes, To: len(rows), Times: c.time.Values, Partition: &f.partition,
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
