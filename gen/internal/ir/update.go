package ir

import (
	"cmp"
	"maps"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Update says how an output finds and changes the rows of its table.
type Update struct {
	UpdateStorage
	// Match is the table, as a join that only says which changes match which rows. It is not a step, and has no
	// Residual.
	Match *Join
	// On, Where and DeleteWhen test a change together with a row of its key, in that order. On is the rest of that
	// clause. The table's own where is a part of On if the update inserts, and otherwise of Where. Any of them may be
	// nil.
	On, Where, DeleteWhen *expr.Expr
	// Unrepeatable, unless it is empty, says why the store must not get a change twice.
	Unrepeatable string
	// SetsNothing is set if the spec has neither set nor add.
	SetsNothing bool
	// Insert is nil unless the update inserts. Its table has no store. After the columns that it gives values, that
	// table has those which are left out, but which a later change may read or set.
	Insert *Output
	// DeletesWithoutRow is DeleteWhen where the table's columns are NULL. It is nil unless the update also inserts.
	DeletesWithoutRow *expr.Expr
	// Mode is as the spec spells it.
	Mode string
	// HasStream is false if the job's Input is a placeholder.
	HasStream bool
	// InPlace is set if the job's steps take the table's own rows. The update then has no stream.
	InPlace bool
	// Changes are the columns of the stream and its joins that are kept until they are applied. Prune sets it.
	Changes []Change
	// OrderedBy, unless it is nil, has the column of each part of Match's key.
	OrderedBy []KeyColumn
}

// KeyColumn is a column that sorts as a part of a key does. Its fields are those of the runtime's update.KeyColumn.
type KeyColumn struct {
	Name  string
	Width int
}

// Change is a column of the stream or of a join.
type Change struct {
	Alias string
	*schema.Column
}

// Insert returns the row that an update inserts. It returns nil for any output that is not such an update.
func (o *Output) Insert() *Output {
	if o.Update == nil {
		return nil
	}
	return o.Update.Insert
}

// InPlace returns the job's update if that is in place, and otherwise nil.
func (j *Job) InPlace() *Update {
	if u := j.Outputs[0].Update; u != nil && u.InPlace {
		return u
	}
	return nil
}

// use adds the update's keys and tests to used, and settles which columns of relations are kept as changes. assigned
// are the columns that it writes.
func (u *Update) use(used usage, relations []Relation, assigned []schema.Column) {
	used.add(u.Match.expressions()...)
	used.add(u.Match.Index.expressions()...)
	used.add(u.On, u.Where, u.DeleteWhen)
	if u.Insert != nil {
		maps.Copy(used, u.Insert.use(relations))
	}
	table := u.Match.Table
	if u.ByKey {
		for _, name := range table.Key {
			used[expr.Ref{Relation: table.Name, Column: name}] = true
		}
	}
	if u.InPlace { // which compares each new value with the stored one
		for _, c := range assigned {
			used[expr.Ref{Relation: table.Name, Column: c.Name}] = true
		}
		return
	}
	for _, r := range relations {
		for _, c := range used.columns(r.Alias, r.Table) {
			u.Changes = append(u.Changes, Change{Alias: r.Alias, Column: c})
		}
	}
}

func (o *Output) explainUpdate(e *explainer) {
	u, match := o.Update, o.Update.Match
	if u.Patches {
		e.heading("update %s: %s, %s", match.Table.Name, match.Table.About, u.Mode)
	} else {
		e.heading("update %s: %s", match.Table.Name, match.Table.About)
	}
	var updated []string
	for _, c := range o.Table.Columns {
		updated = append(updated, schema.Quote(c.Name))
	}
	e.line("updates", cmp.Or(strings.Join(updated, ", "), "nothing"))
	switch {
	case u.WholeRows:
		e.line("requires", "whole rows, with the columns that are not listed")
	case u.ByKey:
		e.line("requires", match.Table.Key...)
	default:
		e.line("requires",
			"no column, as rows are found by position; one that moves or is inserted again is copied whole")
	}
	if u.InPlace {
		e.line("leaves", "the rows and the files in which no value changes")
	} else {
		e.table(match.Table)
	}
	e.condition("asks if", match.Guard)
	e.condition("indexes", match.Index.Guard)
	e.line("hashes", match.Equalities...)
	if u.OrderedBy != nil {
		e.line("prunes", "row groups by the keys of the changes")
	}
	e.line("ranges", match.Ranges...)
	match.explainCost(e)
	e.condition("matches", u.On)
	e.condition("keeps", u.Where)
	e.condition("deletes", u.DeleteWhen)
	e.steps(o.Steps)
	o.explainColumns(e)
	if u.Insert != nil {
		for _, leaf := range u.Insert.Leaves() {
			e.line("inserts", leaf.declaration()+" = "+leaf.Expr.SQL)
		}
	}
	e.sources(o)
	o.explainStatements(e)
	match.explainMisses(e)
}

func (o *Output) explainStatements(e *explainer) {
	u := o.Update
	if u.Statements == nil {
		return
	}
	var inserted []schema.Column
	if u.Insert != nil {
		inserted = u.Insert.Table.Columns[:len(u.Insert.Columns)]
	}
	for _, statement := range u.Statements(&u.Match.Table.Table, o.Table.Columns, inserted) {
		e.verbatim("sql", statement)
	}
}
