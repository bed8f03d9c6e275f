package postgres

import (
	"context"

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

func (c *conn) Stream(ctx context.Context, q *sqltext.Query, statement string, args []string) (rawrows.Rows, error) {
	return c.send(ctx, statement, asBytes(args), nil, append([]int16{textFormat}, resultFormats(q)...)), nil
}

func (c *conn) Delete(ctx context.Context, statement string, args []string) (int64, error) {
	tag, err := c.ExecParams(ctx, statement, asBytes(args), nil, nil, nil).Close()
	return tag.RowsAffected(), withDetail(err)
}

func asBytes(args []string) (values [][]byte) {
	for _, arg := range args {
		values = append(values, []byte(arg))
	}
	return values
}
