// Package replace is replace_where: the condition on a written table that says which of its stored rows a run replaces.
//
// One generated filter decides both which rows may be written and which stored rows go, so the two cannot disagree.
package replace

import (
	"errors"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Condition is a table's replace_where.
type Condition struct {
	// SQL is the condition as the spec has it.
	SQL string
	// IsBound is set if the table's bound filters together are true of exactly the same rows.
	IsBound bool

	columns []string
	newSet  func() column.Set
	holds   func(column.Set, *flow.Batch, []int32) []int32
}

// Where returns a condition on these columns. holds is a generated filter of the written table's vectors.
func Where[S any, P column.SetOf[S]](
	sql string, holds func(P, *flow.Batch, []int32) []int32, columns ...string,
) *Condition {
	return &Condition{
		SQL:     sql,
		columns: columns,
		newSet:  func() column.Set { return P(new(S)) },
		holds:   func(set column.Set, b *flow.Batch, kept []int32) []int32 { return holds(set.(P), b, kept) },
	}
}

// Bound sets IsBound, and returns the condition.
func (c *Condition) Bound() *Condition {
	c.IsBound = true
	return c
}

// Tester evaluates a condition. It is not safe for concurrent use.
type Tester struct {
	// Columns are those that the condition names. They allow NULL, as a stored row may have one where the job has none.
	Columns []*schema.Column
	// Vectors has one for each of Columns, for the caller to fill.
	Vectors []column.Vector

	condition *Condition
	table     string
	set       column.Set
	// positions has the place of each of Columns in the table.
	positions []int
	batch     flow.Batch
	kept      []int32
}

// NewTester returns a tester for the table that the condition was generated for.
func (c *Condition) NewTester(table *schema.Table) *Tester {
	t := &Tester{condition: c, table: table.Name, set: c.newSet()}
	vectors := t.set.Vectors()
	for i, written := range table.Columns {
		if slices.Contains(c.columns, written.Name) {
			written.NotNull = false
			t.Columns = append(t.Columns, &written)
			t.Vectors = append(t.Vectors, vectors[i])
			t.positions = append(t.positions, i)
		}
	}
	return t
}

// evaluate returns those of the first n rows for which the condition is true, and those for which it fails. Both are
// valid until the next call.
func (t *Tester) evaluate(n int) (kept []int32, failures []flow.Reject) {
	t.batch.Number(n)
	t.batch.Tally.Rejects = t.batch.Tally.Rejects[:0]
	t.kept = t.condition.holds(t.set, &t.batch, t.kept[:0])
	return t.kept, t.batch.Tally.Rejects
}

// Replaced returns the rows of Vectors, which are stored values, for which the condition is true. The result is valid
// until the next call. It empties the vectors.
func (t *Tester) Replaced() ([]int32, error) {
	defer column.ResetAll(t.Vectors)
	kept, failures := t.evaluate(t.Vectors[0].Len())
	if len(failures) > 0 {
		return nil, errors.New("replace_where fails on a stored row, so it is not known whether to replace it: " +
			failures[0].Message)
	}
	return kept, nil
}
