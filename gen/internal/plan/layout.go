package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// layout plans the key that places each row of an output.
func (p *planner) layout(from *spec.Table, output *ir.Output) *ir.Layout {
	layout := new(ir.Layout)
	layout.Folders = p.folders(from, output)
	layout.SortKeys = p.sortKeys(from, output)
	return layout
}

// folders plans partition_by. It returns the text of each folder, if the store has folders.
func (p *planner) folders(from *spec.Table, output *ir.Output) (folders []expr.SortKey) {
	table := output.Table
	var names []string
	for _, c := range output.Columns {
		names = append(names, c.Name)
	}
	for _, name := range from.PartitionBy {
		switch at := slices.Index(names, name.Value); {
		case at < 0:
			p.mistakes.Add(name.Pos, "partition_by takes columns that are written, and %q is not one of them%s",
				name.Value,
				diag.Suggest(name.Value, names))
		case slices.Contains(table.PartitionBy, name.Value):
			p.mistakes.Add(name.Pos, "%q is in partition_by twice", name.Value)
		case table.Columns[at].Type.IsNested() || table.Columns[at].Type.Kind == schema.JSON ||
			table.Columns[at].Type.Kind == schema.Bytes:
			p.mistakes.Add(name.Pos, "column %q is %s, which cannot name a folder", name.Value,
				table.Columns[at].Type.Kind)
		case store.Of(from).Partitions == connector.HiddenPartitions:
			table.PartitionBy = append(table.PartitionBy, name.Value)
		case len(table.PartitionBy) == len(names)-1:
			p.mistakes.Add(name.Pos, "every column is in partition_by, which leaves none for the files")
		case table.Columns[at].Path()[0][0] == '.':
			p.mistakes.Add(name.Pos, "readers ignore a folder whose name starts with a dot")
		default:
			table.PartitionBy = append(table.PartitionBy, name.Value)
			text := expr.Folder(output.Columns[at].Expr, table.Columns[at].Path()[0])
			folders = append(folders, expr.SortKey{Expr: text, SQL: schema.Quote(name.Value)})
		}
	}
	return folders
}

// sortKeys plans sort_by. The keys name the written columns and are computed beside them, so a key that fails is an
// error of its row.
func (p *planner) sortKeys(from *spec.Table, output *ir.Output) (keys []expr.SortKey) {
	table := output.Table
	written := &expr.Relation{Alias: table.Name, Functions: p.job.Functions, Params: p.params}
	for _, c := range output.Columns {
		if c.Expr != nil {
			written.Columns = append(written.Columns, expr.Named{Path: []string{c.Name}, Expr: c.Expr.Rounded()})
		}
	}
	onlyColumns := true // every key so far is a stored column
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
		table.Sorted = true
		keys = append(keys, key)
		at := slices.IndexFunc(output.Columns, func(c *ir.Column) bool {
			return c.Expr != nil && sortsAsStored(key.Expr, c)
		})
		onlyColumns = onlyColumns && at >= 0
		if onlyColumns && !slices.Contains(table.PartitionBy, output.Columns[at].Name) {
			table.SortedBy = append(table.SortedBy, schema.SortColumn{
				Name: output.Columns[at].Name, Descending: key.Descending, NullsFirst: key.NullsFirst,
			})
		}
	}
	return keys
}

// sortsAsStored reports whether a key orders rows as a column's stored values do. An address does not, because it is
// stored as text.
func sortsAsStored(key *expr.Expr, o *ir.Column) bool {
	return !o.Type.Nocase && o.Type.Kind != schema.IP && o.Type.Kind != schema.CIDR && key.Shape() == o.Expr.Shape() &&
		slices.Equal(refsOf(key), refsOf(o.Expr))
}

func refsOf(e *expr.Expr) (all []expr.Ref) {
	e.Refs(func(ref expr.Ref) { all = append(all, ref) })
	return all
}
