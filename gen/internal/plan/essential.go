package plan

import (
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// essentials finds the columns whose field must exist in the data. If such a field is misspelt, every row misses, or
// NULL overwrites stored values.
type essentials struct {
	// tables has the tables whose records may lack a field, by alias.
	tables  map[string]*ir.Table
	lineage *ir.Lineage
	// traced has the parts of derived columns whose ancestors the current join or output has marked.
	traced map[string]bool
}

func (p *planner) markEssential() {
	e := essentials{tables: map[string]*ir.Table{}, lineage: p.job.Lineage(), traced: map[string]bool{}}
	for _, r := range p.job.Relations() {
		e.add(r.Alias, r.Table)
	}
	for _, output := range p.job.Outputs {
		if u := output.Update; u != nil {
			e.add(u.Match.Alias, u.Match.Table)
			e.markJoin(u.Match)
			if u.DeleteWhen != nil {
				e.markDeletes(expr.All(conjuncts(u.On, u.Where, u.DeleteWhen)))
			}
		}
	}
	for _, join := range p.job.Joins() {
		e.markJoin(join)
	}
	e.markDedupes(p.job.Steps)
	for _, output := range p.job.Outputs {
		if output.Table.Replace != nil {
			e.markReplaced(p.job.Steps, output)
		}
		if output.DeleteWhen != nil {
			e.markDeletes(expr.All(conjuncts(output.Where, output.DeleteWhen)))
		}
		name := output.Table.Name
		setWrittenTo := func(c *schema.Column) { c.WrittenTo = slices.Compact(append(c.WrittenTo, name)) }
		switch u := output.Update; {
		case u != nil && u.DeleteWhen == nil:
			e.markValues(output, setEssential)
		case u != nil: // whose deletes need no values
			e.markValues(output, setWrittenTo)
		case output.Table.Upsert != nil || hasRole(p.useTable(p.spec.OutputTo(name).Table), connector.Lookup):
			e.markValues(output, setWrittenTo)
		}
	}
}

func setEssential(c *schema.Column) { c.Essential = true }

func (e essentials) add(alias string, table *ir.Table) {
	if table.MayLackFields || table.MayLackParts {
		e.tables[alias] = table
	}
}

// mark marks a column. If only a part of the column is used, fields is the path to that part.
func (e essentials) mark(ref expr.Ref, fields []string, set func(*schema.Column)) {
	e.markAncestors(ref, fields, set)
	table := e.tables[ref.Relation]
	if table == nil || !table.Column(ref.Column).Required() {
		return
	}
	c := table.Column(ref.Column)
	if !table.MayLackFields && !c.Type.Holds(schema.Struct) && len(c.Path()) == 1 {
		return // a file that lacks it is refused
	}
	set(c)
	name, used := c.Name, c.Type
	for _, field := range fields {
		name += "." + field
		used = used.Fields[slices.IndexFunc(used.Fields, func(f schema.Field) bool { return f.Name == field })].Type
		usePart(c, name)
	}
	// A JSON object often leaves out a NULL field. A struct in a columnar file has every field that its writer knew.
	if !table.MayLackFields {
		useParts(c, name, used)
	}
}

// markUsedBy marks the columns that a value is made from as essential.
func (e essentials) markUsedBy(value *expr.Expr) {
	eachUse(value, nil, func(ref expr.Ref, fields []string) { e.mark(ref, fields, setEssential) })
}

// markAncestors marks what a column of an unnest or a collect is made from.
func (e essentials) markAncestors(ref expr.Ref, fields []string, set func(*schema.Column)) {
	part := fmt.Sprintf("%#v%q", ref, fields)
	if e.traced[part] {
		return
	}
	e.traced[part] = true
	for _, from := range e.lineage.Ancestors(ref) {
		eachUse(from.Value, nil, func(ref expr.Ref, path []string) {
			if from.IsPart {
				path = slices.Concat(path, from.Path, fields)
			}
			e.mark(ref, path, set)
		})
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

// eachUse visits the columns that a value is made from, except inside the parts for which skip returns true.
func eachUse(value *expr.Expr, skip func(*expr.Expr) bool, visit func(ref expr.Ref, fields []string)) {
	var fields []string
	for value.Op == expr.Field {
		fields = slices.Insert(fields, 0, value.Name)
		value = value.Args[0]
	}
	if value.Op == expr.Indirect {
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
	clear(e.traced)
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
		e.markUsedBy(key)
	}
	for _, name := range join.Table.Key {
		e.mark(expr.Ref{Relation: join.Alias, Column: name}, nil, setEssential)
	}
}

// markDeletes marks the columns in which a NULL may delete a row. Others may well be missing, as a field that only
// deletes have is from a stream without any.
func (e essentials) markDeletes(condition *expr.Expr) {
	clear(e.traced)
	deleting := condition.TrueByNull()
	eachUse(condition, nil, func(ref expr.Ref, fields []string) {
		if slices.Contains(deleting, ref) {
			e.mark(ref, fields, setEssential)
		}
	})
}

// markReplaced marks the columns that say whether a row belongs to what an output's replace_where replaces: those that
// its condition names, and those that a where tests against a parameter. Without them the job would write no row, and
// still delete the stored ones.
func (e essentials) markReplaced(steps []ir.Step, output *ir.Output) {
	clear(e.traced)
	conditions := conjuncts(output.Where)
	for _, step := range steps {
		conditions = append(conditions, conjuncts(step.Traits().Keeps)...)
	}
	values := slices.DeleteFunc(conditions, func(condition *expr.Expr) bool { return !condition.HasParam() })
	for _, c := range output.Columns {
		if c.Expr != nil && slices.Contains(output.Table.Replace.Columns, c.Name) {
			values = append(values, c.Expr)
		}
	}
	for _, value := range values {
		e.markUsedBy(value)
	}
}

// markValues marks the columns that an output's values are made from. It skips the columns of an updated table. It also
// skips a coalesce that falls back on the assigned column, which keeps the stored value where a field is missing.
func (e essentials) markValues(output *ir.Output, set func(*schema.Column)) {
	clear(e.traced)
	var target string
	if output.Update != nil {
		target = output.Update.Match.Alias
	}
	for _, leaf := range output.Leaves() {
		isAssigned := func(arg *expr.Expr) bool {
			return slices.Equal(refsOf(arg), []expr.Ref{{Relation: target, Column: leaf.Name}})
		}
		keepsStored := func(part *expr.Expr) bool {
			return part.Op == expr.Coalesce && slices.ContainsFunc(part.Args, isAssigned)
		}
		if leaf.Column == output.Deletion() {
			continue
		}
		eachUse(leaf.Value(), keepsStored, func(ref expr.Ref, fields []string) {
			if ref.Relation != target {
				e.mark(ref, fields, set)
			}
		})
	}
}
