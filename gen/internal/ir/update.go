package ir

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Update says how an output finds and changes the rows of its table.
type Update struct {
	UpdateStorage
	// Match is the table, as a join that only says which changes match which rows. It is not a step, and has no
	// Residual: the output's first step tests the rest of on.
	Match *Join
	// Mode is as the spec spells it.
	Mode string
	// HasStream is false if the job's Input is a placeholder.
	HasStream bool
	// Changes are the columns of the stream and its joins that are kept until they are applied. Prune sets it.
	Changes []Change
	// OrderedBy, unless it is empty, is the one column that Match equates. The keys sort as that column does.
	OrderedBy string
}

// Change is a column of the stream or of a join.
type Change struct {
	Alias string
	*schema.Column
}

// use adds the update's keys to used. It then settles which columns are read from the table, and which columns of
// relations are kept as changes.
func (u *Update) use(used usage, relations []Relation) {
	used.add(u.Match.expressions()...)
	used.add(u.Match.Index.expressions()...)
	table := u.Match.Table
	for i := range table.Columns {
		c := &table.Columns[i]
		findsRow := u.ByKey && slices.Contains(table.Key, c.Name)
		c.Unread = !used.has(table.Name, c) && !findsRow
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
	e.table(match.Table)
	e.condition("asks if", match.Guard)
	e.condition("indexes", match.Index.Guard)
	e.line("hashes", match.Equalities...)
	if u.OrderedBy != "" {
		e.line("prunes", "row groups by the keys of the changes")
	}
	e.line("ranges", match.Ranges...)
	match.explainCost(e)
	e.steps(o.Steps)
	o.explainColumns(e)
	if updated != nil && u.Statement != nil {
		e.verbatim("sql", u.Statement(&match.Table.Table, o.Table.Columns))
	}
	match.explainMisses(e)
}
