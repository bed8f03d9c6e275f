package ir

import "github.com/lookupgen/lookupgen/gen/internal/expr"

// Replace is the replace_where of a table that is written.
type Replace struct {
	// Holds is over the table's own columns, any of which may be NULL in a stored row.
	Holds   *expr.Expr
	Columns []string
	// IsBound is set if the table's bound filters together are true of exactly the same rows.
	IsBound bool
}

// ReplaceWhere is the Arg that stands for the table's Replace.
type ReplaceWhere struct{}
