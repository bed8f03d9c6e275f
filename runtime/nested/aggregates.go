package nested

import (
	"math/bits"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Each function in this file appends one result for each group. All but Count give NULL for an empty group. Only First,
// Last and List take rows whose value is NULL.

// Count appends the number of rows.
func Count(into *column.Fixed[int64], g *Groups) {
	for rows := range g.each {
		into.Append(int64(len(rows)))
	}
}

// SumInts appends the sum of integers of up to 32 bits. A group has too few rows for it to overflow.
func SumInts[T value.Integer](into *column.Fixed[int64], g *Groups, values *column.Fixed[T]) {
	for rows := range g.each {
		var sum int64
		for _, row := range rows {
			sum += int64(values.Values[row])
		}
		into.Put(sum, len(rows) > 0)
	}
}

// SumWideInts appends the sum of integers of 64 bits, as a decimal of scale 0.
func SumWideInts[T value.Integer](into *column.Fixed[value.Decimal], g *Groups, values *column.Fixed[T]) {
	for rows := range g.each {
		var sum value.Decimal
		for _, row := range rows {
			term := value.DecimalOf(values.Values[row])
			low, carry := bits.Add64(sum.Lo, term.Lo, 0)
			sum = value.Decimal{Lo: low, Hi: sum.Hi + term.Hi + int64(carry)}
		}
		into.Put(sum, len(rows) > 0)
	}
}

// SumFloats appends the sum of floats, which are added in the order of the rows.
func SumFloats[T value.Float](into *column.Fixed[float64], g *Groups, values *column.Fixed[T]) {
	for rows := range g.each {
		var sum float64
		for _, row := range rows {
			sum += float64(values.Values[row])
		}
		into.Put(sum, len(rows) > 0)
	}
}

// SumDecimals appends the sum of decimals. If that overflows it rejects the outer row, and names the aggregate as sql.
func SumDecimals(into *column.Fixed[value.Decimal], g *Groups, values *column.Fixed[value.Decimal], sql string) {
	for rows := range g.each {
		var sum value.Decimal
		for _, row := range rows {
			sum = value.AddDecimal(&g.batch.Eval, sum, values.Values[row])
		}
		if g.batch.Eval.Failed() {
			g.batch.Check(int(rows[0]), sql)
		}
		into.Put(sum, len(rows) > 0)
	}
}

// StringAgg appends the strings of the rows, each but the first after its row's separator.
func StringAgg(into *column.Bytes, g *Groups, values, separators *column.Bytes) {
	for rows := range g.each {
		if len(rows) == 0 {
			into.AppendNull()
			continue
		}
		joined := append(into.Data, values.At(int(rows[0]))...) //nolint:gocritic // Extend adopts it.
		for _, row := range rows[1:] {
			joined = append(joined, separators.At(int(row))...)
			joined = append(joined, values.At(int(row))...)
		}
		into.Extend(joined)
	}
}

// First appends the value of the first row.
func First(into column.Vector, g *Groups, values column.Vector) {
	g.pick(into, values, func(rows []int32) int32 { return rows[0] })
}

// Last appends the value of the last row.
func Last(into column.Vector, g *Groups, values column.Vector) {
	g.pick(into, values, func(rows []int32) int32 { return rows[len(rows)-1] })
}

func (g *Groups) pick(into, values column.Vector, rowOf func(rows []int32) int32) {
	g.order = g.order[:0]
	for rows := range g.each {
		if len(rows) == 0 {
			g.order = append(g.order, -1)
		} else {
			g.order = append(g.order, rowOf(rows))
		}
	}
	g.appendRows(into, values, g.order)
}

// List appends the list of the rows' values.
func List(into column.ListVector, g *Groups, values column.Vector) {
	end := into.Child().Len()
	g.appendRows(into.Child(), values, g.rows)
	for rows := range g.each {
		end += len(rows)
		into.EndAt(end, len(rows) > 0)
	}
}

// appendRows appends these rows of values. A negative row is NULL.
func (g *Groups) appendRows(into, values column.Vector, rows []int32) {
	if into.Len() == 0 {
		into.Gather(values, rows)
		return
	}
	if g.gathered == nil {
		g.gathered = map[column.Vector]column.Vector{}
	}
	if g.gathered[into] == nil {
		g.gathered[into] = into.New()
	}
	g.gathered[into].Gather(values, rows)
	into.AppendRange(g.gathered[into], 0, len(rows))
}
