package text

import "github.com/lookupgen/lookupgen/runtime/schema"

// FieldCounter takes what a Row has found of the fields that its records lack.
type FieldCounter interface {
	// CountRecords counts records that should have every field. CountAbsent counts how many of them lacked a column's
	// field.
	CountRecords(records int64)
	CountAbsent(column string, records int64)
	// NotePart notes whether some object had a field of a struct, which is named like contact.phone.
	NotePart(column, part string, isPresent bool)
}

// CountFields reports the missing fields of the records decoded since the last call. decoded is the number of those
// records. Partial records, and columns that have a default, are left out.
func (r *Row) CountFields(decoded int, to FieldCounter) {
	to.CountRecords(int64(decoded) - r.partials)
	r.partials = 0
	for i := range r.cells {
		c := &r.cells[i]
		if c.absences > 0 {
			to.CountAbsent(c.name, c.absences)
			c.absences = 0
		}
		c.countParts(c.name, to)
	}
}

func (c *Cell) countParts(column string, to FieldCounter) {
	if c.typ.Kind == schema.List || c.typ.Kind == schema.Map {
		c.inner.cells[len(c.inner.cells)-1].countParts(column, to)
	}
	if c.typ.Kind != schema.Struct || c.inner.objects == 0 {
		return
	}
	for i := range c.inner.cells {
		part := &c.inner.cells[i]
		to.NotePart(column, part.name, part.absences < c.inner.objects)
		part.absences = 0
		part.countParts(column, to)
	}
	c.inner.objects = 0
}
