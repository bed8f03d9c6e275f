package read

import (
	"slices"

	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Condition is a part of a where that may rule out files and row groups unread.
type Condition struct {
	columns         []string
	newSet          func() column.Set
	holds, possible func(column.Set, *flow.Batch) bool
}

// Where is file.Where.
func Where[S any, P column.SetOf[S]](
	holds, possible func(P, *flow.Batch, []int32) []int32, columns ...string,
) Condition {
	test := func(filter func(P, *flow.Batch, []int32) []int32) func(column.Set, *flow.Batch) bool {
		return func(set column.Set, b *flow.Batch) bool { return filter == nil || len(filter(set.(P), b, nil)) > 0 }
	}
	return Condition{columns, func() column.Set { return P(new(S)) }, test(holds), test(possible)}
}

// rulesOut reports whether test is sure to fail, given what fill knows of the condition's columns.
func (s *Scanner) rulesOut(
	c Condition, test func(column.Set, *flow.Batch) bool, fill func(*schema.Column, column.Vector) (known bool),
) bool {
	set := c.newSet()
	vectors := set.Vectors()
	for i, read := range s.Table().Read() {
		if slices.Contains(c.columns, read.Name) && !fill(read, vectors[i]) {
			return false
		}
	}
	b := &flow.Batch{Len: 1, Positions: []int64{0}}
	return !test(set, b) && !b.HasRejected()
}

// RulesOutFile reports whether the values in its folders show that no row of a file passes the conditions, or
// that a trace does not need it.
func (s *Scanner) RulesOutFile(listed *tablelog.File) bool {
	if s.trace != nil {
		return !s.IsPipe() && !s.trace.IsIn(listed.Path+":") && s.trace.IsAlone
	}
	return len(hive.Folders(listed.Name)) > 0 && slices.ContainsFunc(s.conditions, func(c Condition) bool {
		return s.rulesOut(c, c.holds, func(of *schema.Column, into column.Vector) bool {
			spelled, found := folderValue(listed.Name, nullsOf(s.Table(), of, listed.IsOwn), of)
			row := text.NewRow([]*schema.Column{of}, s.Table().Settings)
			row.At(0).SetFolder(spelled)
			row.At(0).AppendTo(into)
			return found && row.Err() == nil
		})
	})
}

// RulesOutGroup reports whether its bounds show that no row of a split passes the conditions.
func (s *Scanner) RulesOutGroup(part format.Split) bool {
	bounds := part.Bounds()
	return bounds != nil && s.trace == nil && slices.ContainsFunc(s.conditions, func(c Condition) bool {
		return s.rulesOut(c, c.possible, func(of *schema.Column, into column.Vector) bool {
			bounds(of, into)
			return true
		})
	})
}
