package parquet

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format/internal/columnar"
	"github.com/lookupgen/lookupgen/runtime/internal/convert"
)

// A writer that sees only NULLs in a column guesses its type, so such a column can be read as any type.

// buildNulls returns the part for a node whose type does not match the declared type. It fails with mismatch if the
// node has a value: at once if the statistics show a value, and otherwise when the value is read.
func (a *assembler) buildNulls(n *node, slot levels, mismatch error) (part, error) {
	leaves := n.leaves()
	if n.def == 0 || len(leaves) == 0 || a.group < 0 && slices.ContainsFunc(leaves, a.hasBounds) {
		return part{}, mismatch
	}
	guide, err := a.openLevels(n)
	return part{first: guide, load: func(dst column.Vector, rows int, _ convert.Report) error {
		if err := guide.next(rows); err != nil {
			return err
		}
		nulls, hasValue := 0, false
		eachEntry(guide, func(entry levels) {
			hasValue = hasValue || entry.def >= n.def
			if slot.holds(entry) {
				nulls++
			}
		})
		if hasValue {
			return columnar.Named{Err: mismatch}
		}
		columnar.AppendNulls(dst, nulls)
		return nil
	}}, err
}

// hasBounds reports whether the statistics show a value in a leaf.
func (v *view) hasBounds(leaf *node) bool {
	for g, group := range v.base.footer.RowGroups {
		if v.isPatched(g, leaf.leaf) {
			continue
		}
		chunk := &group.Columns[leaf.leaf].MetaData
		if len(chunk.Statistics.MaxValue) > 0 && chunk.Statistics.NullCount < chunk.NumValues {
			return true
		}
	}
	return false
}

// hasOnlyNulls reports whether the statistics show that a leaf has no value.
func (v *view) hasOnlyNulls(leaf *node) bool {
	for g, group := range v.base.footer.RowGroups {
		if v.isPatched(g, leaf.leaf) {
			return false
		}
		chunk := &group.Columns[leaf.leaf].MetaData
		if chunk.Statistics.NullCount < chunk.NumValues && !leaf.isNullType() {
			return false
		}
	}
	return true
}
