package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
)

// replaceWhere plans the replace_where of a table that is written, once its columns are known.
func (p *planner) replaceWhere(from *spec.Table, table *ir.Table) {
	stored := &expr.Relation{Alias: table.Name, Functions: p.job.Functions, Params: p.params}
	for _, c := range table.Columns {
		ref := expr.Ref{Relation: table.Name, Column: c.Name}
		stored.Columns = append(stored.Columns,
			expr.Named{Path: []string{c.Name}, Expr: expr.ColumnOf(ref, c.Type, true)})
	}
	holds := p.condition(from.ReplaceWhere, expr.Scope{stored})
	if holds == nil {
		return
	}
	table.Replace = &ir.Replace{Holds: holds}
	for _, ref := range refsOf(holds) {
		if !slices.Contains(table.Replace.Columns, ref.Column) {
			table.Replace.Columns = append(table.Replace.Columns, ref.Column)
		}
	}
	switch target := store.Of(from); {
	case table.Replace.Columns == nil:
		p.mistakes.Add(from.ReplaceWhere.Pos,
			"replace_where names no column, so it is the same for every row; without it, overwrite replaces them all")
	case from.IsStandIn:
	case target.PushesFilters:
		bindReplace(table)
	case target.Partitions != connector.NoPartitions:
		p.checkReplacedPartitions(from, table.Replace)
	}
}

// checkReplacedPartitions refuses a condition that could be true of only some rows of a file.
func (p *planner) checkReplacedPartitions(from *spec.Table, replace *ir.Replace) {
	// An Iceberg table that exists has partitions of its own, which only the job can see.
	if from.PartitionBy == nil && store.Of(from).Partitions == connector.HiddenPartitions {
		return
	}
	for _, name := range replace.Columns {
		if !slices.ContainsFunc(from.PartitionBy, func(t spec.Text) bool { return t.Value == name }) {
			p.mistakes.Add(from.ReplaceWhere.Pos, "files are replaced whole, so replace_where may name only "+
				"partition columns, and %q is not in the partition_by of %q", name, from.Name.Value)
		}
	}
}

// bindReplace gives a SQL server the parts of replace_where that compare a column with a value of the run.
func bindReplace(table *ir.Table) {
	table.Replace.IsBound = true
	for _, part := range table.Replace.Holds.Conjuncts() {
		compared, c := columnFirst(part, table, table.Name)
		if c == nil || !comparesAlike(c.Type, compared) {
			table.Replace.IsBound = false
			continue
		}
		sent := compared.Parameter()
		table.Replace.IsBound = table.Replace.IsBound && sent.Guard == nil && !sent.Loose
		addBound(table, c.Name, sent, part.SQL)
	}
}

// checkReplaceHasEffect reports the replace_where of a table that the job reads or updates.
func (p *planner) checkReplaceHasEffect(table *spec.Table) {
	if table.ReplaceWhere.Given() && p.used[table] && !p.written[table] {
		p.mistakes.Add(table.ReplaceWhere.Pos,
			"replace_where is for a table that into writes, and %q is not one; where leaves out rows that are read",
			table.Name.Value)
	}
}
