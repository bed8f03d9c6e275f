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

// columnUpdate sets one column in a tenth of the rows of a table that DuckDB wrote. DuckDB writes the table again.
func columnUpdate(mode string, rows, columns int) workload {
	return func(b *bench) (*contest, error) {
		values := make([]string, columns)
		for i := range values {
			values[i] = fmt.Sprintf("(hash(i * %d + %d) %% 1000)::bigint as c%[2]d", columns, i)
		}
		_, err := b.duck(fmt.Sprintf(`copy (select i as id, %s from range(%d) t(i))
			to '%s/original' (format parquet, per_thread_output, row_group_size 50000);
			copy (select i as id, -i as c0 from range(%[2]d) t(i) where hash(i) %% 10 = 0) to '%[3]s/changes.parquet'`,
			strings.Join(values, ", "), b.scaled(rows), b.out))
		if err != nil {
			return nil, err
		}
		job, err := b.build(fmt.Sprintf(updateSpec, mode))
		return &contest{
			ours: append(job, "--stats", b.out+"/stats"), peerName: "DuckDB",
			reset: func() error {
				if err := os.RemoveAll(b.out + "/t"); err != nil {
					return err
				}
				return os.CopyFS(b.out+"/t", os.DirFS(b.out+"/original"))
			},
			peer: b.timeDuck(fmt.Sprintf(`%s copy (select t.* replace (coalesce(c.c0, t.c0) as c0)
				from '%s/original/*.parquet' t
				left join '%[2]s/changes.parquet' c using (id)) to '%[2]s/peer.parquet' (row_group_size 50000)`,
				duckSettings, b.out)),
			check: func() error {
				if err := b.command(job[0], "compact", "--quiet").Run(); err != nil {
					return err
				}
				return b.sameRows(b.out+"/t/*.parquet", b.out+"/peer.parquet")
			},
			note: func() (string, error) {
				written, err := b.duck(fmt.Sprintf(
					`select format_bytes("update".bytes_written) from read_json('%s/stats')`, b.out))
				return ", writing " + strings.TrimSpace(written), err
			},
		}, err
	}
}
