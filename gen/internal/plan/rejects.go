package plan

import (
	"cmp"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// rejects plans the settings of the rejects, and their table. It follows the outputs.
func (p *planner) rejects() {
	if len(p.spec.Rejects) > 0 {
		takes := []*setting.Setting{setting.RejectsPath.Setting, setting.RejectsInto, setting.RejectsMax.Setting}
		p.job.Rejects = store.Settings(p.spec.Rejects, takes, "rejects", p.spec.Rejects[0].Name.Pos, p.mistakes)
	}
	name := p.spec.RejectsInto
	if !name.Given() {
		return
	}
	for _, s := range p.spec.Rejects {
		if s.Name.Value == setting.RejectsPath.Name {
			p.mistakes.Add(s.Name.Pos, "rejects go into a table or to a path, and these have both")
		}
	}
	isUsed := p.used[p.spec.Table(name.Value)]
	switch table := p.useTable(name); {
	case table == nil:
	case p.spec.OutputTo(name.Value) != nil || table == p.target:
		p.mistakes.Add(name.Pos, "this job writes its rows to %q, so the rejects need another table", name.Value)
	case isUsed:
		p.mistakes.Add(name.Pos, "this job reads %q, so it cannot also write it", name.Value)
	default:
		p.job.RejectsInto = p.rejectsTable(table, name)
	}
}

// rejectsTable plans the output whose rows are the rejects. at is where the spec asks for it.
func (p *planner) rejectsTable(table *spec.Table, at spec.Text) *ir.Output {
	s := &selected{at: map[*ir.Column]spec.Text{}, complete: true}
	add := func(column string, field schema.Column, at spec.Text) {
		value := expr.ColumnOf(expr.Ref{Relation: ir.RejectAlias, Column: field.Name}, field.Type, !field.NotNull)
		value.SQL = schema.Quote(field.Name)
		s.add(expr.Named{Path: []string{column}, Expr: value}, at)
	}
	var parts []schema.Meta
	if table.Columns == nil {
		for _, field := range connector.RejectFields[:connector.RejectColumns] {
			add(field.Name, field, at)
		}
		parts = p.forwardedParts(table)
		for _, part := range parts {
			add("message_"+part.String(), *rejectField(connector.RawPrefix + part.String()), at)
		}
	}
	for _, c := range table.Columns {
		if field := p.fieldFor(table, c); field != nil {
			add(c.Name, *field, c.At)
		} else if !c.HasDefault {
			s.complete = false
		}
	}
	p.checkRowIsKept(table, at)
	inferType(&s.root)
	output := p.sink(table, at, s)
	for i, part := range parts {
		output.Table.Columns[connector.RejectColumns+i].Meta = part
	}
	return output
}

// forwardedParts returns the parts of a rejected message that its dead letter has too, beside the reject in its value.
func (p *planner) forwardedParts(table *spec.Table) []schema.Meta {
	switch {
	case !store.Of(table).HoldsMessages || p.job.Input == nil || !p.job.Input.IsTopic:
		return nil
	case len(table.Key) > 0:
		return []schema.Meta{schema.MessageHeaders}
	}
	return []schema.Meta{schema.MessageKey, schema.MessageHeaders}
}

func rejectField(name string) *schema.Column {
	at := slices.IndexFunc(connector.RejectFields, func(field schema.Column) bool { return field.Name == name })
	if at < 0 {
		return nil
	}
	return &connector.RejectFields[at]
}

// fieldFor returns the field of a reject that a declared column takes, or nil. A column of bytes takes the source's.
func (p *planner) fieldFor(table *spec.Table, c *spec.Column) *schema.Column {
	var names []string
	for _, field := range connector.RejectFields[:connector.RejectColumns] {
		names = append(names, field.Name)
	}
	name := c.Name
	if !slices.Contains(names, name) && (c.Meta == schema.MessageKey || c.Meta == schema.MessageHeaders) {
		name = c.Meta.String()
	}
	switch raw := rejectField(connector.RawPrefix + name); {
	case c.Broken:
		return nil
	case raw != nil && c.Type.Holds(schema.Bytes):
		return raw
	case slices.Contains(names, name):
		if field := rejectField(name); field.Type.Kind == schema.String && !holdsText(c.Type) {
			p.mistakes.Add(c.At.Pos, "a reject's field %q is a string, so its column cannot be %s", name, c.Type)
			return nil
		}
		if c.HasDefault {
			p.mistakes.Warn(c.Default.Pos, "this default has no effect, as a reject has the field %q", name)
		}
		return rejectField(name)
	case !c.HasDefault:
		p.mistakes.Add(c.At.Pos, "%q takes the rejects, which have no field %q%s",
			table.Name.Value, c.Name, cmp.Or(diag.Suggest(c.Name, names), "; give the column a default"))
	}
	return nil
}

func holdsText(t schema.Type) bool {
	return t.Kind == schema.String || t.Kind == schema.Bytes || t.Kind == schema.JSON
}

// checkRowIsKept warns of declared columns that cannot hold every row as its source had it.
func (p *planner) checkRowIsKept(table *spec.Table, at spec.Text) {
	keepsBytes := func(c *spec.Column) bool {
		return c.Name == "row_base64" || c.Name == "row" && c.Type.Kind == schema.Bytes
	}
	isRow := func(c *spec.Column) bool { return c.Name == "row" }
	if slices.ContainsFunc(table.Columns, isRow) && !slices.ContainsFunc(table.Columns, keepsBytes) {
		p.mistakes.Warn(at.Pos, "%q cannot keep a rejected row that is not UTF-8; "+
			"give it the column row_base64, or declare row as bytes", table.Name.Value)
	}
}
