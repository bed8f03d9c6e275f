package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// layout plans the key that places a row written.
func (p *planner) layout(from *spec.Table, table *ir.Table) {
	// Sort keys name the columns written, and are computed beside them, so that one that fails is an error of its row.
	written := &expr.Relation{Alias: table.Name, Functions: p.job.Functions}
	var names []string
	for _, o := range p.job.Outputs {
		names = append(names, o.Name)
		if o.Expr != nil {
			written.Columns = append(written.Columns, expr.Named{Path: []string{o.Name}, Expr: o.Expr.Rounded()})
		}
	}
	for _, name := range from.PartitionBy {
		switch at := slices.Index(names, name.Value); {
		case at < 0:
			p.mistakes.Add(name.Pos, "partition_by takes columns that are written, and %s is none%s", name.Value,
				diag.Suggest(name.Value, names))
		case slices.Contains(table.PartitionBy, name.Value):
			p.mistakes.Add(name.Pos, "%s is in partition_by twice", name.Value)
		case table.Columns[at].Type.IsNested() || table.Columns[at].Type.Kind == schema.JSON ||
			table.Columns[at].Type.Kind == schema.Bytes:
			p.mistakes.Add(name.Pos, "%s is %s, which cannot name a folder", name.Value, table.Columns[at].Type.Kind)
		case !store.HasFolders(from):
			table.PartitionBy = append(table.PartitionBy, name.Value)
		case len(table.PartitionBy) == len(names)-1:
			p.mistakes.Add(name.Pos, "every column is in partition_by, which leaves none for the files")
		case table.Columns[at].Path()[0][0] == '.':
			p.mistakes.Add(name.Pos, "readers pass over a folder whose name starts with a dot")
		default:
			text := expr.Folder(p.job.Outputs[at].Expr, table.Columns[at].Path()[0])
			table.PartitionBy, p.job.Layout = append(table.PartitionBy, name.Value), append(p.job.Layout, expr.SortKey{
				Expr: text, SQL: schema.Quote(name.Value),
			})
		}
	}
	plain := true
	for _, text := range from.SortBy {
		key, mistake := expr.Sorting(text.Value, expr.Scope{written})
		if mistake != nil {
			text.Report(p.mistakes, mistake)
			continue
		}
		if _, needsColumns := expr.Sorting(text.Value, nil); needsColumns == nil {
			p.mistakes.Add(text.Pos,
				"this sort key names no column, so it has no effect; sort_by takes names, not positions")
		}
		table.Sorted, p.job.Layout = true, append(p.job.Layout, key)
		at := slices.IndexFunc(p.job.Outputs, func(o *ir.Output) bool {
			return o.Expr != nil && sortsAsStored(key.Expr, o)
		})
		plain = plain && at >= 0
		if plain && !slices.Contains(table.PartitionBy, names[at]) {
			table.SortedBy = append(table.SortedBy, schema.SortColumn{
				Name: names[at], Descending: key.Descending, NullsFirst: key.NullsFirst,
			})
		}
	}
}

// sortsAsStored reports whether a key orders rows as the stored values of an output do. Addresses are stored as text.
func sortsAsStored(key *expr.Expr, o *ir.Output) bool {
	return !o.Type.Nocase && o.Type.Kind != schema.IP && o.Type.Kind != schema.CIDR && key.Shape() == o.Expr.Shape() &&
		slices.Equal(refsOf(key), refsOf(o.Expr))
}

func refsOf(e *expr.Expr) (all []expr.Ref) {
	e.Refs(func(ref expr.Ref) { all = append(all, ref) })
	return all
}

// addConditions gives each store that can skip the parts of where that name only its table's stored columns.
func addConditions(job *ir.Job) {
	for _, table := range append([]*ir.Table{job.Stream}, job.Joined...) {
		wheres := []*expr.Expr{table.Where}
		// A row that a join would reject must reach it, and every row moves a watermark.
		if table == job.Stream && !table.Waits &&
			!slices.ContainsFunc(job.Joins, func(j *ir.Join) bool { return j.RejectMisses }) {
			wheres = append(wheres, job.Where)
		}
		for _, where := range wheres {
			if where != nil && table.Skips && (!table.IsChangeLog || table == job.Stream) {
				for _, part := range where.Conjuncts() {
					addCondition(table, part)
				}
			}
		}
	}
}

func addCondition(table *ir.Table, part *expr.Expr) {
	condition, bounded := ir.Condition{Holds: part}, table.IsColumnar
	for _, ref := range refsOf(part) {
		if ref.Relation != table.Name || ref.Absence {
			return
		}
		c := table.Column(ref.Column)
		if c.Meta != schema.Data || c.Type.IsNested() {
			return
		}
		bounded = bounded && c.Format == "" && c.Zone == "" && c.Nulls == nil
		if !slices.Contains(condition.Columns, c.Name) {
			condition.Columns = append(condition.Columns, c.Name)
		}
	}
	if bounded {
		condition.Possible = part.Possible()
	}
	if condition.Columns != nil {
		table.Conditions = append(table.Conditions, condition)
	}
}
