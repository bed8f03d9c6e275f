package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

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
