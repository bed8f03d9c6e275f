package parquet

import (
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/hybrid"
	"github.com/lookupgen/lookupgen/runtime/internal/convert"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Bounds implements format.Split.
func (g *rowGroup) Bounds() format.Bounds { return g.bounds }

func (g *rowGroup) bounds(of *schema.Column, to column.Vector) {
	if !g.appendBounds(of, to) {
		to.Reset()
		to.AppendNull()
		to.AppendNull()
	}
}

var physicalSizes = map[meta.Type]int{meta.Boolean: 1, meta.Int32: 4, meta.Int64: 8}

// appendBounds trusts only statistics of a declared order, of a type that keeps its order when it is converted.
func (g *rowGroup) appendBounds(of *schema.Column, to column.Vector) (known bool) {
	at, err := schema.Find(of.Path()[0], g.root.names())
	if at < 0 || err != nil || len(of.Path()) > 1 || format.IsPartition(g.object, of) {
		return false
	}
	n, orders := g.root.children[at], g.base.footer.ColumnOrders
	if !n.Type.Valid || len(n.children) > 0 || n.isRepeated() || n.Type.V == meta.Int96 || n.isInterval() ||
		n.leaf >= len(orders) || g.isPatched(g.group, n.leaf) {
		return false
	}
	stored, known := n.stored(of.Type)
	_, isOrdered := orders[n.leaf].Value.(*meta.TypeDefinedOrder)
	alike := stored.Kind == of.Type.Kind || stored.IsNumber() && of.Type.IsNumber() ||
		stored.IsMoment() && of.Type.IsMoment()
	converter, err := convert.New(stored, *of)
	if !known || !isOrdered || !alike || stored.IsFloat() || err != nil {
		return false
	}
	values := physicalValues{typ: n.Type.V, size: physicalSizes[n.Type.V], varying: new(column.Bytes)}
	if n.Type.V == meta.FixedLenByteArray {
		values.size = int(n.TypeLength.V)
	}
	statistics := &g.base.footer.RowGroups[g.group].Columns[n.leaf].MetaData.Statistics
	for _, bound := range [][]byte{statistics.MinValue, statistics.MaxValue} {
		switch {
		case bound == nil || n.Type.V != meta.ByteArray && len(bound) != values.size:
			return false
		case n.Type.V == meta.ByteArray:
			values.varying.Append(value.View(bound))
		default:
			values.fixed = append(values.fixed, bound...)
		}
	}
	// A logical type that the physical type cannot hold causes a panic here. Reading the rows reports the error.
	defer func() { known = recover() == nil && known }()
	bounds, fail := values.vector(stored), func(int, error) { known = false }
	if calendar := g.calendarOf(n); calendar != nil {
		calendar.Rebase(bounds, stored, hybrid.ToGregorian, fail)
	}
	converter.Append(to, bounds, fail)
	return known && to.Len() == 2
}
