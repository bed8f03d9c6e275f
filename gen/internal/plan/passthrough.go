package plan

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
)

// markPassThrough names, in each written column that is a column of the stream, the one that it copies. A sink of the
// stream's own format may then copy it as it is stored. Rows that are sorted or held back leave apart from their
// split, so no column of theirs passes.
func markPassThrough(job *ir.Job) {
	output := job.Outputs[0]
	table := output.Table
	if len(job.Outputs) > 1 || output.Update != nil || output.DeleteWhen != nil || table.Upsert != nil ||
		table.Sorted || table.PartitionBy != nil || table.PassesAs == "" || table.PassesAs != job.Input.PassesAs {
		return
	}
	if slices.ContainsFunc(job.Steps, holdsRows) {
		return
	}
	for _, c := range output.Columns {
		isCopy := c.Expr != nil && ir.Leaf{Column: c}.IsCopy() && !c.Converted
		if isCopy && c.Expr.Ref.Relation == job.Input.Name && !c.Expr.Ref.Absence && !c.Type.IsNested() {
			table.Column(c.Name).CopyOf = c.Expr.Ref.Column
		}
	}
}

func holdsRows(step ir.Step) bool {
	switch step.(type) {
	case *ir.Wait, *ir.Dedupe:
		return true
	}
	return false
}
