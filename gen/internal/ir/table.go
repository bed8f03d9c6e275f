package ir

import (
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Table is a table in one of its roles. Each column with a default is followed by a column that says where its field is
// absent.
type Table struct {
	schema.Table
	Storage
	// IsPlaceholder is set on the input of an update that has no stream.
	IsPlaceholder bool
	// IsWrittenToo is set on a joined table that the spec also writes or updates.
	IsWrittenToo bool
	// Where leaves rows out of a joined table. DeclaredWhere is all of it, with what a store or a step has taken over.
	Where, DeclaredWhere *expr.Expr

	// Replace is nil unless the table is written, and has replace_where.
	Replace *Replace
	// Upsert is nil unless the table is made of files, and has write: upsert.
	Upsert *Upsert

	// Conditions are pushed down to the store, if the store Skips.
	Conditions []Condition
	// BoundValues has the value of each of the table's Bound filters.
	BoundValues []BoundValue
	// Versioned is set if a join has as_of for the table. Waits is set if the table is read as a stream for such a
	// join, or is the input whose rows wait.
	Versioned, Waits bool
	DeleteWhen       *expr.Expr

	// LookupJoin is the one join that looks the table up. If it is nil the table is read whole, and may have indexes.
	LookupJoin *Join
	// KeyIndex is the index by Key, and is not among Indexes.
	KeyIndex   *Index
	Duplicates string
	Indexes    []*Index
	// MarksBadKeys is set if the table is live, and every join to it has an index by its key and nothing else.
	MarksBadKeys bool
}

// Keyings returns the ways in which a versioned table is keyed: by its key, or else by the equalities of its joins.
func (t *Table) Keyings() []*Index {
	if t.KeyIndex != nil {
		return []*Index{t.KeyIndex}
	}
	return t.Indexes
}

// Condition is a condition on a table's own columns that every row must pass.
type Condition struct {
	Holds *expr.Expr
	// Possible, unless it is nil, is the condition that the least and greatest values of a row group must pass.
	Possible *expr.Expr
	Columns  []string
}
