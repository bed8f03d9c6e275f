package plan

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// selected has the columns of select, and the item that each came from.
type selected struct {
	root     ir.Column
	at       map[*ir.Column]spec.Text
	complete bool // no item had a mistake
}

// selection plans a list of items of select. If they are for a table of JSON, a column of a table that has unlisted
// fields goes back to the place that it was read from.
func (p *planner) selection(items []spec.Text, scope expr.Scope, writesJSON bool) *selected {
	s := &selected{at: map[*ir.Column]spec.Text{}, complete: true}
	for _, item := range items {
		columns, mistake := expr.Selection(item.Value, scope)
		scope = scope.WithEarlier(columns)
		if mistake != nil {
			item.Report(p.mistakes, mistake)
			s.complete = false
		}
		for _, column := range columns {
			if column.Stored != nil && writesJSON {
				column.Path = column.Stored
			}
			if column.Expr == nil {
				s.complete = false
			} else if other := s.add(column, item); other != nil {
				p.mistakes.Add(item.Pos,
					"two columns are named %q, here and on line %d; rename one with as, or leave it out with exclude",
					strings.Join(column.Path, "."), s.at[other].Pos.Line)
			}
		}
	}
	if s.complete && len(items) > 0 && s.root.Fields == nil {
		p.mistakes.Add(items[0].Pos, "no column is left to write")
	}
	s.complete = s.complete && s.root.Fields != nil
	inferType(&s.root)
	return s
}

// isRest reports whether a written column is a table's unlisted fields, under their own column's name.
func (p *planner) isRest(o *ir.Column) bool {
	if o.Expr == nil || o.Expr.Op != expr.Column || o.Expr.Ref.Column != o.Name || o.Type.Kind != schema.JSON {
		return false
	}
	return slices.ContainsFunc(p.job.Relations(), func(r ir.Relation) bool {
		return r.Alias == o.Expr.Ref.Relation && r.Table.Column(o.Name).Meta == schema.Rest
	})
}

// add adds a column. If an earlier column already has its name, add returns that column.
func (s *selected) add(column expr.Named, item spec.Text) *ir.Column {
	parent := &s.root
	for depth, name := range column.Path {
		at := slices.IndexFunc(parent.Fields, func(o *ir.Column) bool { return o.Name == name })
		if at < 0 {
			at = len(parent.Fields)
			parent.Fields = append(parent.Fields, &ir.Column{Name: name})
			s.at[parent.Fields[at]] = item
		} else if parent.Fields[at].Expr != nil || depth == len(column.Path)-1 {
			return parent.Fields[at]
		}
		parent = parent.Fields[at]
	}
	parent.Expr, parent.Selected = column.Expr, column.Expr
	return nil
}

func inferType(o *ir.Column) {
	if o.Expr != nil {
		o.Type = o.Expr.Type
		return
	}
	o.Type = schema.Of(schema.Struct)
	for _, field := range o.Fields {
		inferType(field)
		o.Type.Fields = append(o.Type.Fields, schema.Field{Name: field.Name, Type: field.Type})
	}
}

// sink plans the output that writes the selected columns to a table. at is where the spec asks for that.
func (p *planner) sink(from *spec.Table, at spec.Text, s *selected) *ir.Output {
	forWriting(from)
	for what, text := range map[string]spec.Text{"where": from.Where, "duplicates": from.Duplicates} {
		if text.Given() {
			p.mistakes.Add(text.Pos, "%s applies to a table that is read, but %q is written", what, from.Name.Value)
		}
	}
	table := &ir.Table{Table: schema.Table{Name: from.Name.Value}}
	output := &ir.Output{Table: table}
	p.written[from] = true
	writes := hasRole(from, connector.Sink)
	if from.Columns == nil {
		output.Columns = s.root.Fields
		for _, o := range s.root.Fields {
			table.Columns = append(table.Columns, schema.Column{
				Name: o.Name, Type: o.Type, NotNull: o.Expr == nil || !o.Expr.Nullable,
			})
		}
	} else if s.complete {
		output.Columns = p.assignAll(s, s.root.Fields, from.Columns, from.Name.Value)
		for _, c := range from.Columns {
			table.Columns = append(table.Columns, schema.Column{
				Name: c.Name, Type: c.Type, NotNull: c.NotNull, Field: c.Field,
			})
			if c.Meta.OfMessage() {
				table.Columns[len(table.Columns)-1].Meta = c.Meta
			}
		}
		p.checkWritten(from)
	}
	for i := 0; i < len(output.Columns) && p.mistakes.Len() == 0 && store.WritesJSON(from); i++ {
		if p.isRest(output.Columns[i]) {
			table.Columns[i].Meta = schema.Rest
		}
	}
	if writes && p.mistakes.Len() == 0 {
		p.storedKey(store.Of(from).WrittenKey(from), output)
	}
	deleteWhen := p.deleteWhen(from)
	if p.mistakes.Len() == 0 {
		layout := p.layout(from, output)
		if store.Of(from).UpsertsFiles(from) {
			table.Upsert = upsertOf(table)
		}
		if deleteWhen != nil {
			p.addDeletion(from, output, deleteWhen, layout)
		}
		output.Steps = sinkSteps(output, layout)
		p.replaceWhere(from, table)
	}
	if writes {
		p.planStorage(connector.Sink, from, table)
	} else if from.Store.Given() {
		p.mistakes.Add(at.Pos, "a %s store can only be looked up, so %q cannot be written", from.Store.Value,
			from.Name.Value)
	}
	return output
}

