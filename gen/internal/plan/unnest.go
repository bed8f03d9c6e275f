package plan

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// unnest plans an unnest, and adds its element to the scope. It returns nil after a mistake.
func (p *planner) unnest(from *spec.Unnest) *ir.Unnest {
	list := p.unnestedList(from.Of)
	alias, isFree := p.claimAlias(from.As)
	if !isFree {
		return nil
	}
	if list == nil || !p.checkPosition(from) {
		p.scope = append(p.scope, &expr.Relation{Alias: from.As.Value, Broken: true})
		return nil
	}
	u := &ir.Unnest{Name: from.As.Value, List: list, KeepsEmpty: from.KeepsEmpty, Element: derivedRelation(alias)}
	u.Before = slices.Clone(p.relations)
	element := &expr.Relation{Alias: u.Name}
	add := func(name string, t schema.Type, nullable bool) *expr.Expr {
		for slices.ContainsFunc(u.Element.Table.Columns, func(c schema.Column) bool { return c.Name == name }) {
			name += " of element"
		}
		return addColumn(u.Element, expr.ColumnOf(expr.Ref{Relation: alias, Column: name}, t, nullable))
	}
	t := list.Type.Element()
	mayBeNull := from.KeepsEmpty || list.Type.Kind == schema.List
	if t.Kind == schema.Struct {
		for i, field := range t.Fields {
			isMapKey := list.Type.Kind == schema.Map && i == 0
			column := add(field.Name, field.Type, mayBeNull || !isMapKey)
			element.Columns = append(element.Columns, expr.Named{Path: []string{field.Name}, Expr: column})
		}
	}
	addBare := func(name, column string, t schema.Type, nullable bool) string {
		e := add(column, t, nullable)
		e.SQL = schema.Quote(name)
		element.Bare = append(element.Bare, expr.Named{Path: []string{name}, Expr: e})
		return e.Ref.Column
	}
	u.Whole = addBare(u.Name, "element", t, mayBeNull)
	if from.Position.Given() {
		u.PositionName = from.Position.Value
		u.Position = addBare(from.Position.Value, "position", schema.Of(schema.Int64), from.KeepsEmpty)
	}
	// An update keeps its changes after their batch has gone, so it needs their own copies.
	if p.spec.Update == nil || p.collects > 0 {
		u.Source = add(ir.SourceColumn, schema.Of(schema.Int32), false)
		p.scope = p.scope.Indirect(u.Source)
	}
	p.scope = append(p.scope, element)
	p.relations = append(p.relations, u.Element)
	return u
}

// unnestedList compiles what an unnest takes apart. It returns nil after a mistake.
func (p *planner) unnestedList(text spec.Text) *expr.Expr {
	if !text.Given() {
		return nil
	}
	list, mistake := expr.Value(text.Value, p.scope)
	switch {
	case mistake != nil:
		text.Report(p.mistakes, mistake)
	case list.Type.Kind == schema.List || list.Type.Kind == schema.Map:
		return list
	default:
		hint := map[schema.Kind]string{
			schema.JSON:   "; say what it holds, as in cast(" + list.SQL + " as list<string>)",
			schema.String: "; string_split makes a list of a string",
		}[list.Type.Kind]
		p.mistakes.Add(text.Pos, "unnest takes a list or a map, and %s is %s%s", list.SQL, list.Type, hint)
	}
	return nil
}

// checkPosition reports a position whose name is taken by the element, or by another unnest.
func (p *planner) checkPosition(from *spec.Unnest) bool {
	taken := map[string]bool{}
	for _, r := range p.scope {
		for _, bare := range r.Bare {
			taken[strings.ToLower(bare.Path[0])] = taken[strings.ToLower(bare.Path[0])] || r.Hidden == ""
		}
	}
	for _, name := range []spec.Text{from.As, from.Position} {
		if name.Given() && taken[strings.ToLower(name.Value)] {
			p.mistakes.Add(name.Pos, "%q already names an element or a position; choose another name", name.Value)
			return false
		}
		taken[strings.ToLower(name.Value)] = true
	}
	return true
}

// derivedRelation returns a relation for the columns that a step computes.
func derivedRelation(alias string) ir.Relation {
	return ir.Relation{Alias: alias, Table: &ir.Table{Table: schema.Table{Name: alias}}}
}

// addColumn declares a column in a derived relation, and returns it.
func addColumn(r ir.Relation, column *expr.Expr) *expr.Expr {
	r.Table.Columns = append(r.Table.Columns, schema.Column{
		Name: column.Ref.Column, Type: column.Type, NotNull: !column.Nullable,
	})
	return column
}
