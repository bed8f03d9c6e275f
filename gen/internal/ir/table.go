package ir

import (
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Table is a table in one of its roles. A column with a default is followed by the column of its absence.
type Table struct {
	schema.Table
	Storage
	// IsPlaceholder is set on the input of an update that has no stream.
	IsPlaceholder bool
	// Where leaves rows out of a joined table.
	Where *expr.Expr

	// Conditions let its store leave parts unread, if that Skips.
	Conditions []Condition
	// Versioned is set if it is joined as of a time, and Waits if it is read as a stream for that.
	Versioned, Waits bool
	DeleteWhen       *expr.Expr

	// LookupJoin is the one join that looks the table up. If it is nil the table is read whole, and may have indexes.
	LookupJoin *Join
	// KeyIndex is the index by Key, and is not among Indexes.
	KeyIndex   *Index
	Duplicates string
	Indexes    []*Index
}

// Condition is something that every row must pass, of the table's own columns.
type Condition struct {
	Holds *expr.Expr
	// Possible, unless it is nil, is what the bounds of its columns must pass.
	Possible *expr.Expr
	Columns  []string
}
