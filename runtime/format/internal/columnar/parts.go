package columnar

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Part returns a field of a nested column as a column of its own.
func Part(of *schema.Column, name string, t schema.Type) *schema.Column {
	return &schema.Column{Name: of.Name + "." + name, Type: t, Format: of.Format, Zone: of.Zone}
}

// Element returns a list's element, or a map's entry, as a column of its own.
func Element(of *schema.Column) *schema.Column {
	element := Part(of, of.Type.Fields[0].Name, of.Type.Element())
	if of.Type.Kind == schema.Map { // A map's parts are named key and value.
		element.Name = of.Name
	}
	return element
}

// Parts finds the declared fields of one column's structs in a file, and remembers which are there. Its zero value is
// ready for use.
type Parts struct {
	column   string
	isStrict bool
	sought   []soughtPart
}

type soughtPart struct {
	name      string
	isPresent bool
}

// Find returns the position of a struct's nth declared field among the stored names. It returns -1 if the file lacks
// the field, which then reads as NULL. The fields of a map's entries go by position, because writers name them in many
// ways.
func (p *Parts) Find(of *schema.Column, n int, names []string, isEntry bool) (int, error) {
	if isEntry && len(names) == 2 {
		return n, nil
	}
	name := of.Type.Fields[n].Name
	position, err := schema.Find(name, names)
	if err != nil {
		return 0, err
	}
	whole := of.Name + "." + name
	if position < 0 && (isEntry || p.isStrict) {
		return 0, schema.Lacks([]string{whole}, names)
	}
	p.sought = append(p.sought, soughtPart{whole, position >= 0})
	return position, nil
}

func (p *Parts) note(to text.FieldCounter) {
	for _, part := range p.sought {
		to.NotePart(p.column, part.name, part.isPresent)
	}
}

// AppendNulls appends some rows that are NULL.
func AppendNulls(dst column.Vector, rows int) {
	for range rows {
		dst.AppendNull()
	}
}
