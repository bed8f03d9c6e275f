package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// refs is a set of vectors.
type refs map[expr.Ref]bool

func (r refs) add(expressions ...*expr.Expr) {
	for _, e := range expressions {
		if e != nil {
			e.Refs(func(ref expr.Ref) { r[ref] = true })
		}
	}
}

func (r refs) addKeying(k ir.Keying) {
	r.add(k.Guard)
	for _, part := range k.Parts {
		r.add(part.Expr)
	}
	for _, bound := range k.Bounds {
		r.add(bound.Expr)
	}
}

func (r refs) addOutputs(outputs []*ir.Output) {
	for _, o := range outputs {
		r.add(o.Expr)
		r.addOutputs(o.Fields)
	}
}

func (r refs) has(alias string, c *schema.Column) bool {
	return r[expr.Ref{Relation: alias, Column: c.Name, Absence: c.Meta == schema.Absence}]
}

// prune marks the columns that nothing uses as unread, and finds those that each join must gather.
func prune(job *ir.Job) {
	read := map[*schema.Column]bool{}
	mark := func(table *ir.Table, alias string, used refs) (columns []*schema.Column) {
		for i := range table.Columns {
			if c := &table.Columns[i]; used.has(alias, c) {
				read[c], columns = true, append(columns, c)
			}
		}
		return columns
	}
	// Walking backwards, later is what the steps after each one use.
	later := refs{}
	later.addOutputs(job.Outputs)
	if job.Update != nil {
		pruneUpdate(job, later)
	}
	later.add(job.Where)
	for i := len(job.Joins) - 1; i >= 0; i-- {
		join := job.Joins[i]
		join.Gathered = mark(join.Table, join.Alias, later)
		for _, c := range join.Gathered {
			c.Gathered = join.Lookup == nil && !join.Table.Waits
		}
		later.addKeying(join.Keying)
		if join.Index != nil {
			later.addKeying(join.Index.Keying)
		}
		later.add(join.Residual)
		if join.AsOf != nil {
			later.add(join.AsOf.Expr)
		}
		for _, key := range join.FirstBy {
			later.add(key.Expr)
		}
		later.add(join.Ties...)
	}
	for _, join := range job.Joins {
		mark(join.Table, join.Alias, later)
	}
	later.add(job.Stream.Where)
	mark(job.Stream, job.Stream.Name, later)
	for _, table := range job.Joined {
		own := refs{}
		own.add(table.Where, table.DeleteWhen)
		if table.KeyIndex != nil {
			own.addKeying(table.KeyIndex.Keying)
		}
		mark(table, table.Name, own)
	}
	for _, table := range append([]*ir.Table{job.Stream}, job.Joined...) {
		for i := range table.Columns {
			c := &table.Columns[i]
			c.Unread = !read[c] && c.Meta != schema.Change && (c.Name != table.Time || c.Meta == schema.Absence)
		}
	}
}

// pruneUpdate adds to used, which has what the new values name, and finds what is read of the table and kept of the
// changes.
func pruneUpdate(job *ir.Job, used refs) {
	u, target := job.Update, job.Update.Match.Table
	used.add(u.Test)
	used.addKeying(u.Match.Keying)
	used.addKeying(u.Match.Index.Keying)
	for i := range target.Columns {
		c := &target.Columns[i]
		c.Unread = !used.has(target.Name, c) && (!u.ByKey || !slices.Contains(target.Key, c.Name))
	}
	for _, join := range append([]*ir.Join{{Alias: job.Stream.Name, Table: job.Stream}}, job.Joins...) {
		for i := range join.Table.Columns {
			if c := &join.Table.Columns[i]; used.has(join.Alias, c) {
				u.Changes = append(u.Changes, ir.Change{Alias: join.Alias, Column: c})
			}
		}
	}
}
