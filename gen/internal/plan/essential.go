package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// essentials finds the columns whose field a job cannot do without. If such a field is misspelt, every row misses, or
// NULL is written over stored values.
type essentials struct {
	// tables are by alias, and have only those whose records may lack a field.
	tables map[string]*ir.Table
	// target is the alias of the table that is updated, if any.
	target string
}

func (p *planner) markEssential() {
	job := p.job
	e := essentials{tables: map[string]*ir.Table{}}
	e.add(job.Stream.Name, job.Stream)
	joins := job.Joins
	if job.Update != nil {
		e.target = job.Update.Match.Alias
		joins = append([]*ir.Join{job.Update.Match}, joins...)
	}
	for _, join := range joins {
		e.add(join.Alias, join.Table)
	}
	for _, join := range joins {
		e.markJoin(join)
	}
	if job.Update != nil {
		e.markOutputs(job.Outputs, setEssential)
	} else if _, hasKeys := store.Of(p.lookUp(p.spec.Into)).(store.Lookups); hasKeys {
		e.markOutputs(job.Outputs, func(c *schema.Column) { c.Written = true })
	}
}

func setEssential(c *schema.Column) { c.Essential = true }

func (e essentials) add(alias string, table *ir.Table) {
	if store.MayLackFields(table) || store.MayLackParts(table) {
		e.tables[alias] = table
	}
}

// mark takes the names of the fields that lead to the part of a column that is used, if that is not the whole.
func (e essentials) mark(ref expr.Ref, fields []string, set func(*schema.Column)) {
	table := e.tables[ref.Relation]
	if table == nil || !table.Column(ref.Column).Required() {
		return
	}
	c := table.Column(ref.Column)
	if !store.MayLackFields(table) && !c.Type.Holds(schema.Struct) && len(c.Path()) == 1 {
		return // a file that lacks it is refused
	}
	set(c)
	name, used := c.Name, c.Type
	for _, field := range fields {
		name += "." + field
		used = used.Fields[slices.IndexFunc(used.Fields, func(f schema.Field) bool { return f.Name == field })].Type
		usePart(c, name)
	}
	// An object of JSON often leaves out what is NULL. A struct of a columnar file has every field that its writer
	// knew.
	if !store.MayLackFields(table) {
		useParts(c, name, used)
	}
}

func usePart(c *schema.Column, name string) {
	if !slices.Contains(c.UsedParts, name) {
		c.UsedParts = append(c.UsedParts, name)
	}
}

// useParts marks the fields of every struct in a part of a column.
func useParts(c *schema.Column, name string, t schema.Type) {
	for _, field := range t.Fields {
		if t.Kind == schema.Struct {
			usePart(c, name+"."+field.Name)
		}
		useParts(c, name+"."+field.Name, field.Type)
	}
}

// eachUse visits the columns that a value is made from. It leaves out the parts that skip reports.
func eachUse(value *expr.Expr, skip func(*expr.Expr) bool, visit func(ref expr.Ref, fields []string)) {
	var fields []string
	for value.Op == expr.Field {
		fields = slices.Insert(fields, 0, value.Name)
		value = value.Args[0]
	}
	switch {
	case skip != nil && skip(value):
	case value.Op == expr.Column:
		visit(value.Ref, fields)
	default:
		for _, arg := range value.Args {
			eachUse(arg, skip, visit)
		}
	}
}

func (e essentials) markJoin(join *ir.Join) {
	var keys []*expr.Expr
	parts := join.Parts
	if join.Index != nil {
		parts = slices.Concat(parts, join.Index.Parts)
	}
	for _, part := range parts {
		keys = append(keys, part.Expr)
	}
	for _, bound := range join.Bounds {
		keys = append(keys, bound.Expr)
	}
	if join.AsOf != nil {
		keys = append(keys, join.AsOf.Expr)
	}
	for _, key := range keys {
		eachUse(key, nil, func(ref expr.Ref, fields []string) { e.mark(ref, fields, setEssential) })
	}
	for _, name := range join.Table.Key {
		e.mark(expr.Ref{Relation: join.Alias, Column: name}, nil, setEssential)
	}
}

// markOutputs marks the columns that outputs are made from. It passes over those of the table that is updated,
// and over a coalesce that falls back on the assigned column, which keeps the stored value where a field is missing.
func (e essentials) markOutputs(outputs []*ir.Output, set func(*schema.Column)) {
	for _, o := range outputs {
		e.markOutputs(o.Fields, set)
		if o.Expr == nil {
			continue
		}
		isAssigned := func(arg *expr.Expr) bool {
			return slices.Equal(refsOf(arg), []expr.Ref{{Relation: e.target, Column: o.Name}})
		}
		keepsStored := func(part *expr.Expr) bool {
			return part.Op == expr.Coalesce && slices.ContainsFunc(part.Args, isAssigned)
		}
		eachUse(o.Expr, keepsStored, func(ref expr.Ref, fields []string) {
			if ref.Relation != e.target {
				e.mark(ref, fields, set)
			}
		})
	}
}