// storedKey sets the key of a written table, and makes a NULL in the key a row error.
func (p *planner) storedKey(key []spec.Text, output *ir.Output) {
	table := output.Table
	var names []string
	for _, c := range table.Columns {
		names = append(names, c.Name)
	}
	for _, name := range key {
		at := slices.Index(names, name.Value)
		if at < 0 {
			p.mistakes.Add(name.Pos, "%q is not among the columns that are written to %q%s", name.Value, table.Name,
				diag.Suggest(name.Value, names))
			continue
		}
		if slices.Contains(table.Key, name.Value) {
			p.mistakes.Add(name.Pos, "%q is in the key twice", name.Value)
			continue
		}
		c, o := &table.Columns[at], output.Columns[at]
		if c.Type.IsNested() || c.Type.Kind == schema.JSON {
			p.mistakes.Add(name.Pos, "column %q is %s, which has no equality or order", c.Name, c.Type.Kind)
			continue
		}
		var mistake *expr.Error
		c.NotNull = true
		table.Key = append(table.Key, c.Name)
		if o.Expr, mistake = expr.Assign(o.Expr, c); mistake != nil {
			name.Report(p.mistakes, mistake)
		}
	}
}

func (p *planner) checkWritten(from *spec.Table) {
	stored := map[string]bool{}
	for _, c := range from.Columns {
		for option, at := range c.Options {
			if option != "type" && option != "default" && (option != "meta" || !store.Of(from).HoldsMessages) &&
				(option != "field" || len(c.Field) > 1) {
				p.mistakes.Add(at.Pos,
					"this %s says how to read a column, but %q is written; shape the value in select", option,
					from.Name.Value)
			}
		}
		if stored[c.Path()[0]] {
			p.mistakes.Add(c.At.Pos, "two columns would be written as %q", c.Path()[0])
		}
		stored[c.Path()[0]] = true
	}
}

// assignAll matches the selected columns by name to the declared columns of owner, which is a table or a struct. It
// returns them in the declared order.
func (p *planner) assignAll(
	s *selected, outputs []*ir.Column, columns []*spec.Column, owner string,
) (assigned []*ir.Column) {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
		at := slices.IndexFunc(outputs, func(o *ir.Column) bool { return o.Name == c.Name })
		switch {
		case c.Broken:
		case at >= 0:
			assigned = append(assigned, p.assign(s, outputs[at], c))
		case c.HasDefault:
			fallback, mistake := expr.Value(c.Default.Value, expr.Scope{{Functions: p.job.Functions, Params: p.params}})
			if mistake != nil {
				c.Default.Report(p.mistakes, mistake)
				continue
			}
			o := &ir.Column{Name: c.Name, Expr: fallback}
			s.at[o] = c.Default
			assigned = append(assigned, p.assign(s, o, c))
		default:
			p.mistakes.Add(c.At.Pos, "%q has the column %q, but select has no column of that name", owner, c.Name)
		}
	}
	for _, o := range outputs {
		if !slices.Contains(names, o.Name) {
			p.mistakes.Add(s.at[o].Pos, "%q has no column %q%s", owner, o.Name, diag.Suggest(o.Name, names))
		}
	}
	return assigned
}

func (p *planner) assign(s *selected, o *ir.Column, to *spec.Column) *ir.Column {
	assigned := &ir.Column{Name: o.Name, Type: to.Type, Selected: o.Selected}
	switch {
	case o.Expr != nil:
		var mistake *expr.Error
		if assigned.Expr, mistake = expr.Assign(o.Expr, &to.Column); mistake != nil {
			s.at[o].Report(p.mistakes, mistake)
		}
		assigned.Converted = o.Expr.Op == expr.Column && !o.Expr.Type.Equal(to.Type)
	case to.Type.Kind != schema.Struct:
		p.mistakes.Add(s.at[o].Pos, "select makes %q a struct, but the column is %s", o.Name, to.Type)
	default:
		var fields []*spec.Column
		for _, field := range to.Type.Fields {
			fields = append(fields, &spec.Column{Column: schema.Column{Name: field.Name, Type: field.Type}, At: to.At})
		}
		assigned.Fields = p.assignAll(s, o.Fields, fields, o.Name)
	}
	return assigned
}
