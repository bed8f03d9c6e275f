package column

import "math"

// MarkChanged sets isChanged for each row in which two vectors of one type would not be stored alike. That is stricter
// than SQL's equality: -0.0 is not 0.0, and letter case always counts.
func MarkChanged(isChanged []bool, before, after Vector) {
	nullsBefore, nullsAfter := before.NullMask(), after.NullMask()
	for row := range isChanged {
		wasNull, isNull := nullsBefore.IsNull(row), nullsAfter.IsNull(row)
		isChanged[row] = isChanged[row] || wasNull != isNull || !isNull && !before.same(row, after, row)
	}
}

func areSame(a Vector, row int, b Vector, otherRow int) bool {
	if a.IsNull(row) || b.IsNull(otherRow) {
		return a.IsNull(row) == b.IsNull(otherRow)
	}
	return a.same(row, b, otherRow)
}

// same takes every NaN for one, as text keeps no more of it.
func (v *Fixed[T]) same(row int, other Vector, otherRow int) bool {
	a, b := any(v.Values[row]), any(other.(*Fixed[T]).Values[otherRow])
	switch a := a.(type) {
	case float64:
		return sameFloat(a, b.(float64))
	case float32:
		return sameFloat(float64(a), float64(b.(float32)))
	}
	return a == b
}

func sameFloat(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func (v *Bytes) same(row int, other Vector, otherRow int) bool {
	return v.At(row) == other.(*Bytes).At(otherRow)
}

func (v *List[E]) same(row int, other Vector, otherRow int) bool {
	list := other.(*List[E])
	from, to := v.Span(row)
	otherFrom, otherTo := list.Span(otherRow)
	isSame := to-from == otherTo-otherFrom
	for n := 0; isSame && n < to-from; n++ {
		isSame = areSame(v.Child(), from+n, list.Child(), otherFrom+n)
	}
	return isSame
}

func (v *Struct[F]) same(row int, other Vector, otherRow int) bool {
	others := other.(*Struct[F]).Vectors()
	for i, field := range v.Vectors() {
		if !areSame(field, row, others[i], otherRow) {
			return false
		}
	}
	return true
}
