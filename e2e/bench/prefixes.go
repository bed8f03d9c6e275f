package main

import (
	"cmp"
	"fmt"
	"time"
)

const prefixSpec = `version: 1
name: prefixes
tables:
  visits:
    file: {path: "${OUT}/visits.parquet"}
    columns: {id: int64, address: ip}
  nets:
    file: {path: "${OUT}/nets.csv"}
    columns: {cidr: cidr not null, country: string not null}
  located:
    file: {path: "${OUT}/out.parquet"}
from: visits
joins:
  - left: nets
    on: visits.address <<= nets.cidr
    first_by: [masklen(nets.cidr) desc]
select: [visits.id, nets.country]
into: located
`

const addressMacros = `create macro dotted(n) as concat_ws('.', n >> 24, n >> 16 & 255, n >> 8 & 255, n & 255);
	create macro number(a) as (split_part(a, '.', 1)::bigint << 24) + (split_part(a, '.', 2)::bigint << 16)
		+ (split_part(a, '.', 3)::bigint << 8) + split_part(a, '.', 4)::bigint;`

// Both of DuckDB's ways hold only for networks that do not nest, which ours does not assume.
var prefixQueries = []string{
	"select id, if(n <= last, country, null) as country from visits asof left join nets on n >= first",
	`select id, country from visits
		left join (select *, unnest(range(first >> 16, (last >> 16) + 1)) as bucket from nets)
		on bucket = n >> 16 and n between first and last`,
}

// prefixJoin finds the IPv4 networks of 10M addresses. Without -prefixes it makes 200,000 networks up.
func prefixJoin(b *bench) (*contest, error) {
	nets := `select dotted(i << 14) || '/' || (18 + hash(i) % 7) as cidr, 'C' || hash(i, ` +
		`1) % 200 as country from range(200000) t(i)`
	if b.prefixes != "" {
		nets = fmt.Sprintf("select cidr, country from read_csv('%s', all_varchar = true) where cidr not like '%%:%%'",
			b.prefixes)
	}
	_, err := b.duck(fmt.Sprintf(`%s copy (%s) to '%s/nets.csv';
		copy (select i as id, dotted((hash(i) >> 32)::bigint) as address from range(%d) t(i))
			to '%[3]s/visits.parquet'`, addressMacros, nets, b.out, b.scaled(10_000_000)))
	job, unbuilt := b.build(prefixSpec)
	tables := fmt.Sprintf(`with visits as (select id, number(address) as n from '%[1]s/visits.parquet'),
		nets as (select country, number(split_part(cidr, '/', 1)) as first,
			first + (1::bigint << (32 - split_part(cidr, '/', 2)::int)) - 1 as last
			from read_csv('%[1]s/nets.csv', all_varchar = true))`, b.out)
	c := b.parquetContest(job, "", "prefix")
	c.peers[0].run = func() (best time.Duration, err error) {
		for _, query := range prefixQueries {
			took, failed := b.duckDB(fmt.Sprintf("%s %s copy (%s %s) to '%s/peer.parquet'", duckSettings,
				addressMacros, tables, query, b.out)).run()
			best, err = min(cmp.Or(best, took), took), cmp.Or(err, failed)
		}
		return best, err
	}
	return c, cmp.Or(err, unbuilt)
}
