package mysql

import (
	"context"
	"database/sql"
	"errors"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/replace"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

// ReplacingSink is Sink for a table of which an overwrite deletes only the rows for which a condition is true.
func ReplacingSink(table *schema.Table, where *replace.Condition) flow.Sink {
	return driver.ReplacingSink(table, where)
}

// Stream prepares even a statement without parameters, since only then does a float come with all of its digits.
func (c *conn) Stream(ctx context.Context, _ *sqltext.Query, statement string, args []string) (rawrows.Rows, error) {
	if err := c.pin(ctx); err != nil {
		return nil, err
	}
	prepared, err := c.pinned.PrepareContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	result, err := prepared.QueryContext(ctx, asValues(args)...)
	if err != nil {
		return nil, errors.Join(err, prepared.Close())
	}
	found, err := newRows(result)
	return preparedRows{found, prepared}, err
}

// preparedRows are the rows of a statement that is used once.
type preparedRows struct {
	*rows
	statement *sql.Stmt
}

func (r preparedRows) Close() error { return errors.Join(r.rows.Close(), r.statement.Close()) }

func (c *conn) Delete(ctx context.Context, statement string, args []string) (int64, error) {
	result, err := c.pinned.ExecContext(ctx, statement, asValues(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func asValues(args []string) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg
	}
	return values
}
