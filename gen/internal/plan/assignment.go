package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// assignment plans an entry of set or add. on may be nil.
func (p *planner) assignment(output *ir.Output, from spec.Assignment, scope expr.Scope, on *expr.Expr) {
	table, updated := output.Update.Match.Table, output.Table
	if !from.Value.Given() || p.target.Broken {
		return
	}
	value, mistake := expr.Value(from.Value.Value, scope)
	if mistake != nil {
		from.Value.Report(p.mistakes, mistake)
		return
	}
	c := p.assigned(table, from, value)
	if c == nil {
		return
	}
	own := expr.Ref{Relation: table.Name, Column: c.Name}
	switch {
	case value.Op == expr.Column && value.Ref == own && !from.Adds: // it changes nothing
		return
	case slices.ContainsFunc(updated.Columns, func(other schema.Column) bool {
		return schema.Fold(other.Path()[0]) == schema.Fold(c.Path()[0])
	}):
		p.mistakes.Add(from.Column.Pos, "column %q is assigned twice", c.Name)
	case slices.Contains(table.Key, c.Name) || on != nil && slices.Contains(refsOf(on), own):
		p.mistakes.Add(from.Column.Pos,
			"column %q cannot be assigned, because it appears in key or on; to test it, use where", c.Name)
	case c.Meta != schema.Data || c.HasDefault || c.Format != "" || c.Zone != "" || len(c.Field) > 1:
		p.mistakes.Add(from.Column.Pos, "column %q cannot be assigned, because a meta, default, format, "+
			"zone or nested field only says how to read it; declare it as it is stored", c.Name)
	case slices.ContainsFunc(table.Columns, func(other schema.Column) bool {
		return other.Name != c.Name && other.Meta == schema.Data &&
			schema.Fold(other.Path()[0]) == schema.Fold(c.Path()[0])
	}):
		p.mistakes.Add(from.Column.Pos, "column %q cannot be assigned, because another column reads the same field "+
			"and would not see the change; declare the field once", c.Name)
	case from.Adds && c.NotNull:
		p.mistakes.Add(from.Column.Pos,
			"added column %q cannot be declared not null: unmatched rows get NULL", c.Name)
	case output.Update.WriteOnly && slices.Contains(relations(value), table.Name):
		p.mistakes.Add(from.Value.Pos,
			"%s has no transaction in which to read and write, so the value of %q cannot read table %q",
			p.target.Store.Value,
			c.Name, table.Name)
	}
	if value, mistake = expr.Assign(value, c); mistake != nil {
		from.Value.Report(p.mistakes, mistake)
	}
	c.HasDefault = from.Adds
	updated.Columns = append(updated.Columns, *c)
	output.Columns = append(output.Columns, &ir.Column{Name: c.Name, Type: c.Type, Expr: value})
}

// assigned returns the table's column, or for add, a new column of the value's type. It returns nil after a mistake.
func (p *planner) assigned(table *ir.Table, from spec.Assignment, value *expr.Expr) *schema.Column {
	var names []string
	for _, c := range p.target.Columns {
		names = append(names, c.Name)
	}
	switch at, _ := schema.Find(from.Column.Value, names); {
	case at >= 0 && p.target.Columns[at].Broken:
	case at >= 0:
		return table.Column(names[at])
	case !from.Adds:
		p.mistakes.Add(from.Column.Pos, "%q declares no column %q (add creates one)%s", p.target.Name.Value,
			from.Column.Value, diag.Suggest(from.Column.Value, names))
	case value.Type.Holds(schema.Null) || from.Column.Value == "":
		p.mistakes.Add(from.Column.Pos,
			"an added column needs a name and a type; cast its value, or declare it among the columns of %q",
			p.target.Name.Value)
	default:
		return &schema.Column{Name: from.Column.Value, Type: value.Type}
	}
	return nil
}
