package main

import (
	"fmt"
	"os"
	"strings"
)

const updateSpec = `{version: 1, name: correct, from: c,
  update: {table: t, on: t.id = c.id, set: {c0: c.c0}, mode: %s}, tables: {
  c: {file: {path: "${OUT}/changes.parquet"}, columns: {id: int64, c0: int64}},
  t: {file: {path: "${OUT}/t/", format: parquet}, columns: {id: int64, c0: int64}}}}`

// wideValues returns the SQL of the columns c0, c1 and so on, for the row with the number i.
func wideValues(columns int) string {
	values := make([]string, columns)
	for i := range values {
		values[i] = fmt.Sprintf("(hash(i * %d + %d) %% 1000)::bigint as c%[2]d", columns, i)
	}
	return strings.Join(values, ", ")
}

// wideTable returns the statement that writes the table as it is before an update.
func (b *bench) wideTable(rows, columns int) string {
	return fmt.Sprintf(`copy (select i as id, %s from range(%d) t(i))
		to '%s/original' (format parquet, per_thread_output, row_group_size 50000);`, wideValues(columns), rows, b.out)
}

// columnUpdate sets one column in a tenth of the rows of a table that DuckDB wrote. DuckDB writes the table again.
func columnUpdate(mode string, rows, columns int) workload {
	return func(b *bench) (*contest, error) {
		_, err := b.duck(b.wideTable(b.scaled(rows), columns) + fmt.Sprintf(
			`copy (select i as id, -i as c0 from range(%d) t(i) where hash(i) %% 10 = 0) to '%s/changes.parquet'`,
			b.scaled(rows), b.out))
		if err != nil {
			return nil, err
		}
		job, err := b.build(fmt.Sprintf(updateSpec, mode))
		if err != nil {
			return nil, err
		}
		return b.updateContest(job, "update", fmt.Sprintf(`select t.* replace (coalesce(c.c0, t.c0) as c0)
			from '%s/original/*.parquet' t left join '%[1]s/changes.parquet' c using (id)`, b.out)), nil
	}
}

const inPlaceSpec = `{version: 1, name: label, joins: [{left: c, on: c.id = t.c0}],
  update: {table: t, add: {label: c.label}}, tables: {
  c: {file: {path: "${OUT}/labels.parquet"}, key: [id], columns: {id: int64, label: string}},
  t: {file: {path: "${OUT}/t/", format: parquet}, columns: {c0: int64}}}}`

// inPlace adds a looked-up column to every row of the wide table. DuckDB writes the table again.
func inPlace(rows, columns int) workload {
	return func(b *bench) (*contest, error) {
		_, err := b.duck(b.wideTable(b.scaled(rows), columns) + fmt.Sprintf(
			`copy (select i as id, 'label ' || i %% 200 as label from range(900) t(i)) to '%s/labels.parquet'`, b.out))
		if err != nil {
			return nil, err
		}
		job, err := b.build(inPlaceSpec)
		if err != nil {
			return nil, err
		}
		return b.updateContest(job, "inplace", fmt.Sprintf(
			`select t.*, c.label from '%s/original/*.parquet' t left join '%[1]s/labels.parquet' c on c.id = t.c0`,
			b.out)), nil
	}
}

// updateContest sets a job that updates a copy of the wide table against peers that write it again: a workload of
// in_polars.py, and a query of DuckDB's.
func (b *bench) updateContest(job []string, workload, query string) *contest {
	return &contest{
		ours: append(job, "--stats", b.out+"/stats"), limit: b.timeUpdate,
		reset: func() error {
			if err := os.RemoveAll(b.out + "/t"); err != nil {
				return err
			}
			return os.CopyFS(b.out+"/t", os.DirFS(b.out+"/original"))
		},
		peers: []peer{
			b.duckDB(fmt.Sprintf("%s copy (%s) to '%s/peer.parquet' (row_group_size 50000)",
				duckSettings, query, b.out)),
			b.polars(workload),
		},
		check: func() error {
			if err := b.command(job[0], "compact", "--quiet").Run(); err != nil {
				return err
			}
			return b.sameAsPeers("t/*.parquet", ".parquet")
		},
		note: func() (string, error) {
			written, err := b.duck(fmt.Sprintf(
				`select format_bytes("update".bytes_written) from read_json('%s/stats')`, b.out))
			return ", writing " + strings.TrimSpace(written), err
		},
	}
}
