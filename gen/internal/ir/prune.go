package ir

import (
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Prune marks the columns that nothing uses as unread, and tells each step which columns the later steps use.
func (j *Job) Prune() {
	used := usage{}
	for _, output := range j.Outputs {
		maps.Copy(used, output.use(j.Relations()))
	}
	used.addSteps(j.Steps)
	if u := j.Outputs[0].Update; u != nil {
		used.markUnread(Relation{Alias: u.Match.Alias, Table: u.Match.Table})
	}
	markCopies(j.Steps, copiedByOutputs(j.Outputs))

	read := map[*schema.Column]bool{}
	for _, r := range j.Relations() {
		for _, c := range used.columns(r.Alias, r.Table) {
			read[c] = true
		}
	}
	for _, table := range j.JoinedTables() {
		for _, c := range table.usedToLoad() {
			read[c] = true
		}
	}
	for _, table := range j.Sources() {
		for i := range table.Columns {
			c := &table.Columns[i]
			c.Unread = !read[c]
		}
	}
}

// usedToLoad returns the columns that a joined table needs for itself, whatever its joins use.
func (t *Table) usedToLoad() []*schema.Column {
	used := usage{}
	used.add(t.Where, t.DeleteWhen)
	if t.KeyIndex != nil {
		used.add(t.KeyIndex.expressions()...)
	}
	for _, c := range t.Columns {
		if c.Meta == schema.Change || t.Versioned && c.Name == t.Time {
			used[expr.Ref{Relation: t.Name, Column: c.Name}] = true
		}
	}
	return used.columns(t.Name, t)
}

// usage is a set of columns, each under the alias of its relation.
type usage map[expr.Ref]bool

// add adds the columns that expressions read. It ignores an expression that is nil.
func (u usage) add(expressions ...*expr.Expr) {
	for _, e := range expressions {
		if e != nil {
			e.Refs(func(ref expr.Ref) { u[ref] = true })
		}
	}
}

// addSteps goes from the last step to the first, so that each step sees only what is used after it.
func (u usage) addSteps(steps []Step) {
	for _, step := range slices.Backward(steps) {
		step.use(u)
	}
}

func (u usage) has(alias string, c *schema.Column) bool { return u[refOf(alias, c)] }

func refOf(alias string, c *schema.Column) expr.Ref {
	return expr.Ref{Relation: alias, Column: c.Name, Absence: c.Meta == schema.Absence}
}

// columns returns the columns of a table that are in the set under an alias.
func (u usage) columns(alias string, table *Table) (columns []*schema.Column) {
	for i := range table.Columns {
		if c := &table.Columns[i]; u.has(alias, c) {
			columns = append(columns, c)
		}
	}
	return columns
}
