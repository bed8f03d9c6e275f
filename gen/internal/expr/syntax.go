package expr

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Syntax is how an expression was written. With it the expression can be written again in other terms, and its parts
// can be shown by themselves.
type Syntax struct {
	// The expression is the bytes of Source from Start up to End.
	Source     string
	Start, End int
	// Parts are the expressions inside it. Each has a Syntax. Those of a case with a subject may overlap.
	Parts []*Expr
	// Column, unless it is empty, is the name by which the expression is a column of a relation. IsBare is set if that
	// name goes without the relation's, as an unnest's element does.
	Column string
	IsBare bool
	// Earlier, unless it is nil, is the earlier item of select that the expression names.
	Earlier *Expr
	// Fields, unless it is nil, has the name of each of the Parts of a struct that select makes of names with dots. It
	// has no Source.
	Fields []string
	// Implied has the fields of a struct_pack that take their names from their values.
	Implied []ImpliedName
}

// ImpliedName is the name of a field whose value starts at a byte of the Source.
type ImpliedName struct {
	Name  string
	Start int
}

// writtenAs returns e with the text of the expression that it was made from.
func (e *Expr) writtenAs(original *Expr) *Expr {
	named := e.named(original.SQL)
	named.Syntax = original.Syntax
	return named
}

// bindWritten binds a node, and gives it its SQL and its Syntax.
func (b *binder) bindWritten(n *node) *Expr {
	siblings := *b.parts
	*b.parts = nil
	e := b.bindNode(n).named(b.text[n.start:n.end])
	e.Syntax = &Syntax{Source: b.text, Start: n.start, End: n.end, Parts: *b.parts, Implied: n.implied}
	*b.parts = siblings
	return e
}

// noteName adds to the parts the column, or the earlier item of select, that the first few of a node's names are.
func (b *binder) noteName(names []token, column Named) {
	if pick(b.parameters, names[0].text, nameOf) != nil {
		return
	}
	start, end := names[0].start, names[len(names)-1].end
	part := column.Expr.named(b.text[start:end])
	part.Syntax = &Syntax{Source: b.text, Start: start, End: end}
	if column.isEarlier {
		part.Syntax.Earlier = column.Expr
	} else {
		_, isBare := b.scope.bare(names[0])
		part.Syntax.Column, part.Syntax.IsBare = nameOf(column), isBare && len(names) == 1
	}
	*b.parts = append(*b.parts, part)
}

// starredColumn returns a column as a star stands for it.
func starredColumn(column Named) Named {
	if column.Expr != nil {
		sql := column.Expr.SQL
		column.Expr = column.Expr.named(sql)
		column.Expr.Syntax = &Syntax{Source: sql, End: len(sql), Column: nameOf(column)}
	}
	return column
}

// Relation returns the alias of the relation whose column e is, given that its Syntax has a Column.
func (e *Expr) Relation() (alias string) {
	e.Any(func(part *Expr) bool {
		alias = part.Ref.Relation
		return part.Op == Column
	})
	return alias
}

// IsName reports whether e was written as only the name of a column.
func (e *Expr) IsName() bool {
	s := e.Syntax
	if len(s.Parts) == 1 && s.Parts[0].Syntax.Start == s.Start && s.Parts[0].Syntax.End == s.End {
		s = s.Parts[0].Syntax
	}
	return s.Column != ""
}

// IsExactNumber reports whether e is a decimal. Inside a quotient, such a value is not rounded as it is by itself.
func (e *Expr) IsExactNumber() bool { return e.Type.Kind == schema.Decimal && !e.hugeInteger }

// Shown returns the expression of e's value as text, or nil if e has no value by itself that is worth a line.
func (e *Expr) Shown() (text *Expr) {
	if e.Type.IsNested() || e.Type.Kind == schema.Null || e.months != 0 || e.FreeVariables() != nil ||
		slices.Contains([]Op{Const, Static}, e.Op) {
		return nil
	}
	defer catch(new(*Error))
	return Spelled(roundByDefault(e).Rounded())
}
