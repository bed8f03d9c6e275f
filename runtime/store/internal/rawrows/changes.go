package rawrows

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Change is a row of a store's own log of changes.
type Change struct {
	Record change.Record
	// Values has one for each of the table's vectors. A value that the log has left out is nil, and is set in IsUnsent.
	Values   [][]byte
	IsUnsent []bool
}

// Changes is a flow.Split of those. Its table has a Change column.
type Changes struct {
	Table *schema.Table
	// Fields have the position of their own vector, unless the store lacks the column.
	Fields []Field
	// First is the number of the first change, which is its position.
	First int64
	All   []Change
}

// Count implements flow.Split.
func (c *Changes) Count() int64 { return int64(len(c.All)) }

// Release implements flow.Split.
func (*Changes) Release() {}

// Read implements flow.Split.
func (c *Changes) Read(b *flow.Batch, set column.Set, _ int64, emit func() error) error {
	decoder, vectors, records := NewDecoder(c.Table, c.Fields), set.Vectors(), change.Position(c.Table)
	b.Origin = flow.Origin{Prefix: c.Table.Name + ", change "}
	for n := 0; n < len(c.All); {
		for b.Reset(); n < len(c.All) && b.Len < b.MaxRows; n++ {
			each := &c.All[n]
			each.Values[records] = each.Record.Append(nil)
			decoder.IsUnsent = each.IsUnsent
			err := decoder.Append(vectors, each.Values)
			b.Positions = append(b.Positions, c.First+int64(n))
			b.Len++
			if err != nil {
				b.Reject(b.Len-1, flow.Malformed, err)
			}
		}
		b.Tally.Read += int64(b.Len)
		if err := emit(); err != nil {
			return err
		}
	}
	return nil
}
