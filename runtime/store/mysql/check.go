package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/sqltext"
)

func (c *conn) Check(ctx context.Context, q *sqltext.Query, upsert bool) error {
	names := []string{connector.SQLSchema.In(q.Settings), connector.SQLTable.In(q.Settings)}
	engines, err := c.Exec(ctx,
		"select engine from information_schema.tables join information_schema.engines using (engine)"+ofTable+
			" and transactions <> 'YES'", names...)
	if engines != nil {
		return fmt.Errorf(
			"its engine %s has no transactions, so a run that failed would leave rows behind; make it InnoDB",
			engines[0][0])
	}
	if err != nil || !upsert {
		return err
	}
	parts, err := c.Exec(ctx, uniqueParts, slices.Repeat(names, 2)...)
	if err != nil {
		return err
	}
	return checkUniqueIndexes(q, parts)
}

// uniqueParts gives each part of a unique index: the index, the column if it is no expression, whether it has all of
// the column, and whether a row that leaves the column out gets NULL or a new value there.
const uniqueParts = `select index_name, coalesce(column_name, ''), sub_part is null, exists (
		select 1 from information_schema.columns` + ofTable +
	` and column_name = s.column_name and coalesce(generation_expression, '') = ''
			and (coalesce(column_default, 'NULL') = 'NULL'
				or lower(column_default) regexp '(uuid|guid|nextval|rand)[a-z0-9_]*[(]'))
	from information_schema.statistics s` + ofTable + ` and non_unique = 0`

type uniqueIndex struct {
	// parts counts the index's parts, and ofKey the parts that are whole columns of the key.
	parts, ofKey int
	// isWritten is set if it has a column that is written, and isFresh if it has one that no two rows share by default.
	isWritten, isFresh bool
}

// checkUniqueIndexes requires a unique index on exactly the key. It refuses any other by which rows of two keys may
// clash, because the server's upsert takes any clash for a match.
func checkUniqueIndexes(q *sqltext.Query, parts [][]string) error {
	indexes := map[string]uniqueIndex{}
	key := dialect.KeyNames(q)
	written := dialect.Names(q)
	for _, part := range parts {
		index, name := indexes[part[0]], dialect.Quote(part[1])
		index.parts++
		if part[2] == "1" && slices.Contains(key, name) {
			index.ofKey++
		}
		index.isWritten = index.isWritten || slices.Contains(written, name)
		index.isFresh = index.isFresh || part[3] == "1"
		indexes[part[0]] = index
	}
	found := false
	for name, index := range indexes {
		if index.ofKey == len(key) {
			found = found || index.parts == len(key)
		} else if index.isWritten || !index.isFresh {
			return fmt.Errorf("it has the unique index %s besides the key, and the server's upsert would replace the "+
				"row of another key by it", name)
		}
	}
	if !found {
		return fmt.Errorf("upsert needs a primary key or a unique index on exactly %s", strings.Join(q.Key, ", "))
	}
	return nil
}
