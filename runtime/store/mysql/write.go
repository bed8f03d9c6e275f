package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
	"github.com/lookupgen/lookupgen/runtime/update"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Sink returns a table that is written.
func Sink(table *schema.Table) flow.Sink { return sqlstore.NewSink(driver, table) }

// Target returns a table that is updated.
func Target(table *schema.Table) update.Target { return sqlstore.NewTarget(driver, table) }

// pin keeps one session for good. The pool would replace a lost one, and go on outside its transaction.
func (c *conn) pin(ctx context.Context) (err error) {
	if c.pinned != nil {
		return nil
	}
	if c.pinned, err = c.db.Conn(ctx); err == nil {
		// Otherwise a value that does not fit is cut with a warning, and a 0 is taken for the next number.
		_, err = c.pinned.ExecContext(ctx, "set sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', autocommit = 1")
	}
	return err
}

func (c *conn) Exec(ctx context.Context, statement string, args ...string) (found [][]string, err error) {
	if err := c.pin(ctx); err != nil {
		return nil, err
	}
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg
	}
	result, err := c.pinned.QueryContext(ctx, statement, values...)
	if err != nil {
		return nil, err
	}
	names, err := result.Columns()
	for err == nil && result.Next() {
		row, targets := make([]string, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		found, err = append(found, row), result.Scan(targets...)
	}
	return found, errors.Join(err, result.Err(), result.Close())
}

const ofTable = " where table_schema = coalesce(nullif(?, ''), database()) and table_name = ?"

func (c *conn) Check(ctx context.Context, q *sqltext.Query, upsert bool) error {
	names := []string{setting.Schema.In(q.Settings), setting.Table.In(q.Settings)}
	engines, err := c.Exec(ctx, "select engine from information_schema.tables join information_schema.engines using (engine)"+ofTable+" and transactions <> 'YES'", names...)
	if engines != nil {
		return fmt.Errorf("its engine %s has no transactions, so a run that failed would leave rows behind; make it InnoDB", engines[0][0])
	} else if err != nil || !upsert {
		return err
	}
	parts, err := c.Exec(ctx, "select index_name, concat(coalesce(column_name, ''), coalesce(sub_part, '')) from information_schema.statistics"+ofTable+" and non_unique = 0", names...)
	indexes, key := map[string][]string{}, slices.Sorted(slices.Values(dialect.KeyNames(q)))
	for _, part := range parts {
		indexes[part[0]] = append(indexes[part[0]], dialect.Quote(part[1]))
	}
	found, written := false, dialect.Names(q)
	for name, columns := range indexes {
		slices.Sort(columns)
		if slices.Equal(columns, key) {
			found = true
		} else if slices.ContainsFunc(columns, func(c string) bool { return slices.Contains(written, c) }) && !covers(columns, key) {
			return fmt.Errorf("it has the unique index %s besides the key, and the server's upsert would replace the row of another key by it", name)
		}
	}
	if err == nil && !found {
		return fmt.Errorf("upsert needs a primary key or a unique index on exactly %s", strings.Join(q.Key, ", "))
	}
	return err
}

func covers(columns, key []string) bool {
	return !slices.ContainsFunc(key, func(c string) bool { return !slices.Contains(columns, c) })
}

var dialect = sqltext.MySQL

// Write sends statements of a power of two rows, so that few are ever prepared.
func (c *conn) Write(ctx context.Context, q *sqltext.Query, rows *sqlstore.Texts, upsert bool) error {
	const mostParameters, mostRows = 65535, 1024
	for from, count := 0, mostRows; from < rows.Len(); from += count * rows.Width {
		for count > 1 && (from+count*rows.Width > rows.Len() || count*rows.Width > mostParameters) {
			count /= 2
		}
		statement, err := c.insert(ctx, q, count, upsert)
		if err != nil {
			return err
		}
		args := make([]any, count*rows.Width)
		for i := range args {
			if text := rows.At(from + i); rows.IsNull(from + i) {
				continue
			} else if args[i] = text; q.Live[q.Columns[i%rows.Width].Name].Kind == schema.Bytes && text != "" {
				args[i] = value.Raw(text)
			}
		}
		if _, err := statement.ExecContext(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) insert(ctx context.Context, q *sqltext.Query, rows int, upsert bool) (_ *sql.Stmt, err error) {
	if c.inserts[rows] != nil {
		return c.inserts[rows], nil
	}
	var marks, assignments []string
	for i, name := range dialect.Names(q) {
		marks, assignments = append(marks, "?"), append(assignments, fmt.Sprintf("%s = values(%[1]s)", name))
		if q.Live[q.Columns[i].Name].Type == "bit" { // which would take the text's bytes
			marks[i] = "cast(? as unsigned)"
		}
	}
	row := "(" + strings.Join(marks, ",") + ")"
	text := fmt.Sprintf("insert into %s (%s) values %s%s", dialect.TableName(q.Settings), strings.Join(dialect.Names(q), ", "), row, strings.Repeat(","+row, rows-1))
	if upsert {
		text += " on duplicate key update " + strings.Join(assignments, ", ")
	}
	c.inserts[rows], err = c.pinned.PrepareContext(ctx, text)
	return c.inserts[rows], err
}
