package ir

import (
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Table is a table in one of its roles. A column with a default is followed by the column of its absence.
type Table struct {
	schema.Table
	// Store is the call that makes it, and About says what it is in a few words.
	Store *Call
	About string
	// IsPlaceholder is set on the input of an update that has no stream.
	IsPlaceholder bool
	// Where leaves rows out of a joined table.
	Where *expr.Expr

	// Skips is set if its store takes Conditions, by which it leaves parts unread. IsColumnar is set if what it reads
	// has statistics, or what it writes has types.
	Skips, IsColumnar bool
	Conditions        []Condition
	// IsCustom is set if the pipeline's own code serves it.
	IsCustom bool
	// Follows is set if it never ends.
	Follows bool
	// IsChangeLog is set if its rows are changes. A joined one has a last column that says what each does.
	IsChangeLog bool
	// IsTopic is set if it need not end. HasTombstones is set if it is a change log by those alone.
	IsTopic, HasTombstones bool
	// Versioned is set if it is joined as of a time, and Waits if it is read as a stream for that.
	Versioned, Waits bool
	DeleteWhen       *expr.Expr
	// Loads says how its columns become vectors, where that depends on the data.
	Loads string

	// Query, unless it is nil, returns the SQL that the store is sent.
	Query func() string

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
