package main

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"
)

//go:embed enrich.yaml
var enrichSpec string

// Left to itself, DuckDB hashes the clicks when it cannot count them, which is slower.
const duckSettings = "set preserve_insertion_order = false; set disabled_optimizers = 'build_side_probe_side';"

const clickColumns = "{ts: 'timestamp', user_id: 'bigint', session: 'varchar', url: 'varchar', amount: 'double', " +
	"qty: 'integer'}"

func (b *bench) enrichQuery(clicks string) string {
	return fmt.Sprintf(`select c.*, u.name, u.country, u.tier, c.amount * u.score as weighted
		from %s c left join '%s/users.parquet' u on u.id = c.user_id`, clicks, b.data)
}

// toParquet is the workload that reads clicks of this extension. reader is DuckDB's scan, with %s for the file.
func toParquet(name, extension, reader string) workload {
	return func(b *bench) (*contest, error) {
		job, err := b.build(strings.Replace(enrichSpec, "clicks.ndjson", "clicks."+extension, 1))
		query := b.enrichQuery(fmt.Sprintf(reader, b.data+"/clicks."+extension))
		return b.parquetContest(job, query, name), err
	}
}

// parquetContest sets a job that writes out.parquet against a query of DuckDB's, and a workload of in_polars.py.
func (b *bench) parquetContest(job []string, query, workload string) *contest {
	return &contest{
		ours: job, limit: b.timeFiles, peers: []peer{b.duckToParquet(query), b.polars(workload)},
		check: func() error { return b.sameAsPeers("out.parquet", ".parquet") },
	}
}

func (b *bench) duckToParquet(query string) peer {
	return b.duckDB(fmt.Sprintf("%s copy (%s) to '%s/peer.parquet' (compression snappy)", duckSettings, query, b.out))
}

// untidyJSON is the json workload with the fields in any order, and with spaces, escapes and a field that is not
// listed.
func untidyJSON(b *bench) (*contest, error) {
	const lines = `select '{ ' || array_to_string(list_transform(list_sort(list_transform([
			'"ts": "' || ts || '"', '"user_id": ' || user_id, '"session": "' || session || '"',
			'"url": "' || replace(url, '/', '\/') || '"',
			'"amount": ' || amount, '"qty": ' || qty, '"seen": true'], lambda f: {place: hash(f, session), field: f})),
			lambda p: p.field), ', ') || ' }'
		from '%s/clicks.parquet'`
	if err := b.makeInput("clicks.untidy.ndjson", fmt.Sprintf(lines, b.data),
		"(format csv, header false, quote '', delimiter '|')"); err != nil {
		return nil, err
	}
	return toParquet("untidy-json", "untidy.ndjson", "read_ndjson('%s', columns = "+clickColumns+")")(b)
}

// sorted is the json workload into a dataset that is partitioned and sorted.
func sorted(flags ...string) workload {
	return func(b *bench) (*contest, error) {
		const layout = `out/", format: parquet, write: overwrite}
    layout: {partition_by: [tier], sort_by: [country, ts desc]}`
		job, err := b.build(strings.Replace(enrichSpec, `out.parquet"}`, layout, 1))
		query := b.enrichQuery(fmt.Sprintf("read_ndjson('%s/clicks.ndjson', columns = %s)", b.data, clickColumns))
		return &contest{
			ours: append(job, flags...), limit: b.timeFiles,
			peers: []peer{b.duckDB(fmt.Sprintf("%s copy (%s order by tier, country, ts desc) to '%s/peer' "+
				"(format parquet, compression snappy, partition_by tier, overwrite)",
				duckSettings, query, b.out)), b.polars("sorted")},
			check: func() error {
				return errors.Join(b.sameAsPeers("out/**/*.parquet", "/**/*.parquet"),
					b.checkSorted(b.out+"/out/**/*.parquet"))
			},
		}, err
	}
}

func (b *bench) checkSorted(files string) error {
	const query = `select count(*) from (from read_parquet('%s', filename = true, file_row_number = true)
		window w as (partition by tier order by filename, file_row_number)
		qualify country < lag(country) over w or country is not distinct from lag(country) over w
			and ts > lag(ts) over w)`
	backwards, err := b.duck(fmt.Sprintf(query, files))
	if err == nil && backwards != "0\n" {
		err = fmt.Errorf("%s rows are out of order", strings.TrimSpace(backwards))
	}
	return err
}

func arrowToArrow(b *bench) (*contest, error) {
	job, err := b.build(strings.NewReplacer("clicks.ndjson", "clicks.arrow", "out.parquet", "out.arrow").
		Replace(enrichSpec))
	return &contest{
		ours: job, limit: b.timeFiles,
		peers: []peer{b.duckDB(duckSettings+b.enrichQuery("arrow"), "-from-arrow", b.data+"/clicks.arrow", "-to-arrow",
			b.out+"/peer.arrow"), b.polars("arrow")},
		check: func() error { return b.sameAsPeers("out.arrow", ".arrow") },
	}, err
}
