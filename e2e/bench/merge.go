package main

import (
	"fmt"
	"strings"
)

const mergeSpec = `{version: 1, name: merge, from: c,
  update: {table: t, on: t.id = c.id, delete_when: c.op = 'd', set: {%[2]s}, insert: {id: c.id, %[2]s}, mode: %[1]s},
  tables: {
  c: {file: {path: "${OUT}/changes.parquet"}, columns: {op: string, id: int64, %[3]s}},
  t: {file: {path: "${OUT}/t/", format: parquet}, columns: {id: int64, %[3]s}}}}`

// merge applies a log of changes, one for every hundred rows and in no order, to a table that DuckDB wrote. Three in
// five set a row, one inserts a row and one deletes a row. They have the first given columns of the table. DuckDB
// writes the table again.
func merge(mode string, rows, columns, given int) workload {
	return func(b *bench) (*contest, error) {
		var assigned, declared []string
		for i := range given {
			assigned = append(assigned, fmt.Sprintf("c%d: c.c%[1]d", i))
			declared = append(declared, fmt.Sprintf("c%d: int64", i))
		}
		rows := b.scaled(rows)
		_, err := b.duck(b.wideTable(rows, columns) + fmt.Sprintf(`
			copy (select ['u', 'u', 'u', 'c', 'd'][1 + j %% 5] as op, if(op = 'c', i, i - %d) as id, %s
			from (select j, %[1]d + j * 100 + (hash(j) %% 100)::bigint as i from range(%[1]d // 100) t(j))
			order by hash(i)) to '%[3]s/changes.parquet'`, rows, wideValues(given), b.out))
		if err != nil {
			return nil, err
		}
		job, err := b.build(fmt.Sprintf(mergeSpec, mode, strings.Join(assigned, ", "), strings.Join(declared, ", ")))
		if err != nil {
			return nil, err
		}
		return b.updateContest(job, "merge", b.mergedRows(columns, given)), nil
	}
}

// mergedRows returns the query for the table after a merge. Changes that are whole rows need no join of values.
func (b *bench) mergedRows(columns, given int) string {
	if given == columns {
		return fmt.Sprintf(`select t.* from '%s/original/*.parquet' t anti join '%[1]s/changes.parquet' using (id)
			union all select * exclude (op) from '%[1]s/changes.parquet' where op <> 'd'`, b.out)
	}
	replaced := make([]string, given)
	for i := range replaced {
		replaced[i] = fmt.Sprintf("coalesce(c.c%d, t.c%[1]d) as c%[1]d", i)
	}
	return fmt.Sprintf(`select t.* replace (%s) from '%s/original/*.parquet' t
		left join '%[2]s/changes.parquet' c using (id) where op is distinct from 'd'
		union all by name select * exclude (op) from '%[2]s/changes.parquet' where op = 'c'`,
		strings.Join(replaced, ", "), b.out)
}
