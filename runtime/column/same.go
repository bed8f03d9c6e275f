package column

import "bytes"

// Comparer tells whether two values would be stored alike. That is stricter than SQL's equality: -0.0 is not 0.0, and
// letter case always counts. Its zero value is ready for use.
type Comparer struct{ a, b []byte }

// MarkChanged sets isChanged for each row in which two vectors of one type differ.
func (c *Comparer) MarkChanged(isChanged []bool, before, after Vector) {
	nullsBefore, nullsAfter := before.NullMask(), after.NullMask()
	textBefore, isText := before.(*Bytes)
	textAfter, _ := after.(*Bytes)
	for row := range isChanged {
		wasNull, isNull := nullsBefore.IsNull(row), nullsAfter.IsNull(row)
		switch {
		case isChanged[row]:
		case wasNull || isNull:
			isChanged[row] = wasNull != isNull
		case isText:
			isChanged[row] = textBefore.At(row) != textAfter.At(row)
		default:
			c.a = before.pack(c.a[:0], row)
			c.b = after.pack(c.b[:0], row)
			isChanged[row] = !bytes.Equal(c.a, c.b)
		}
	}
}
