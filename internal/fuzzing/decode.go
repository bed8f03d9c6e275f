package fuzzing

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// ByRows takes the place of a generated decoder of single rows.
func ByRows[R interface {
	Next() bool
	Cell() *text.Cell
}](set *Set, r R) {
	for r.Next() {
		for _, v := range *set {
			r.Cell().AppendTo(v)
		}
	}
}

// ByRuns returns what takes the place of a table's generated decoder of runs.
func ByRuns[R interface {
	NextRun() bool
	Column() *text.Column
}](table *schema.Table) func(*Set, R) {
	columns := table.Read()
	return func(set *Set, r R) {
		for r.NextRun() {
			for i, v := range *set {
				appendRun(v, columns[i].Type.Kind, r.Column())
			}
		}
	}
}

func appendRun(v column.Vector, kind schema.Kind, run *text.Column) {
	switch kind {
	case schema.Int8:
		text.Ints(v.(*column.Fixed[int8]), run)
	case schema.Int64:
		text.Ints(v.(*column.Fixed[int64]), run)
	case schema.Uint32:
		text.Ints(v.(*column.Fixed[uint32]), run)
	case schema.Uint64:
		text.Ints(v.(*column.Fixed[uint64]), run)
	case schema.Float32:
		text.Floats(v.(*column.Fixed[float32]), run)
	case schema.Float64:
		text.Floats(v.(*column.Fixed[float64]), run)
	case schema.String:
		text.Strings(v.(*column.Bytes), run)
	case schema.Timestamp:
		text.Timestamps(v.(*column.Fixed[int64]), run)
	case schema.Timestamptz:
		text.Timestamptzs(v.(*column.Fixed[int64]), run)
	default:
		for cell := range run.Cells {
			cell.AppendTo(v)
		}
	}
}
