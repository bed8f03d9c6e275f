package ir

import (
	"cmp"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Output is a table that the job writes or updates.
type Output struct {
	// Table describes the columns that are written. For an update it has only the assigned columns, and no store.
	Table *Table
	// Where, unless it is nil, is what a row must pass to go to this output. Steps see only those rows.
	Where *expr.Expr
	// DeleteWhen, unless it is nil, makes a row delete its key. The last of Columns then says whether it is true.
	DeleteWhen *expr.Expr
	// Columns has the value of each of the table's columns.
	Columns []*Column
	// Steps lead from a row that has passed the job's steps to the row that is written. For an update they start from a
	// change and a row that it sets.
	Steps []Step
	// Update is nil unless the output changes the rows that a table already has.
	Update *Update
}

// Column is a column that is written: an expression, or a struct of other columns.
type Column struct {
	Name   string
	Type   schema.Type
	Expr   *expr.Expr
	Fields []*Column
	// Selected, unless it is nil, is the value that select gives, before it was fitted to the column.
	Selected *expr.Expr
	// Converted is set if the value is a column that was read with another type.
	Converted bool
	// Unguarded is nil unless Expr is NULL in a row that deletes its key. It is the value in any other row.
	Unguarded *expr.Expr
}

// Leaf is a column or a field that has an expression.
type Leaf struct {
	*Column
	// Path is its name after the names of the structs around it, as SQL spells them.
	Path string
}

// IsCopy reports whether the leaf is a column as it was read, which is copied a buffer at a time.
func (l Leaf) IsCopy() bool { return l.Expr.Op == expr.Column }

// Deletion returns the last column if it is the value of the table's delete_when, or else nil.
func (o *Output) Deletion() *Column {
	if o.DeleteWhen == nil {
		return nil
	}
	return o.Columns[len(o.Columns)-1]
}

// Value returns what a leaf holds in a row that is stored.
func (c *Column) Value() *expr.Expr { return cmp.Or(c.Unguarded, c.Expr) }

// StoredColumns returns the columns less the one that marks deletes.
func (o *Output) StoredColumns() []*Column {
	if o.DeleteWhen == nil {
		return o.Columns
	}
	return o.Columns[:len(o.Columns)-1]
}

// Leaves returns the column if it has an expression, and otherwise the fields inside it that do.
func (c *Column) Leaves() []Leaf { return leavesOf([]*Column{c}, "") }

func (l Leaf) declaration() string {
	if l.Value().Nullable {
		return l.Path + " " + l.Type.String()
	}
	return l.Path + " " + l.Type.String() + " not null"
}

// Leaves returns the leaves of the output's columns, in order.
func (o *Output) Leaves() []Leaf { return leavesOf(o.Columns, "") }

func leavesOf(columns []*Column, prefix string) (leaves []Leaf) {
	for _, c := range columns {
		path := prefix + schema.Quote(c.Name)
		if c.Expr != nil {
			leaves = append(leaves, Leaf{Column: c, Path: path})
		} else {
			leaves = append(leaves, leavesOf(c.Fields, path+".")...)
		}
	}
	return leaves
}

// MayReject reports whether the output can reject a row.
func (o *Output) MayReject() bool {
	return o.Update != nil || o.Where != nil && expr.UsesEval(o.Where) || MayReject(o.Steps)
}

// MayReject reports whether any of the steps can reject a row.
func MayReject(steps []Step) bool {
	return slices.ContainsFunc(steps, func(step Step) bool { return step.Traits().MayReject })
}

// use returns the columns that the output uses. relations are where its rows come from.
func (o *Output) use(relations []Relation) usage {
	used := usage{}
	for _, leaf := range o.Leaves() {
		if leaf.IsCopy() {
			used.add(leaf.Expr)
		}
	}
	used.addSteps(o.Steps)
	used.add(o.Where)
	if o.Update != nil {
		o.Update.use(used, relations, o.Table.Columns)
	}
	return used
}

func (o *Output) explain(e *explainer) {
	if o.Update != nil {
		o.explainUpdate(e)
		return
	}
	e.heading("into %s: %s", o.Table.Name, o.Table.About)
	e.condition("where", o.Where)
	if o.Table.Replace != nil {
		e.condition("replaces", o.Table.Replace.Holds)
	}
	for _, v := range o.Table.BoundValues {
		e.line("binds", v.Condition)
	}
	e.line("key", o.Table.Key...)
	if o.Table.Upsert != nil {
		o.Table.Upsert.explain(e)
	} else if modes := o.Table.Settings[connector.Write.Name]; modes != nil {
		e.line("writes", "by "+modes[0])
	}
	if slices.Contains(o.Table.Settings[connector.NewColumns.Name], "add") {
		e.line("adds", "the columns that the table lacks")
	}
	e.steps(o.Steps)
	e.sql(o.Table)
	o.explainColumns(e)
	e.sources(o)
}

func (o *Output) explainColumns(e *explainer) {
	for _, leaf := range o.Leaves() {
		if leaf.Column == o.Deletion() {
			e.condition("deletes", leaf.Expr)
			continue
		}
		// A columnar file stores an address as text.
		becomesText := o.Table.IsColumnar && (leaf.Type.Holds(schema.IP) || leaf.Type.Holds(schema.CIDR))
		label := "computes"
		if leaf.Converted || leaf.IsCopy() && becomesText {
			label = "converts"
		} else if leaf.IsCopy() {
			label = "copies"
		}
		e.line(label, leaf.declaration()+" = "+leaf.Expr.SQL)
	}
}
