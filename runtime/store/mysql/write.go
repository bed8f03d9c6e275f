package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var dialect = sqltext.MySQL

func (c *conn) Begin(ctx context.Context) error {
	_, err := c.Exec(ctx, "begin")
	return err
}

// BeginAlone takes the only level of isolation that locks the gaps between rows.
func (c *conn) BeginAlone(ctx context.Context) error {
	if _, err := c.Exec(ctx, "set transaction isolation level repeatable read"); err != nil {
		return err
	}
	return c.Begin(ctx)
}

// LockOutWriters locks every row, and the gaps between them. LOCK TABLES would keep readers out too, and the job is one
// of them.
func (c *conn) LockOutWriters(ctx context.Context, settings setting.Values) error {
	_, err := c.Exec(ctx, "select count(*) from "+dialect.TableName(settings)+" for update")
	return err
}

// Write sends statements of a power of two rows, so that few are ever prepared.
func (c *conn) Write(ctx context.Context, q *sqltext.Query, rows *sqlstore.Texts, upsert bool) error {
	const mostParameters, mostRows = 65535, 1024
	for from, count := 0, mostRows; from < rows.Len(); {
		for count > 1 && (from+count*rows.Width > rows.Len() || count*rows.Width > mostParameters) {
			count /= 2
		}
		statement, err := c.insert(ctx, q, count, upsert)
		if err == nil {
			_, err = statement.ExecContext(ctx, arguments(q, rows, from, count)...)
		}
		switch {
		case err == nil:
			from += count * rows.Width
		case errors.Is(err, mysql.ErrPktTooLarge) && count > 1: // The driver has sent none of it.
			count /= 2
		default:
			return err
		}
	}
	return nil
}

// arguments returns the values of count rows, from the value numbered from on.
func arguments(q *sqltext.Query, rows *sqlstore.Texts, from, count int) []any {
	args := make([]any, count*rows.Width)
	for i := range args {
		switch text := rows.At(from + i); {
		case rows.IsNull(from + i):
		case text != "" && q.Live[q.Columns[i%rows.Width].Name].Kind == schema.Bytes:
			args[i] = value.Raw(text)
		default:
			args[i] = text
		}
	}
	return args
}

// insertShape tells apart the statements of one connection.
type insertShape struct {
	table, columns string
	rows           int
}

func (c *conn) insert(ctx context.Context, q *sqltext.Query, rows int, upsert bool) (_ *sql.Stmt, err error) {
	shape := insertShape{dialect.TableName(q.Settings), strings.Join(dialect.Names(q), ", "), rows}
	if c.inserts[shape] != nil {
		return c.inserts[shape], nil
	}
	var marks, assignments []string
	for i, name := range dialect.Names(q) {
		marks = append(marks, "?")
		assignments = append(assignments, fmt.Sprintf("%s = values(%[1]s)", name))
		if q.Live[q.Columns[i].Name].Type == "bit" { // Without a cast, it would store the bytes of the text.
			marks[i] = "cast(? as unsigned)"
		}
	}
	row := "(" + strings.Join(marks, ",") + ")"
	text := fmt.Sprintf("insert into %s (%s) values %s%s", shape.table, shape.columns,
		row, strings.Repeat(","+row, rows-1))
	if upsert {
		text += " on duplicate key update " + strings.Join(assignments, ", ")
	}
	c.inserts[shape], err = c.pinned.PrepareContext(ctx, text)
	return c.inserts[shape], err
}
